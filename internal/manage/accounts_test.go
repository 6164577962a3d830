package manage

import (
	"strings"
	"testing"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/run"
	"handoff/internal/store"
)

func TestAddAccountChoosesTheHarness(t *testing.T) {
	for _, test := range []struct{ installed, harness, want, wantErr string }{
		{installed: "codex", want: "codex"},
		{installed: "codex", harness: "Claude", want: "claude"},
		{installed: "claude codex", wantErr: "--harness"},
		{installed: "", wantErr: "--harness"},
		{harness: "pi", wantErr: "keeps no accounts"},
		{harness: "nothing", wantErr: "unknown harness"},
	} {
		t.Run(test.installed+","+test.harness, func(t *testing.T) {
			added, err := newManager(t, strings.Fields(test.installed)...).AddAccount(test.harness, "work")
			checkError(t, err, test.wantErr)
			if added.Harness != test.want {
				t.Errorf("added to %q, want %q", added.Harness, test.want)
			}
		})
	}
}

func TestFindAccount(t *testing.T) {
	m := newManager(t, "codex")
	for _, a := range [][2]string{{"claude", "My Work"}, {"claude", "both"}, {"codex", "both"}, {"codex", "removed"}} {
		must(t, errorOf(m.AddAccount(a[0], a[1])))
	}
	must(t, errorOf(m.RemoveAccount("", "removed", false)))
	for _, test := range []struct {
		harness, name  string
		includeRemoved bool
		want, wantErr  string
	}{
		{name: "MY work", want: "claude my-work"},
		{name: "default", want: "codex default"}, // the only installed harness
		{harness: "claude", name: "default", want: "claude default"},
		{name: "both", wantErr: "both have"},
		{harness: "codex", name: "both", want: "codex both"},
		{harness: "codex", name: "my-work", wantErr: "no account"},
		{name: "removed", wantErr: "no account"},
		{name: "removed", includeRemoved: true, want: "codex removed"},
	} {
		t.Run(test.harness+","+test.name, func(t *testing.T) {
			a, err := m.findAccount(test.harness, test.name, test.includeRemoved)
			checkError(t, err, test.wantErr)
			if got := strings.TrimSpace(a.Harness + " " + a.ID); got != test.want {
				t.Errorf("found %q, want %q", got, test.want)
			}
		})
	}
}

func TestRemoveAccountKeepsTheFolderUnlessPurged(t *testing.T) {
	for _, test := range []struct {
		name        string
		purge, kept bool
		wantErr     string
	}{
		{name: "work", kept: true},
		{name: "work", purge: true},
		{name: "Default", purge: true, kept: true, wantErr: "cannot be removed"},
	} {
		m := newManager(t, "codex")
		must(t, errorOf(m.AddAccount("codex", "work")))
		checkError(t, errorOf(m.RemoveAccount("", test.name, test.purge)), test.wantErr)
		if atomicfile.Exists(m.service.Accounts().Home("codex", "work")) != test.kept {
			t.Errorf("%+v: the folder is in the wrong state", test)
		}
	}
}

func TestWhatARunUsesCannotBeRemoved(t *testing.T) {
	removeAccount := func(harnessType, name string) func(Manager) error {
		return func(m Manager) error {
			must(t, errorOf(m.AddAccount(harnessType, name)))
			return errorOf(m.RemoveAccount(harnessType, name, false))
		}
	}
	for name, test := range map[string]struct {
		remove  func(Manager) error
		wantErr string
	}{
		"its backend":                      {func(m Manager) error { return m.RemoveBackend("opus") }, "is in use"},
		"another backend":                  {func(m Manager) error { return m.RemoveBackend("codex") }, ""},
		"its account":                      {removeAccount("claude", "work"), "is in use"},
		"another account":                  {removeAccount("claude", "other"), ""},
		"the same name on another harness": {removeAccount("codex", "work"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			m := newManager(t)
			st, err := m.service.Store()
			must(t, err)
			r := &store.Run{Status: store.Queued, Backend: "opus", Harness: "claude"}
			r.ID, r.Task, r.Account = "a-run", "a-run", "work"
			must(t, st.Insert(r, "a prompt"))
			lock, err := run.Acquire(m.service.Home, r.First()) // as its supervisor does
			must(t, err)
			defer lock.Release()
			checkError(t, test.remove(m), test.wantErr)
		})
	}
}
