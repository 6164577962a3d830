package hook

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
	"handoff/internal/reminder"
	"handoff/internal/service"
)

const (
	stateVersion = 1
	// stateSuffix marks our files. The user can choose the folder, so it may hold others.
	stateSuffix = ".reminder.json"
)

// A stateDir holds one small file for each session that has state to keep.
type stateDir string

// A state is what is stored about a session between its hooks.
type state struct {
	Version int `json:"version"`
	reminder.State
	limitState
	// PlanMode is true if the last prompt was sent in plan mode. It is kept only for `on_limit`.
	PlanMode bool `json:"plan_mode,omitzero"`
}

func findStateDir(s *service.Service, c *config.Config) stateDir {
	return stateDir(cmp.Or(c.Reminder.Dir, s.Home.Join("reminders")))
}

// path returns a session's state file. An id that is long, or not safe as a file
// name, is replaced by its hash.
func (d stateDir) path(harnessType, session string) string {
	if len(session) > 100 || strings.Trim(session, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		session = fmt.Sprintf("%.16x", sha256.Sum256([]byte(session)))
	}
	return filepath.Join(string(d), harnessType+"-"+session+stateSuffix)
}

func (d stateDir) load(harnessType, session string) (state, error) {
	return loadState(d.path(harnessType, session))
}

// update applies a rule to a session's state. It returns the rule's answer only
// after the state is saved, so that no answer is given twice. Most reports change
// nothing, and cost one read.
func (d stateDir) update(harnessType, session string, rule func(*state) harness.HookAnswer) (harness.HookAnswer, error) {
	path := d.path(harnessType, session)
	before, err := loadState(path)
	after := before
	rule(&after)
	if err != nil || reflect.DeepEqual(before, after) {
		return harness.HookAnswer{}, err
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return harness.HookAnswer{}, err
	}
	var answer harness.HookAnswer
	err = atomicfile.WithDirLock(string(d), func() error {
		s, err := loadState(path)
		if err != nil {
			return err
		}
		answer, s.Version = rule(&s), stateVersion
		data, err := jsonl.Encode(s)
		if err != nil {
			return err
		}
		return atomicfile.Write(path, data)
	})
	if err != nil {
		return harness.HookAnswer{}, err
	}
	return answer, nil
}

// loadState returns an empty state if the file is missing or damaged.
func loadState(path string) (state, error) {
	var file state
	data, err := text.ReadBytes(path, text.MB)
	valid := err == nil && jsonl.Decode(data, &file) == nil && file.Valid()
	switch {
	case file.Version > stateVersion:
		return state{}, fmt.Errorf("%s was written by a newer handoff", path)
	case valid:
		return file, nil
	}
	return state{}, nil
}

// Prune removes the state files that were last changed before the given time, and
// returns their number. A dry run only counts them.
func Prune(s *service.Service, before time.Time, dry bool) (n int, err error) {
	dir := string(findStateDir(s, s.Settings()))
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, entry := range entries {
		if info, _ := entry.Info(); info == nil || !strings.HasSuffix(entry.Name(), stateSuffix) || !info.ModTime().Before(before) {
			continue
		}
		n++
		if !dry {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return n, err
}
