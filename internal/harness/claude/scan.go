package claude

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// List implements harness.TranscriptScanner.
func (transcripts) List(ctx context.Context, env harness.Env) ([]harness.Transcript, error) {
	projects, listErr := listDir(filepath.Join(configDir(env), "projects"))
	var files []string
	for _, project := range projects {
		entries, _ := os.ReadDir(project) // it may be a file
		for _, e := range entries {
			path := project + string(filepath.Separator) + e.Name()
			if strings.HasSuffix(path, ".jsonl") {
				files = append(files, path)
			} else if e.IsDir() {
				files = append(files, harness.Glob(filepath.Join(path, "subagents"), "agent-*.jsonl", "*/*/agent-*.jsonl", "*/agent-*.jsonl")...)
			}
		}
	}
	list, err := harness.ListFiles(ctx, files, nil)
	return list, cmp.Or(err, listErr)
}

// A scanState is the State of a bookmark. A bookmark follows a live message after which no
// call is open and no request is being retried.
type scanState struct {
	Message string // its UUID
	Dir     string
	Time    time.Time
	IsMain  bool
}

// Scan implements harness.TranscriptScanner.
func (transcripts) Scan(ctx context.Context, t harness.Transcript, from harness.Bookmark, to harness.Sink) (harness.Scanned, error) {
	session, info := describe(ctx, t.Path)
	if !info.recognized && !info.isMain {
		return harness.Scanned{}, context.Cause(ctx)
	}
	found := harness.Scanned{Session: session, Hidden: !info.isMain, Unnamed: info.customTitle == "" && info.aiTitle == ""}
	if parent, _, ok := strings.Cut(filepath.ToSlash(t.Path), "/subagents/"); ok && found.Hidden {
		found.ID = cmp.Or(info.id, filepath.Base(parent))
	}
	if found.Hidden {
		to = harness.SubagentSink{Sink: to}
	}
	isHousekeeping := isHousekeepingAgent(strings.TrimPrefix(filepath.Base(t.Path), "agent-"))
	s := scanner{to: to, reader: newReader(ctx, func(e event.Event) {
		if !found.Hidden || !isHousekeeping {
			to.Emit(e)
		}
	})}
	return found, s.scan(t.Path, from)
}

// A scanner is a reader that emits usage and sets bookmarks.
type scanner struct {
	*reader
	to harness.Sink

	resumed     bool
	needsRescan bool
	message     string // the UUID of the latest message
	canMark     bool
}

func (s *scanner) scan(path string, from harness.Bookmark) error {
	f, err := jsonl.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if raw, ok := from.State.(jsonl.Raw); ok {
		state := jsonl.As[scanState](raw)
		s.resumed, s.dir, s.now, s.info.isMain = true, state.Dir, state.Time, state.IsMain
		s.branches.discarded[s.branches.hash(state.Message)] = state.Message == ""
	}
	rest := io.NewSectionReader(f, from.Offset, jsonl.MaxFile)
	if err := s.branches.scan(jsonl.WithContext(s.ctx, rest)); err != nil {
		return err
	}
	size, _ := rest.Seek(0, io.SeekCurrent) // the file may be growing: both passes read the same bytes
	var e entry
	err = jsonl.RecordsWithOffsets(jsonl.WithContext(s.ctx, io.NewSectionReader(f, from.Offset, size)), func(line []byte) error {
		if err := e.parse(line); err != nil {
			return err
		}
		return s.handle(&e)
	}, func(offset int64) {
		if s.canMark {
			s.canMark = false
			s.to.Mark(harness.Bookmark{Offset: from.Offset + offset, State: scanState{s.message, s.dir, s.now, s.info.isMain}})
		}
	})
	if s.needsRescan {
		return harness.ErrRescan
	}
	s.finish()
	return err
}

func (s *scanner) handle(e *entry) error {
	_, replayed := s.branches.discarded[s.branches.hash(e.UUID)]
	replayed = replayed && e.UUID != ""
	// An entry that descends from one before the bookmark may be a rewind or a replay.
	parent := cmp.Or(e.Parent, e.LogicalParent)
	if _, known := s.branches.discarded[s.branches.hash(parent)]; s.resumed && e.UUID != "" && (!known || parent == "") {
		s.needsRescan = true
		return jsonl.Stop
	}
	s.handleEntry(e)
	if m := &e.Message; e.Type == "assistant" && m.Usage != nil && m.Model != syntheticModel {
		response := harness.Response(cmp.Or(m.ID, e.UUID)+e.Request, m.Model, jsonl.As[usage](m.Usage).tokens(1))
		response.Time = s.now
		s.to.Emit(response)
	}
	if e.Type == "user" {
		s.emitBackgroundCalls()
	}
	isMessage := e.Type == "assistant" || e.Type == "user" && (e.Message.Content.has("tool_result") || e.prompt() != "")
	isWaiting := len(s.calls) > 0 || s.compaction != nil || s.retried != nil
	s.canMark, s.message = isMessage && !replayed && s.live && !isWaiting, e.UUID
	return nil
}

// emitBackgroundCalls emits the commands that have gone to the background. They may never
// end, and would keep every later place from being a bookmark.
func (s *scanner) emitBackgroundCalls() {
	if len(s.calls) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(s.calls)) {
		if c := s.calls[id]; c.taskID != "" {
			delete(s.calls, id)
			s.emitUnfinished(c.call)
		}
	}
}
