// Package account lists the user's accounts.
//
// An account is a folder that a harness uses as its home, for its login, settings and
// sessions. handoff stores only the account's id and name, and never reads the
// credentials in the folder. The default account is the harness's usual home, and is
// not stored in the list.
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

const maxNameLength = 40

// An Account is one login of one harness.
type Account struct {
	Harness string `json:"harness"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	InUse   bool   `json:"in_use"` // whether new tasks use this account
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

// HomeIDs returns the ids of a harness's account folders, including the folders of
// removed accounts.
func (r Registry) HomeIDs(harness string) (ids []string) {
	entries, _ := os.ReadDir(filepath.Join(string(r), harness))
	for _, entry := range entries {
		if id := entry.Name(); id == ID(id) && id != Default {
			ids = append(ids, id)
		}
	}
	return ids
}

// List returns a harness's accounts, the default first. Exactly one is in use.
func (r Registry) List(harness string) ([]Account, error) {
	all, err := r.file().Read()
	added := slices.DeleteFunc(all, func(a Account) bool { return a.Harness != harness || a.ID != ID(a.ID) || a.ID == "" })
	defaultAccount := Account{Harness: harness, ID: Default, Name: "Your own login", InUse: !slices.ContainsFunc(added, inUse)}
	return append([]Account{defaultAccount}, added...), err
}

func inUse(a Account) bool { return a.InUse }

// Find finds an account by id or name. An empty name selects the account in use.
func (r Registry) Find(harness, name string) (Account, error) {
	accounts, err := r.List(harness)
	if err != nil {
		return Account{}, err
	}
	i := slices.IndexFunc(accounts, func(a Account) bool { return a.ID == ID(name) || name == "" && a.InUse })
	if i < 0 {
		return Account{}, fmt.Errorf("%s has no account %q\nSee `handoff accounts`, or add it with `handoff accounts add`.", harness, name)
	}
	return accounts[i], nil
}

// Add adds an account to the list and creates its folder. If a removed account left a
// folder with the same id, that folder is reused.
func (r Registry) Add(harness, name string) (Account, error) {
	a := Account{Harness: harness, ID: ID(name), Name: strings.TrimSpace(name)}
	if a.ID == "" || utf8.RuneCountInString(a.Name) > maxNameLength || strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return a, fmt.Errorf("%q cannot name an account\nUse up to %d letters, digits and spaces.", name, maxNameLength)
	}
	return a, r.file().Update(func(all []Account) ([]Account, error) {
		if a.ID == Default || slices.ContainsFunc(all, a.sameAs) {
			return nil, fmt.Errorf("%s already has an account %q\nChoose another name.", harness, a.ID)
		}
		return append(all, a), os.MkdirAll(r.Home(harness, a.ID), 0o700)
	})
}

func (a Account) sameAs(other Account) bool { return a.Harness == other.Harness && a.ID == other.ID }

// Use makes a the account for its harness's new tasks.
func (r Registry) Use(a Account) error {
	return r.file().Update(func(all []Account) ([]Account, error) {
		for i, other := range all {
			if other.Harness == a.Harness {
				all[i].InUse = a.sameAs(other)
			}
		}
		return all, nil
	})
}

// Remove removes an account from the list, but keeps its folder.
func (r Registry) Remove(a Account) error {
	return r.file().Update(func(all []Account) ([]Account, error) { return slices.DeleteFunc(all, a.sameAs), nil })
}

func (r Registry) lockPath(a Account) string { return r.Home(a.Harness, "."+a.ID+".lock") }

// WithLock runs do while holding the lock that marks the account's login as being
// changed. It fails if another change is in progress.
func (r Registry) WithLock(a Account, do func() error) error {
	lock := flock.New(r.lockPath(a))
	defer lock.Close()
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err != nil {
		return err
	}
	// Retry for a moment, because CheckUnlocked also holds the lock briefly.
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		locked, err := lock.TryLock()
		if err != nil {
			return err
		}
		if locked {
			return do()
		}
	}
	return errLocked(a)
}

// CheckUnlocked returns an error if the account's login is being changed.
func (r Registry) CheckUnlocked(a Account) error {
	lock := flock.New(r.lockPath(a), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); !free && err == nil {
		return errLocked(a)
	}
	return nil
}

func errLocked(a Account) error {
	return fmt.Errorf("the login of %s's account %s is being changed\nFinish or cancel that first.", a.Harness, a.ID)
}
