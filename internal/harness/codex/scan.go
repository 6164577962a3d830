package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/stamp"
)

// List implements harness.TranscriptScanner. Of a session's files it lists the latest,
// whose scan also reads the earlier ones.
func (transcripts) List(ctx context.Context, env harness.Env) ([]harness.Transcript, error) {
	home := codexHome(env)
	var latest []string
	earlier := map[string][]string{} // by session id
	for _, path := range listRollouts(home) {
		id := idInName(path)
		if others, seen := earlier[id]; seen {
			earlier[id] = append(others, path)
		} else {
			earlier[id], latest = nil, append(latest, path)
		}
	}
	list, err := harness.ListFiles(ctx, latest, func(path string) []string { return earlier[idInName(path)] })
	names := titles(ctx, home)
	for i, t := range list {
		list[i].Title = names[idInName(t.Path)]
	}
	return list, err
}

// idInName returns the session id in the name of a transcript, or else the whole name.
func idInName(path string) string {
	const start, end = len("rollout-2006-01-02T15-04-05-"), len("rollout-2006-01-02T15-04-05-") + 36
	name := uncompressedName(path)
	if len(name) > end && (name[end] == '.' || name[end] == '_') {
		return name[start:end]
	}
	return name
}

// A scanState is the State of a bookmark, at which nothing waits for a later record.
type scanState struct {
	Dir, Model                string
	Time                      time.Time
	HasPrompts                bool
	Prompted, AfterTool       bool
	Answered, Commanded       bool
	Goal                      stamp.Stamp
	LastUIText                uiText
	PromptFirst, MessageFirst bool // uiCameFirst
	Usage                     usageState
}

// A scanner is a decoder that emits usage and sets bookmarks.
type scanner struct {
	*decoder
	to      harness.Sink
	usage   usageState
	resumed bool
}

// Scan implements harness.TranscriptScanner.
func (transcripts) Scan(ctx context.Context, t harness.Transcript, from harness.Bookmark, to harness.Sink) (harness.Scanned, error) {
	var meta payload
	session, ok := describe(ctx, t.Path, func(p *payload) bool {
		meta = *p
		return true
	})
	if !ok {
		return harness.Scanned{}, context.Cause(ctx)
	}
	found := harness.Scanned{Session: session, Hidden: meta.isSubagent(), Unnamed: t.Title == ""}
	found.Title = cmp.Or(t.Title, found.Title)
	if found.Hidden {
		found.ID, to = cmp.Or(meta.Root, meta.Parent, found.ID), harness.SubagentSink{Sink: to}
	}
	s := scanner{decoder: newDecoder(new(harness.Session), to.Emit), to: to}
	var err error
	if raw, ok := from.State.(jsonl.Raw); ok {
		s.restore(&meta, jsonl.As[scanState](raw))
		err = s.scanRest(ctx, t.Path, from.Offset)
	} else {
		err = s.scanAll(ctx, t.Path)
	}
	s.flush()
	found.SetDirs(found.Dir, s.dir)
	return found, err
}

func (s *scanner) scanAll(ctx context.Context, path string) error {
	files, _ := historyFiles(ctx, path)
	files = slices.DeleteFunc(files, func(f historyFile) bool { return f.inherited })
	undone, err := findUndonePrompts(ctx, files)
	if err != nil {
		return err
	}
	s.undonePrompts = undone
	for _, f := range files {
		s.endTurn(event.UnknownTrigger)
		s.meta, s.rewound = nil, false
		err := jsonl.WithFile(ctx, f.path, func(r io.Reader) error {
			return s.scan(r, f.end, func(offset int64) {
				if f.path == path && filepath.Ext(path) == ".jsonl" {
					s.mark(offset)
				}
			})
		})
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) { // a truncated compressed file
			return err
		}
	}
	return nil
}

func (s *scanner) scanRest(ctx context.Context, path string, start int64) error {
	f, err := jsonl.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return s.scan(jsonl.WithContext(ctx, io.NewSectionReader(f, start, jsonl.MaxFile)), noEnd, func(offset int64) { s.mark(start + offset) })
}

// scan decodes records, of which those from the ordinal end on were rewound. It calls mark
// at each place that can be a bookmark.
func (s *scanner) scan(input io.Reader, end int64, mark func(offset int64)) error {
	var r record
	needsRescan := false
	err := jsonl.RecordsWithOffsets(input, func(line []byte) error {
		r = record{}
		if err := r.parse(line); err != nil {
			return err
		}
		needsRescan = s.resumed && r.Payload.Type == "thread_rolled_back"
		if needsRescan {
			return jsonl.Stop
		}
		if r.Ordinal >= end {
			s.flushText()
			s.rewound = true
		}
		s.handleRecord(&r)
		s.countUsage(&r, line)
		if r.Payload.Type == "task_started" || r.Payload.Type == "user_message" {
			// A command that never ends would keep every later place from being a bookmark.
			s.emitUnfinished(func(c *call) bool { return c.processID != "" })
		}
		return nil
	}, func(offset int64) {
		if s.canMark(&r) {
			s.reported = recentIDs{}
			mark(offset)
		}
	})
	if needsRescan {
		return harness.ErrRescan
	}
	return err
}

// canMark reports whether the decoder needs no more than a scanState to go on after r.
func (s *scanner) canMark(r *record) bool {
	isWaiting := len(s.pending) > 0 || s.pendingText != nil || s.compaction != nil || s.replay != nil || s.finalAnswer != ""
	// The UI's record of a call may follow the result that the model got.
	isResult := r.Payload.Type == "function_call_output" || r.Payload.Type == "custom_tool_call_output"
	return s.meta != nil && !isWaiting && !isResult && !s.reviewing && !s.undonePrompts[s.promptCount]
}

func (s *scanner) mark(offset int64) {
	s.lastUIText = s.lastUIText.stored()
	s.to.Mark(harness.Bookmark{Offset: offset, State: scanState{
		Dir: s.dir, Model: s.session.Model, Time: s.now, HasPrompts: s.promptCount > 0,
		Prompted: s.prompted, AfterTool: s.afterTool, Answered: s.answered, Commanded: s.commanded, Goal: s.goal, LastUIText: s.lastUIText,
		PromptFirst: s.uiCameFirst[event.Prompt], MessageFirst: s.uiCameFirst[event.Message], Usage: s.usage,
	}})
}

func (s *scanner) restore(meta *payload, state scanState) {
	s.resumed, s.meta, s.usage = true, meta, state.Usage
	s.dir, s.session.Dir, s.session.Model, s.now = state.Dir, state.Dir, state.Model, state.Time
	s.prompted, s.afterTool, s.answered, s.commanded = state.Prompted, state.AfterTool, state.Answered, state.Commanded
	s.goal, s.lastUIText = state.Goal, state.LastUIText
	s.uiCameFirst[event.Prompt], s.uiCameFirst[event.Message] = state.PromptFirst, state.MessageFirst
	if state.HasPrompts {
		s.promptCount = 1
	}
}

// A usageState is what a scanner remembers in order to count each response once. Every
// version writes a token_count after a response, and repeats it at other times. Current
// versions first write a token_usage_record, which they also do for a compaction.
type usageState struct {
	Total        storedTokens // in the latest token_count
	Recorded     bool         // the next token_count is of a response that has been counted
	Subscription bool
}

// storedTokens is tokens as a transcript spells it.
type storedTokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
	Reasoning  int64 `json:"reasoning_output_tokens"`
}

type usageRecord struct {
	Payload struct {
		Response string       `json:"response_id"`
		Usage    storedTokens `json:"usage"`
		Info     *struct {
			Total storedTokens `json:"total_token_usage"`
			Last  storedTokens `json:"last_token_usage"`
		} `json:"info"`
		Limits struct {
			Primary *struct{} `json:"primary"`
		} `json:"rate_limits"`
	} `json:"payload"`
}

func (s *scanner) countUsage(r *record, line []byte) {
	if s.meta == nil || r.Type != "token_usage_record" && r.Payload.Type != "token_count" {
		return
	}
	p := jsonl.As[usageRecord](line).Payload
	s.usage.Subscription = s.usage.Subscription || p.Limits.Primary != nil
	id, used := p.Response, p.Usage
	switch {
	case r.Type == "token_usage_record":
		s.usage.Recorded = true
	case p.Info == nil || p.Info.Total == s.usage.Total:
		return
	case s.usage.Recorded:
		s.usage.Total, s.usage.Recorded = p.Info.Total, false
	default:
		s.usage.Total = p.Info.Total
		id, used = fmt.Sprint(cmp.Or(s.meta.ForkedFrom, s.meta.ID), p.Info.Total), p.Info.Last
	}
	if s.replay == nil {
		e := harness.Response(id+jsonl.NewCursor(r.Timestamp).Text(), cmp.Or(r.Payload.Model, s.session.Model), *tokens(used).event().Usage)
		e.Time, e.Basis.Subscription = s.now, s.usage.Subscription
		s.to.Emit(e)
	}
}
