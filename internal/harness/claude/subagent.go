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

// A subagentFiles lists the transcripts of a session's subagents that have not been read
// yet.
type subagentFiles struct {
	sessionDir string            // the folder of the session's transcript, where Claude Code 2.0 stores them
	files      map[string]string // by agent id; empty once read
}

func findSubagents(transcript string) subagentFiles {
	s := subagentFiles{sessionDir: filepath.Dir(transcript), files: map[string]string{}}
	root := filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error { // most sessions have none
		id, ok := strings.CutPrefix(filepath.Base(path), "agent-")
		if ok && strings.HasSuffix(id, ".jsonl") && !isHousekeepingAgent(id) {
			s.files[strings.TrimSuffix(id, ".jsonl")] = path
		}
		return nil
	})
	return s
}

// isHousekeepingAgent reports whether an agent is a compaction, a prompt suggestion or a
// side question, which run as agents too.
func isHousekeepingAgent(id string) bool {
	return hasAnyPrefix(id, "acompact", "aprompt_suggestion", "aside_question")
}

// take returns the path of a subagent's file. Later calls with the same id return "".
func (s subagentFiles) take(id string) string {
	if s.files == nil || id == "" || strings.ContainsAny(id, `/\`) {
		return ""
	}
	path, listed := s.files[id]
	if !listed {
		old := filepath.Join(s.sessionDir, "agent-"+id+".jsonl")
		if _, err := os.Stat(old); err == nil {
			path = old
		}
	}
	s.files[id] = ""
	return path
}

// readSubagent emits a subagent's edits and commands, and returns its last message. It is
// called when the session receives the subagent's report, so that these events are in
// order with the session's own.
func (r *reader) readSubagent(id string) (last event.Event) {
	path := r.subagents.take(id)
	if path == "" || r.ctx.Err() != nil {
		return last
	}
	sub := newReader(r.ctx, func(e event.Event) {
		e.Subagent = e.Kind != event.Prompt
		switch {
		case e.Kind == event.Message:
			last = e
		case e.Kind == event.Command || e.Kind == event.Edit || e.Reply:
			r.filterAndEmit(e)
		}
	})
	if sub.read(path) != nil {
		r.skipped++
	}
	r.skipped += sub.skipped
	return last
}

// readOtherSubagents reads the subagents that never sent a report, for example because the
// session was interrupted.
func (r *reader) readOtherSubagents() {
	for _, id := range slices.Sorted(maps.Keys(r.subagents.files)) {
		if last := r.readSubagent(id); last.Text != "" {
			r.filterAndEmit(last)
		}
	}
}
