package handover

import (
	"os"
	"testing"
	"time"

	"handoff/internal/backend"
	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/proc"
	"handoff/internal/service"
	"handoff/internal/store"
)

func TestFindTarget(t *testing.T) {
	s := service.New(home.Dir(t.TempDir()), func(string) {})
	st, err := s.Store()
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	ran := func(backendName, session string) *store.Run {
		return &store.Run{Backend: backendName, SessionID: session, Status: store.Success, EndedAt: new(time.Now()), State: store.State{Began: time.Now()}}
	}
	original := ran("a", "original")
	original.ID = "parent"
	if err := st.Insert(original, ""); err != nil {
		t.Fatal(err)
	}
	failedTakeover, failedFork := ran("a", "1"), ran("a", "")
	failedTakeover.Takeover, failedFork.State.ForkOf = store.Failed, "parent"
	cancelledInQueue := &store.Run{Backend: "b", Status: store.Interrupted, EndedAt: new(time.Now()), State: store.State{Supervisor: proc.Identify(os.Getpid())}}

	for name, c := range map[string]struct {
		earlier  store.Task
		state    store.State
		session  string
		upToDate bool
	}{
		"a new task":                       {upToDate: true},
		"a follow-up":                      {earlier: store.Task{ran("a", "1")}, session: "1", upToDate: true},
		"the latest session":               {earlier: store.Task{ran("a", "1"), ran("a", "2")}, session: "2", upToDate: true},
		"a backend that is new to it":      {earlier: store.Task{ran("b", "1")}},
		"back to an earlier backend":       {earlier: store.Task{ran("a", "1"), ran("b", "2")}, session: "1"},
		"after a run without a session":    {earlier: store.Task{ran("a", "1"), ran("a", "")}, session: "1"},
		"after a run that never began":     {earlier: store.Task{ran("a", "1"), cancelledInQueue}, session: "1", upToDate: true},
		"after a brief that was not taken": {earlier: store.Task{failedTakeover}, session: "1"},
		"a fresh analysis":                 {earlier: store.Task{ran("a", "1")}, state: store.State{NewSession: true}},
		"a fork":                           {state: store.State{ForkOf: "parent"}, session: "original", upToDate: true},
		"a fork that had no session yet":   {earlier: store.Task{failedFork}, session: "original"},
	} {
		b := backend.Backend{Backend: config.Backend{Name: "a"}, Harness: new(harness.Harness)}
		target, err := FindTarget(s, c.earlier, &store.Run{Backend: "a", State: c.state}, b)
		if err != nil || target.Session != c.session || target.Fork != (c.session == "original") || target.UpToDate(c.earlier) != c.upToDate {
			t.Errorf("%s: session %q, fork %v, up to date %v, error %v", name, target.Session, target.Fork, target.UpToDate(c.earlier), err)
		}
	}
}
