package pi

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

const (
	// A session's metadata is read from this many bytes at the start and the end of its transcript.
	headSize = 2 << 20
	tailSize = 64 << 10
)

// transcripts implements harness.TranscriptReader for Pi or for Oh My Pi.
type transcripts struct{ ohMyPi bool }

// OhMyPiTranscripts reads the sessions of Oh My Pi, which began as a fork of Pi.
func OhMyPiTranscripts() harness.TranscriptReader { return transcripts{ohMyPi: true} }

// agentDir returns Pi's own folder.
func agentDir(env harness.Env) string {
	return cmp.Or(expandTilde(env, env("PI_CODING_AGENT_DIR")), env.UserHome(".pi", "agent"))
}

// OhMyPiDir returns Oh My Pi's own folder.
func OhMyPiDir(env harness.Env) string {
	return cmp.Or(env("PI_CODING_AGENT_DIR"), env.UserHome(cmp.Or(env("PI_CONFIG_DIR"), ".omp"), "agent"))
}

func expandTilde(env harness.Env, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return env.UserHome(rest)
	}
	return path
}

// roots returns the folders that hold sessions, either directly or in one subfolder per project.
func (t transcripts) roots(env harness.Env) []string {
	if t.ohMyPi {
		return []string{filepath.Join(OhMyPiDir(env), "sessions"), filepath.Join(cmp.Or(env("XDG_DATA_HOME"), env.UserHome(".local", "share")), "omp", "sessions")}
	}
	settings, _ := text.ReadFile(filepath.Join(agentDir(env), "settings.json"), text.MB)
	chosen := jsonl.As[struct {
		Dir string `json:"sessionDir"`
	}]([]byte(settings)).Dir
	return []string{filepath.Join(agentDir(env), "sessions"), expandTilde(env, cmp.Or(env("PI_CODING_AGENT_SESSION_DIR"), chosen))}
}

// files lists the transcripts of main sessions. Subagents' transcripts are in deeper folders.
func (t transcripts) files(env harness.Env) (paths []string) {
	for _, root := range t.roots(env) {
		paths = append(paths, harness.Glob(root, "*/*.jsonl", "*.jsonl")...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (t transcripts) Sessions(ctx context.Context, env harness.Env, dir string) ([]harness.Session, error) {
	within := harness.DirMatcher(dir)
	return harness.ListSessions(ctx, t.files(env), func(path string) (harness.Session, bool) { return t.readMetadata(ctx, path, within) })
}

func (t transcripts) Find(env harness.Env, id string) (harness.Session, error) {
	for _, path := range t.files(env) {
		if strings.HasSuffix(path, "_"+id+".jsonl") {
			if s, ok := t.Recognize(path); ok && s.ID == id {
				return s, nil
			}
		}
	}
	return harness.Session{}, fmt.Errorf("session %s: %w", id, fs.ErrNotExist)
}

func (t transcripts) Recognize(path string) (harness.Session, bool) {
	return t.readMetadata(context.Background(), path, harness.DirMatcher(""))
}

// readMetadata reads a session's metadata from the start and the end of its
// transcript. It returns false if wanted rejects the session's working folder.
func (t transcripts) readMetadata(ctx context.Context, path string, wanted func(dir string) bool) (harness.Session, bool) {
	found, ok := t.describe(ctx, path, wanted)
	return found.Session, ok
}

func (t transcripts) describe(ctx context.Context, path string, wanted func(dir string) bool) (s harness.Scanned, ok bool) {
	s.Session = harness.Session{Harness: "pi", Path: path}
	if t.ohMyPi {
		s.Harness = "omp"
	}
	file, err := jsonl.Open(path)
	if err != nil {
		return s, false
	}
	defer file.Close()
	var meta metadata
	scan(jsonl.SmallReads(io.LimitReader(jsonl.WithContext(ctx, file), headSize)), func(e *entry) bool {
		meta.update(e)
		return e.Type == "title" || meta.id != "" && wanted(meta.dir) && meta.prompt == ""
	})
	info, err := file.Stat()
	if err != nil || meta.id == "" || !wanted(meta.dir) || meta.ohMyPi != t.ohMyPi {
		return s, false
	}
	scan(io.NewSectionReader(file, max(info.Size()-tailSize, 0), tailSize), func(e *entry) bool {
		meta.update(e)
		return true
	})
	s.UpdatedAt, s.Unnamed = info.ModTime(), meta.title == "" && meta.slashCommand == ""
	meta.fillSession(&s.Session)
	return s, true
}
