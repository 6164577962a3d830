package pi

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// Read implements harness.TranscriptReader.
func (t transcripts) Read(ctx context.Context, s *harness.Session, emit func(event.Event)) (skipped int, err error) {
	file, err := jsonl.Open(s.Path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	rewound, err := rewoundEntries(jsonl.WithContext(ctx, file))
	if err != nil {
		return 0, err
	}
	var meta metadata
	var at time.Time
	live := true
	d := decoder{dir: s.Dir, emit: func(e event.Event) {
		e.Time = at
		if live || e.Kind == event.Command || e.Kind == event.Edit {
			emit(e)
		}
	}}
	skipped, err = jsonl.ParseParallel(jsonl.WithContext(ctx, io.NewSectionReader(file, 0, jsonl.MaxFile)), (*entry).parse, func(e *entry) {
		at, live = e.Time, !rewound[e.ID]
		if live || e.Type == "session_info" {
			meta.update(e)
		}
		d.decodeEntry(e)
	})
	d.flushCalls()
	meta.fillSession(s)
	return skipped, cmp.Or(context.Cause(ctx), err)
}

func (d *decoder) decodeEntry(e *entry) {
	switch e.Type {
	case "message":
		d.decode(&e.Message)
	case "custom_message":
		d.emitPrompt(e.skillCommand())
	case "branch_summary":
		if e.Summary != "" {
			d.emit(event.Event{Kind: event.Message, Text: "Summary of an abandoned branch of this conversation:\n" + branchSummary(e.Summary)})
		}
	case "compaction":
		d.emit(event.Event{Kind: event.Compaction, Trigger: event.UnknownTrigger, Text: e.Summary})
	}
}

// branchSummary returns a branch's summary without the sentences that introduce it to the model.
func branchSummary(s string) string {
	if strings.HasPrefix(s, "The user explored a different conversation branch") {
		if _, summary, ok := strings.Cut(s, "\n\n"); ok {
			return summary
		}
	}
	return s
}

// rewoundEntries returns the ids of the entries that are not on the path from the last
// entry to its root. Transcripts of format version 1 have no ids, and so no branches.
func rewoundEntries(r io.Reader) (map[string]bool, error) {
	parents, last := map[string]string{}, ""
	_, err := jsonl.Records(r, func(line []byte) error {
		var link entry
		// id and parentId come before the message. Do not parse the message, which is most of the data.
		if head, _, ok := bytes.Cut(line, []byte(`,"message":{`)); ok && bytes.Contains(head, []byte(`"parentId"`)) && bytes.Count(line, []byte(`parentId"`)) == 1 {
			line = append(bytes.Clone(head), '}')
		}
		if err := link.parse(line); err != nil || link.ID == "" || link.Type == "session" {
			return err
		}
		// If the parent record was lost, use the previous entry. Otherwise all earlier entries
		// would count as rewound.
		if _, known := parents[link.Parent]; !known && link.Parent != "" {
			link.Parent = last
		}
		parents[link.ID], last = link.Parent, link.ID
		return nil
	})
	for last != "" {
		parent := parents[last]
		delete(parents, last)
		last = parent
	}
	rewound := map[string]bool{}
	for id := range parents {
		rewound[id] = true
	}
	return rewound, err
}

// metadata collects information about a session from its entries.
type metadata struct {
	ohMyPi                      bool
	id, dir, model              string
	title, prompt, slashCommand string
}

func (meta *metadata) update(e *entry) {
	m := &e.Message
	switch e.Type {
	case "title":
		meta.ohMyPi, meta.title = true, e.Title
	case "session":
		if !e.Time.IsZero() && meta.id == "" {
			meta.id, meta.dir, meta.title = e.ID, e.Dir, cmp.Or(meta.title, e.Title)
		}
	case "session_info":
		meta.title = e.Title
	case "custom_message":
		meta.prompt = cmp.Or(meta.prompt, e.skillCommand())
	case "model_change":
		meta.ohMyPi = meta.ohMyPi || e.Model != ""
		meta.model = cmp.Or(e.Model, (&message{Provider: e.Provider, Model: e.ModelID}).model())
	case "message":
		meta.ohMyPi = meta.ohMyPi || m.Attribution != ""
		meta.model = cmp.Or(m.model(), meta.model)
		// A mistyped command is sent as a prompt, and makes a poor title.
		if input := m.prompt(); strings.HasPrefix(input, "/") && !strings.ContainsAny(input, " \n") {
			meta.slashCommand = cmp.Or(meta.slashCommand, input)
		} else {
			meta.prompt = cmp.Or(meta.prompt, input)
		}
	}
}

func (meta *metadata) fillSession(s *harness.Session) {
	s.ID, s.Dir, s.Model = meta.id, meta.dir, meta.model
	s.Title = harness.Title(cmp.Or(meta.title, meta.prompt, meta.slashCommand))
}
