package manage

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/plumbing/home"
	"handoff/internal/service"
)

// newManager returns a manager of an empty home. PATH holds only empty files for the
// installed programs, and no test runs them.
func newManager(t *testing.T, installed ...string) Manager {
	dir, bin, user := t.TempDir(), t.TempDir(), t.TempDir()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if name != "" && name != "TMPDIR" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", user)
	t.Setenv("PATH", bin)
	for _, name := range installed {
		must(t, os.WriteFile(filepath.Join(bin, name), nil, 0o700))
	}
	s := service.New(home.Dir(dir), func(string) {})
	st, err := s.Store()
	must(t, err)
	t.Cleanup(func() { st.Close() })
	return New(s)
}

// reload returns a manager that sees the changes made to the config.
func reload(m Manager) Manager { return New(m.service.Fresh(func(string) {})) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// checkError checks that err contains want, or is nil if want is empty.
func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestADispatchedAgentCannotChangeAnything(t *testing.T) {
	m := newManager(t, "claude")
	t.Setenv("HANDOFF_RUN", "a-run")
	for name, err := range map[string]error{
		"AddBackend":    m.AddBackend(NewBackend{Backend: config.Backend{Name: "new"}}),
		"RemoveBackend": m.RemoveBackend("opus"),
		"EditBackend":   m.EditBackend("opus", BackendSettings{}),
		"MakeDefault":   m.MakeDefault("opus"),
		"EditServer":    errorOf(m.EditServer("docs", []string{"serve"}, Selection{})),
		"UseModel":      m.UseModel("opus", "haiku"),
		"AddAccount":    errorOf(m.AddAccount("claude", "work")),
		"UseAccount":    errorOf(m.UseAccount("claude", "default")),
		"RemoveAccount": errorOf(m.RemoveAccount("claude", "work", true)),
		"LogIn":         m.LogIn(t.Context(), "claude", "default", false, harness.Streams{}),
		"LogOut":        m.LogOut(t.Context(), "claude", "default", harness.Streams{}),
		"AddServer":     errorOf(m.AddServer("docs", []string{"serve"}, Selection{})),
		"EnableServer":  errorOf(m.EnableServer("docs", false, Selection{})),
		"RemoveServer":  errorOf(m.RemoveServer("docs", Selection{Harness: "unknown"})),
	} {
		t.Run(name, func(t *testing.T) { checkError(t, err, "Leave it to the person") })
	}
}

func TestNoQueryStartsAfterTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var started atomic.Int32
	forEachParallel(ctx, make([]int, 10*maxParallelQueries), func(*int) {
		if started.Add(1) == maxParallelQueries {
			cancel()
		}
		<-ctx.Done()
	})
	if started.Load() != maxParallelQueries {
		t.Errorf("%d queries started, want %d", started.Load(), maxParallelQueries)
	}
}
