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
	// stateSuffix tells our files from others in a folder that the user chose.
	stateSuffix = ".reminder.json"
)

// A folder holds one small file for each session that has had something to remember.
type folder string

// A state is what is remembered of a session between its hooks.
type state struct {
	Version int `json:"version"`
	reminder.State
	// Limited says that its last turn hit a usage limit.
	Limited bool `json:"limited,omitzero"`
}

func stateFolder(s *service.Service, c *config.Config) folder {
	return folder(cmp.Or(c.Reminder.Dir, s.Home.Join("reminders")))
}

// path keeps a session's id in the name unless it could be more than a name.
func (f folder) path(harnessType, session string) string {
	if len(session) > 100 || strings.Trim(session, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		session = fmt.Sprintf("%.16x", sha256.Sum256([]byte(session)))
	}
	return filepath.Join(string(f), harnessType+"-"+session+stateSuffix)
}

// update applies a rule to a session's state, and returns its answer once the
// state is saved, so that nothing is said twice. Most facts change nothing, and
// cost one read.
func (f folder) update(harnessType, session string, rule func(*state) harness.HookAnswer) (harness.HookAnswer, error) {
	path := f.path(harnessType, session)
	before, err := load(path)
	after := before
	rule(&after)
	if err != nil || reflect.DeepEqual(before, after) {
		return harness.HookAnswer{}, err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return harness.HookAnswer{}, err
	}
	var answer harness.HookAnswer
	err = atomicfile.WithDirLock(string(f), func() error {
		s, err := load(path)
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

// load starts afresh where a file is missing or damaged.
func load(path string) (state, error) {
	var file state
	data, err := text.ReadBytes(path, text.MB)
	switch sound := err == nil && jsonl.Decode(data, &file) == nil && file.Valid(); {
	case file.Version > stateVersion:
		return state{}, fmt.Errorf("%s was written by a newer handoff", path)
	case sound:
		return file, nil
	}
	return state{}, nil
}

// Prune removes the reminder's state of sessions that have not changed it since
// a time, and returns how many there were. A dry run only counts them.
func Prune(s *service.Service, before time.Time, dry bool) (n int, err error) {
	dir := string(stateFolder(s, s.Settings()))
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
