package codex

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

const (
	// headLimit is how many bytes of a transcript are searched for its first prompt.
	headLimit = 2 << 20
	// tailLimit is how many bytes at its end are searched for its last turn's folder.
	tailLimit = 256 << 10
)

// transcripts implements harness.TranscriptReader.
type transcripts struct{}

func codexHome(env harness.Env) string {
	return cmp.Or(env("CODEX_HOME"), filepath.Join(cmp.Or(env("HOME"), env("USERPROFILE")), ".codex"))
}

// homeOfTranscript returns the Codex home that contains a transcript, or else the
// transcript's folder.
func homeOfTranscript(path string) string {
	path, _ = filepath.Abs(path)
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if name := filepath.Base(dir); name == "sessions" || name == "archived_sessions" {
			return filepath.Dir(dir)
		}
	}
	return filepath.Dir(path)
}

// listRollouts lists the transcripts in a home, the most recently started first. A plain
// file comes before its compressed copy.
func listRollouts(home string) []string {
	const name = "rollout-*.jsonl*"
	paths := harness.Glob(home, "sessions/*/*/*/"+name, "sessions/"+name, "archived_sessions/"+name, name)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !strings.HasSuffix(uncompressedName(path), ".jsonl") })
	slices.SortFunc(paths, latestFirst)
	return paths
}

func latestFirst(a, b string) int {
	return cmp.Or(cmp.Compare(uncompressedName(b), uncompressedName(a)), len(a)-len(b))
}

func uncompressedName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".zst") }

func (transcripts) Sessions(ctx context.Context, env harness.Env, dir string) ([]harness.Session, error) {
	home := codexHome(env)
	if _, err := os.ReadDir(filepath.Join(home, "sessions")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	within := harness.DirMatcher(dir)
	names := titles(ctx, home)
	sessions, err := harness.ListSessions(ctx, listRollouts(home), func(path string) (harness.Session, bool) {
		lastDir := lastTurnDir(path)
		// The oldest files name their folder only after their first record.
		s, ok := describe(ctx, path, func(meta *payload) bool {
			return !meta.isSubagent() && (meta.Dir == "" || within(meta.Dir) || within(lastDir))
		})
		ok = ok && (within(s.Dir) || within(lastDir))
		s.Title = cmp.Or(names[s.ID], s.Title)
		s.SetDirs(s.Dir, lastDir)
		return s, ok
	})
	if err != nil {
		return nil, err
	}
	// If a session has several files, keep the one that Find would choose.
	chosen := map[string]string{}
	for _, s := range sessions {
		if other, ok := chosen[s.ID]; !ok || latestFirst(s.Path, other) < 0 {
			chosen[s.ID] = s.Path
		}
	}
	return slices.DeleteFunc(sessions, func(s harness.Session) bool { return chosen[s.ID] != s.Path }), nil
}

func (t transcripts) Find(env harness.Env, id string) (harness.Session, error) {
	id = strings.ToLower(id)
	for _, path := range listRollouts(codexHome(env)) {
		if name := uncompressedName(path); strings.HasSuffix(name, "-"+id+".jsonl") || strings.Contains(name, "-"+id+"_") {
			if s, ok := t.Recognize(path); ok && s.ID == id {
				return s, nil
			}
		}
	}
	return harness.Session{}, fmt.Errorf("Codex session %s: %w", id, fs.ErrNotExist)
}

func (transcripts) Recognize(path string) (harness.Session, bool) {
	s, ok := describe(context.Background(), path, func(*payload) bool { return true })
	if ok {
		s.Title = cmp.Or(titles(context.Background(), homeOfTranscript(path))[s.ID], s.Title)
		s.SetDirs(s.Dir, lastTurnDir(path))
	}
	return s, ok
}

// describe reads a transcript up to its first prompt. It stops at once if wanted rejects
// the first record.
func describe(ctx context.Context, path string, wanted func(meta *payload) bool) (harness.Session, bool) {
	s := harness.Session{Harness: "codex", Path: path}
	d := newDecoder(&s, func(e event.Event) {
		if e.Kind == event.Prompt && s.Title == "" {
			s.Title = harness.Title(e.Text)
		}
	})
	// Ignore errors: the records before an error still describe the session.
	_ = jsonl.WithFile(ctx, path, func(r io.Reader) error {
		_, err := scan(jsonl.SmallReads(io.LimitReader(r, headLimit)), func(r *record) bool {
			if s.ID == "" && (r.Type != "session_meta" || !wanted(&r.Payload)) {
				return false
			}
			d.handleRecord(r)
			return s.Title == "" || s.Model == "" && r.Type != "response_item"
		})
		return err
	})
	d.flush()
	if info, err := os.Stat(path); err == nil {
		s.UpdatedAt = info.ModTime()
	}
	return s, s.ID != ""
}

var tailBuffers = sync.Pool{New: func() any { return new([tailLimit]byte) }}

// lastTurnDir returns the folder of a transcript's last turn, which differs from the first
// turn's if the session was resumed elsewhere. It returns "" if that turn is not near the end.
func lastTurnDir(path string) string {
	file, err := jsonl.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	buffer := tailBuffers.Get().(*[tailLimit]byte)
	defer tailBuffers.Put(buffer)
	n, _ := file.ReadAt(buffer[:], max(info.Size()-tailLimit, 0)) // a short file ends early
	tail, dir := buffer[:n], ""
	for {
		// The pattern starts with a rare byte, which makes the search fast.
		at := bytes.Index(tail, []byte(`xt",`))
		if at < 0 {
			return dir
		}
		if bytes.HasSuffix(tail[:at], []byte(`"turn_conte`)) {
			line, _, _ := bytes.Cut(tail[bytes.LastIndexByte(tail[:at], '\n')+1:], []byte("\n"))
			if r := new(record); r.parse(line) == nil && r.Type == "turn_context" {
				dir = cmp.Or(r.Payload.Dir, dir)
			}
		}
		tail = tail[at+1:]
	}
}

func (p *payload) isSubagent() bool {
	return p.ThreadSource == "subagent" || strings.HasPrefix(p.Source, "{") && containsAnyFold(p.Source, `"subagent"`, `"internal"`)
}

// titles returns the latest name given to each session in a home.
func titles(ctx context.Context, home string) map[string]string {
	names := map[string]string{}
	index, err := jsonl.Open(filepath.Join(home, "session_index.jsonl"))
	if err != nil {
		return names
	}
	defer index.Close()
	_, _ = jsonl.Records(jsonl.WithContext(ctx, index), func(line []byte) error {
		var entry struct {
			ID   string `json:"id"`
			Name string `json:"thread_name"`
		}
		if err := jsonl.Decode(line, &entry); err != nil {
			return err
		}
		names[entry.ID] = harness.Title(entry.Name)
		return nil
	})
	return names
}

// inUse reports whether a Codex process holds the thread's writer lock.
func inUse(env harness.Env, id string) bool {
	lock := flock.New(filepath.Join(codexHome(env), "thread-writer-locks", filepath.Base(id)+".lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
