package skills

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/account"
	"handoff/internal/backend"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
)

// A Mirror is an account's skill folder, which has a link to each skill in the user's
// own folder. Anything else in it belongs to the account, and is never changed.
type Mirror struct{ Source, Path string }

// Mirrors returns a Mirror for each of h's skill folders that an account does not share
// with the user. It leaves out a folder that the user replaced with a link.
func Mirrors(h *harness.Harness, accountHome string) (mirrors []Mirror) {
	sources := h.Folders(backend.UserGetenv).Skills
	for i, path := range AccountFolders(h, accountHome).Skills {
		if _, err := os.Readlink(path); err != nil && Resolve(path) != Resolve(sources[i]) {
			mirrors = append(mirrors, Mirror{sources[i], path})
		}
	}
	return mirrors
}

// AccountFolders returns the folders that h uses on the account with a given home.
func AccountFolders(h *harness.Harness, accountHome string) harness.Folders {
	return h.Folders(func(name string) string {
		if name == h.Accounts.HomeVar {
			return accountHome
		}
		return backend.UserGetenv(name)
	})
}

// Links returns the names of the links that lead into Source.
func (m Mirror) Links() (names []string) {
	entries, _ := os.ReadDir(m.Path) // a new account has no such folder
	for _, entry := range entries {
		if target, _ := os.Readlink(filepath.Join(m.Path, entry.Name())); target == filepath.Join(m.Source, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Missing returns the names of the user's skills that the account lacks.
func (m Mirror) Missing() (names []string) {
	for _, s := range (folder{}).skills(m.Source) {
		if name := filepath.Base(s.Path); !atomicfile.Exists(filepath.Join(m.Path, name)) {
			names = append(names, name)
		}
	}
	return names
}

// Broken returns the names of the links whose skill is gone or disabled.
func (m Mirror) Broken() []string {
	return slices.DeleteFunc(m.Links(), func(name string) bool { return atomicfile.Exists(filepath.Join(m.Source, name, MainFile)) })
}

// Unlink removes links, and then the folder if that leaves it empty.
func (m Mirror) Unlink(names []string) error {
	for _, name := range names {
		if err := os.Remove(filepath.Join(m.Path, name)); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	if len(names) > 0 {
		os.Remove(m.Path)
	}
	return nil
}

// Sync removes the broken links and adds the missing ones.
func (m Mirror) Sync() error {
	if err := m.Unlink(m.Broken()); err != nil {
		return err
	}
	for _, name := range m.Missing() {
		if err := os.MkdirAll(m.Path, 0o700); err != nil {
			return err
		}
		if err := os.Symlink(filepath.Join(m.Source, name), filepath.Join(m.Path, name)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}

// syncAccounts brings every account up to date after a change to the user's skills.
func (sel Selection) syncAccounts() (err error) {
	if sel.Accounts == "" || sel.Project {
		return nil
	}
	for _, h := range all.Harnesses() {
		if h.Accounts == nil || h.Folders == nil {
			continue
		}
		accounts, listErr := sel.Accounts.List(h.Type)
		err = errors.Join(err, listErr)
		for _, a := range accounts {
			if a.ID == account.Default {
				continue
			}
			for _, m := range Mirrors(h, sel.Accounts.Home(h.Type, a.ID)) {
				err = errors.Join(err, m.Sync())
			}
		}
	}
	if err != nil {
		return fmt.Errorf("the skill is changed, but not for every account in %s: %w\nPut that right, and run `handoff init`.", home.Abbreviate(string(sel.Accounts)), err)
	}
	return nil
}
