package claude

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
)

const (
	// A session is described from the start and the end of its transcript.
	headSize = 1 << 20
	tailSize = 64 << 10
	// maxFolderName is the length at which Claude Code cuts the name of a project's folder
	// and appends a hash.
	maxFolderName = 200
)

func configDir(env harness.Env) string {
	return cmp.Or(env("CLAUDE_CONFIG_DIR"), filepath.Join(cmp.Or(env("HOME"), env("USERPROFILE")), ".claude"))
}

// Sessions implements harness.TranscriptReader. Different folders can have the same
// project name, so the folder recorded in each transcript is checked too.
func (transcripts) Sessions(ctx context.Context, env harness.Env, dir string) ([]harness.Session, error) {
	mayHoldSessions := projectMatcher(dir)
	projects, listErr := listDir(filepath.Join(configDir(env), "projects"))
	var files []string
	for _, project := range projects {
		if mayHoldSessions(filepath.Base(project)) {
			files = append(files, harness.Glob(project, "*.jsonl")...)
		}
	}
	within := harness.DirMatcher(dir)
	sessions, err := harness.ListSessions(ctx, files, func(path string) (harness.Session, bool) {
		s, a := describe(ctx, path)
		return s, a.isMain && (within(s.Dir) || within(a.dirs.start))
	})
	return sessions, cmp.Or(err, listErr)
}

// Find implements harness.TranscriptReader.
func (transcripts) Find(env harness.Env, id string) (harness.Session, error) {
	if strings.ContainsAny(id, `/\`) {
		return harness.Session{}, fs.ErrNotExist
	}
	projects, err := listDir(filepath.Join(configDir(env), "projects"))
	var newest harness.Session
	for _, project := range projects {
		if s, a := describe(context.Background(), filepath.Join(project, id+".jsonl")); a.isMain && !s.UpdatedAt.Before(newest.UpdatedAt) {
			newest = s
		}
	}
	if newest.Path == "" {
		return newest, cmp.Or(err, fs.ErrNotExist)
	}
	return newest, nil
}

// Recognize implements harness.TranscriptReader.
func (transcripts) Recognize(path string) (harness.Session, bool) {
	s, a := describe(context.Background(), path)
	return s, a.recognized
}

// listDir returns the paths in a folder, which need not exist.
func listDir(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []string
	for _, e := range entries {
		files = append(files, filepath.Join(dir, e.Name()))
	}
	return files, err
}

// A sessionInfo collects what the entries say about their session.
type sessionInfo struct {
	recognized bool // the file has a message in Claude Code's format
	isMain     bool // at least one message is not from a subagent
	id         string
	dirs       dirHistory
	model      string

	byProgram, byPerson bool // some entry was written under `claude -p` or the SDK; under an interface

	customTitle, aiTitle, firstPrompt string
}

func (a *sessionInfo) add(e *entry) {
	// Use the last id: the first may belong to an earlier session, where the plan was made.
	a.id = cmp.Or(e.Session, a.id)
	if !e.IsSidechain || !a.isMain {
		a.dirs.add(e)
	}
	if strings.HasPrefix(e.Entrypoint, "sdk-") {
		a.byProgram = true
	} else if e.Entrypoint != "" {
		a.byPerson = true
	}
	a.customTitle, a.aiTitle = cmp.Or(e.CustomTitle, a.customTitle), cmp.Or(e.AITitle, a.aiTitle)
	if m := &e.Message; (e.Type == "user" || e.Type == "assistant") && m.Content != nil {
		a.recognized = a.recognized || e.Session != ""
		a.isMain = a.isMain || !e.IsSidechain
		if m.Model != "" && m.Model != syntheticModel && (!e.IsSidechain || !a.isMain) {
			a.model = m.Model
		}
	}
	if a.firstPrompt == "" {
		a.firstPrompt = harness.Title(e.prompt())
	}
}

func (a *sessionInfo) fill(s *harness.Session) {
	s.Harness, s.ID = harnessType, cmp.Or(a.id, s.ID)
	// Claude Code resumes a session by the name of its file.
	if id := strings.TrimSuffix(filepath.Base(s.Path), ".jsonl"); len(id) == 36 && strings.Count(id, "-") == 4 || s.ID == "" {
		s.ID = id
	}
	s.SetDirs(cmp.Or(a.dirs.start, s.Dir), a.dirs.workDir(s.Path))
	s.Model, s.Scripted = cmp.Or(a.model, s.Model), a.byProgram && !a.byPerson
	s.Title = harness.Title(cmp.Or(a.customTitle, a.aiTitle, a.firstPrompt))
}

// describe reads the start and the end of a transcript. A file that cannot be read is
// reported as not recognized.
func describe(ctx context.Context, path string) (harness.Session, sessionInfo) {
	var a sessionInfo
	f, err := jsonl.Open(path)
	if err != nil {
		return harness.Session{}, a
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return harness.Session{}, a
	}
	addLine := func(line []byte) error {
		var e entry
		if err := e.parse(line); err != nil {
			return err
		}
		a.add(&e)
		return nil
	}
	read, records := 0, 0
	_, _ = jsonl.Records(jsonl.SmallReads(io.LimitReader(jsonl.WithContext(ctx, f), 2*jsonl.MaxLine)), func(line []byte) error {
		// A few snapshots of files can fill megabytes before the first message.
		foreign := a.id == "" && (read > 16*headSize || records > 1000)
		if a.model != "" && a.firstPrompt != "" || read > headSize && (a.recognized || foreign) {
			return jsonl.Stop
		}
		read, records = read+len(line), records+1
		return addLine(line)
	})
	_, _ = jsonl.Records(io.NewSectionReader(f, max(info.Size()-tailSize, 0), tailSize), addLine)
	s := harness.Session{Path: path, UpdatedAt: info.ModTime()}
	a.fill(&s)
	return s, a
}

// inUse reports whether a running process is registered for session in Claude Code's
// sessions folder.
func inUse(env harness.Env, session string) bool {
	paths, _ := listDir(filepath.Join(configDir(env), "sessions"))
	return slices.ContainsFunc(paths, func(path string) bool {
		if filepath.Ext(path) != ".json" {
			return false
		}
		data, _ := text.ReadBytes(path, text.MB)
		registered := jsonl.As[struct {
			PID     int    `json:"pid"`
			Session string `json:"sessionId"`
			Started string `json:"procStart"` // on Linux, in the unit of proc.ID
		}](data)
		if registered.Session != session {
			return false
		}
		process := proc.Identify(registered.PID)
		started, err := strconv.ParseInt(registered.Started, 10, 64)
		return process.Alive() && (err != nil || runtime.GOOS != "linux" || started == process.Started)
	})
}
