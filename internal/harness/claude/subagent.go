package claude

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/event"
)

// A subagents holds the files of a session's subagents that are yet to be read.
type subagents struct {
	beside string            // the session's folder, where versions 2.0 kept them
	files  map[string]string // by agent id; empty once read
}

func findSubagents(transcript string) subagents {
	s := subagents{beside: filepath.Dir(transcript), files: map[string]string{}}
	root := filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error { // most sessions have none
		id, ok := strings.CutPrefix(filepath.Base(path), "agent-")
		// Compaction, prompt suggestions and side questions run as agents too.
		if ok && strings.HasSuffix(id, ".jsonl") && !hasPrefix(id, "acompact", "aprompt_suggestion", "aside_question") {
			s.files[strings.TrimSuffix(id, ".jsonl")] = path
		}
		return nil
	})
	return s
}

// take returns the path of a subagent's file, the first time that it is asked.
func (s subagents) take(id string) string {
	if s.files == nil || id == "" || strings.ContainsAny(id, `/\`) {
		return ""
	}
	path, listed := s.files[id]
	if !listed {
		old := filepath.Join(s.beside, "agent-"+id+".jsonl")
		if _, err := os.Stat(old); err == nil {
			path = old
		}
	}
	s.files[id] = ""
	return path
}

// readSubagent reports a subagent's edits and commands, and returns its last
// message. It is called where the session receives the subagent's report, so
// that they fall into place among the session's own.
func (r *reader) readSubagent(id string) (last event.Event) {
	path := r.subagents.take(id)
	if path == "" {
		return last
	}
	sub := newReader(func(e event.Event) {
		e.Subagent = e.Kind != event.Prompt
		switch {
		case e.Kind == event.Message:
			last = e
		case e.Kind == event.Command || e.Kind == event.Edit || e.Reply:
			r.pass(e)
		}
	})
	if sub.read(path) != nil {
		r.skipped++
	}
	r.skipped += sub.skipped
	return last
}

// readOtherSubagents reads those whose report never came, as when the session was
// cut short.
func (r *reader) readOtherSubagents() {
	for _, id := range slices.Sorted(maps.Keys(r.subagents.files)) {
		if last := r.readSubagent(id); last.Text != "" {
			r.pass(last)
		}
	}
}
