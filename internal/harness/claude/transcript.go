package claude

import (
	"cmp"
	"io"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

type transcripts struct{}

// Read implements harness.TranscriptReader.
func (transcripts) Read(s *harness.Session, emit func(event.Event)) (int, error) {
	r := newReader(emit)
	r.subagents = findSubagents(s.Path)
	if err := r.read(s.Path); err != nil {
		return r.skipped, err
	}
	r.readOtherSubagents()
	r.about.complete(s)
	return r.skipped, nil
}

// A reader decodes one transcript file.
type reader struct {
	*decoder
	out       func(event.Event)
	branches  *branches
	about     about
	subagents subagents
	skipped   int

	live       bool         // whether the entry in hand is on the live branch
	compaction *event.Event // a boundary that waits for its summary
}

func newReader(emit func(event.Event)) *reader {
	r := &reader{out: emit, branches: newBranches()}
	r.decoder = newDecoder(r.pass)
	return r
}

// pass lets through the whole events that stand: on a rewound branch, only what
// was done and not what was said.
func (r *reader) pass(e event.Event) {
	done := e.Kind == event.Command || e.Kind == event.Edit || e.Kind == event.Compaction || e.Kind == event.Plan && e.Text == ""
	if !e.Partial && (r.live || done) {
		e.ID = ""
		r.out(e)
	}
}

func (r *reader) read(path string) error {
	f, err := jsonl.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := r.branches.scan(f); err != nil {
		return err
	}
	// The file may be growing: both passes read the same bytes.
	size, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	skipped, err := jsonl.ParseAhead(io.NewSectionReader(f, 0, size), (*entry).parse, r.take)
	r.skipped += skipped
	r.compacted("")
	r.flush(true)
	return err
}

func (r *reader) take(e *entry) {
	replayed, live := r.branches.place(e)
	if replayed {
		return
	}
	if live {
		r.about.note(e)
	}
	if e.Type != "user" && e.Type != "assistant" && e.Subtype != "compact_boundary" && e.said() == nil {
		return
	}
	// A subagent's own file is all sidechain, and reads as a session of its own.
	r.live, r.now, r.dir, r.subagent = live, cmp.Or(e.time(), r.now), cmp.Or(e.Dir, r.dir), e.IsSidechain && r.about.main
	m := &e.Message
	if summary := m.Content; e.Type == "user" && (e.IsSummary || len(summary) > 0 && isSummary(summary[0].Text)) {
		r.compacted(summary.text())
		return
	}
	if !e.IsMeta {
		r.compacted("")
	}
	switch {
	case e.Subtype == "compact_boundary":
		if !r.subagent {
			r.compaction = &event.Event{Kind: event.Compaction, Trigger: trigger(e.Trigger), Time: r.now}
		}
	case e.IsAPIError:
		r.say(event.Error, m.Content.text())
	case e.Type == "assistant" && m.Model != synthetic:
		r.assistant(m.Content)
	case e.Type != "assistant":
		r.user(e)
	}
}

// compacted reports the waiting boundary, if there is one.
func (r *reader) compacted(summary string) {
	if c := r.compaction; c != nil {
		r.compaction = nil
		if r.live {
			c.Text = summary
		}
		r.out(*c)
	}
}

func (r *reader) user(e *entry) {
	said := e.said()
	for _, b := range said {
		if b.Type == "tool_result" {
			r.toolResult(b, &e.Detail)
		} else if hasPrefix(strings.TrimSpace(b.Text), "<task-notification>", "<system-reminder>\n<task-notification>") {
			r.notification(b.Text)
		}
	}
	if prompt := e.prompt(); prompt != "" {
		reply := said.has("tool_result")
		if e.Type == "user" && !reply {
			r.flush(false)
		}
		r.emit(event.Event{Kind: event.Prompt, Text: prompt, Reply: reply})
		r.say(event.Plan, e.Plan)
	}
}

func (r *reader) toolResult(b block, d *detail) {
	c := r.calls[b.ToolUseID].call
	if c == nil {
		return
	}
	if isReport(c.tool, d) {
		r.readSubagent(jsonl.As[string](d.AgentID))
	}
	r.result(b, d, false)
	// The person's words are theirs even when a subagent asked for them.
	if words := reply(c, b, d); words != "" {
		r.pass(event.Event{Kind: event.Prompt, Time: r.now, Text: words, Reply: true})
	}
}

// reply returns the person's words in a call's result: their answers to its
// questions, or what they said on refusing it.
func reply(c *call, b block, d *detail) string {
	if b.IsError {
		output := b.Content.text()
		for _, mark := range []string{userSaid, "reason for the rejection:"} {
			if before, words, ok := strings.Cut(output, mark); ok && stopped(before) && !strings.HasPrefix(before, "Exit code") {
				words, _, _ = strings.Cut(words, "\n\nNote: The user's next message")
				words, _, _ = strings.Cut(words, "<system-reminder>")
				return strings.TrimSpace(words)
			}
		}
		return ""
	}
	if c.tool != "AskUserQuestion" {
		return ""
	}
	var lines []string
	answers := jsonl.As[map[string]string](d.Answers)
	for _, q := range c.input.Questions {
		if answer := answers[q.Question]; answer != "" {
			lines = append(lines, q.Question+" → "+answer)
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), b.Content.text())
}

// notification decodes the news that a background command or subagent has ended.
func (r *reader) notification(s string) {
	task := tag(s, "task-id")
	r.notify(task, tag(s, "status"), tag(s, "summary"))
	r.readSubagent(task)
	if _, rest, ok := strings.Cut(s, "<result>"); ok {
		r.report(rest[:max(strings.LastIndex(rest, "</result>"), 0)])
	}
}
