// Package account lists the user's accounts.
//
// An account is a folder that a harness takes for its home, and in which it keeps
// its own login, settings and sessions. We keep only an id and a name for it, and
// read no credential in it. The default account is the harness's usual home, and
// is not listed here.
package account

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"handoff/internal/plumbing/statefile"
)

// Default is the id of the login that the user has without handoff.
const Default = "default"

const maxName = 40

// An Account is one login of one harness.
type Account struct {
	Harness string `json:"harness"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	InUse   bool   `json:"in_use"` // whether new tasks get it
}

// ID returns the id for a name: its words in lower case, joined by hyphens.
func ID(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }), "-")
}

// A Registry is the folder that holds the list and the accounts' homes.
type Registry string

func (r Registry) file() statefile.List[Account] {
	return statefile.List[Account](filepath.Join(string(r), "accounts.json"))
}

// Home returns the folder of an account other than the default.
func (r Registry) Home(harness, id string) string { return filepath.Join(string(r), harness, id) }

// Homes returns the ids of a harness's folders, those of removed accounts included.
func (r Registry) Homes(harness string) (ids []string) {
	entries, _ := os.ReadDir(filepath.Join(string(r), harness))
	for _, entry := range entries {
		if id := entry.Name(); id == ID(id) && id != Default {
			ids = append(ids, id)
		}
	}
	return ids
}

// Of returns a harness's accounts, the default first. Exactly one is in use.
func (r Registry) Of(harness string) ([]Account, error) {
	all, err := r.file().Read()
	own := slices.DeleteFunc(all, func(a Account) bool { return a.Harness != harness || a.ID != ID(a.ID) || a.ID == "" })
	usual := Account{Harness: harness, ID: Default, Name: "Your own login", InUse: !slices.ContainsFunc(own, inUse)}
	return append([]Account{usual}, own...), err
}

func inUse(a Account) bool { return a.InUse }

// Find returns the account with an id or a name, or the one in use for "".
func (r Registry) Find(harness, name string) (Account, error) {
	accounts, err := r.Of(harness)
	if err != nil {
		return Account{}, err
	}
	i := slices.IndexFunc(accounts, func(a Account) bool { return a.ID == ID(name) || name == "" && a.InUse })
	if i < 0 {
		return Account{}, fmt.Errorf("%s has no account %q\nSee `handoff accounts`, or add it with `handoff accounts add`.", harness, name)
	}
	return accounts[i], nil
}

// Add lists an account and makes its folder, or takes up one that was kept.
func (r Registry) Add(harness, name string) (Account, error) {
	a := Account{Harness: harness, ID: ID(name), Name: strings.TrimSpace(name)}
	if a.ID == "" || utf8.RuneCountInString(a.Name) > maxName || strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return a, fmt.Errorf("%q cannot name an account\nUse up to %d letters, digits and spaces.", name, maxName)
	}
	return a, r.file().Update(func(all []Account) ([]Account, error) {
		if a.ID == Default || slices.ContainsFunc(all, a.is) {
			return nil, fmt.Errorf("%s already has an account %q\nChoose another name.", harness, a.ID)
		}
		return append(all, a), os.MkdirAll(r.Home(harness, a.ID), 0o700)
	})
}

func (a Account) is(other Account) bool { return a.Harness == other.Harness && a.ID == other.ID }

// Use gives an account to its harness's new tasks.
func (r Registry) Use(a Account) error {
	return r.file().Update(func(all []Account) ([]Account, error) {
		for i, other := range all {
			if other.Harness == a.Harness {
				all[i].InUse = a.is(other)
			}
		}
		return all, nil
	})
}

// Remove takes an account off the list, and keeps its folder.
func (r Registry) Remove(a Account) error {
	return r.file().Update(func(all []Account) ([]Account, error) { return slices.DeleteFunc(all, a.is), nil })
}

func (r Registry) lockPath(a Account) string { return r.Home(a.Harness, "."+a.ID+".lock") }

// Change runs do while the account is not Steady. It refuses a second change.
func (r Registry) Change(a Account, do func() error) error {
	lock := flock.New(r.lockPath(a))
	defer lock.Close()
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err != nil {
		return err
	}
	// Steady holds the lock for an instant.
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if locked, err := lock.TryLock(); err != nil {
			return err
		} else if locked {
			return do()
		}
	}
	return changing(a)
}

// Steady refuses an account whose login is being changed.
func (r Registry) Steady(a Account) error {
	lock := flock.New(r.lockPath(a), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); !free && err == nil {
		return changing(a)
	}
	return nil
}

func changing(a Account) error {
	return fmt.Errorf("the login of %s's account %s is being changed\nFinish or cancel that first.", a.Harness, a.ID)
}
