package task

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
)

const testConfig = `backends:
  a: {type: scripted, model: small, pro_model: large, fallback: [c, gone, b]}
  b: {type: scripted, model: other}
  c: {type: scripted, access: read-only}
  gone: {type: claude, command: [/no/such/program]}
`

// newPending returns a request for a new task, made by a caller with an access
// level, or by a person for "". It starts no process.
func newPending(t *testing.T, caller access.Level, req Request) (*pendingRun, *[]string) {
	t.Helper()
	t.Setenv("HANDOFF_RUN", string(caller))
	t.Setenv("HANDOFF_ACCESS", string(caller))
	t.Setenv("HANDOFF_DEPTH", "1")
	warnings := new([]string)
	s := service.New(home.Dir(t.TempDir()), func(warning string) { *warnings = append(*warnings, warning) })
	if err := os.WriteFile(s.Home.Config(), []byte(testConfig), 0o600); err != nil {
		t.Fatal(err)
	}
	b, err := backend.Find(s, req.Backend)
	if err != nil {
		t.Fatal(err)
	}
	req.Prompt, req.Dir = "Do it", t.TempDir()
	return &pendingRun{Request: req, service: s, backend: b, run: new(store.Run)}, warnings
}

func TestAccess(t *testing.T) {
	for name, c := range map[string]struct {
		backend                  string
		caller, max, kept, asked access.Level
		want                     access.Level // "" for a refusal
		warns                    bool
	}{
		"the default":                 {want: access.Workspace},
		"the backend's":               {backend: "c", want: access.ReadOnly},
		"the task's over a backend's": {backend: "c", kept: access.Ask, want: access.Ask},
		"the request's over both":     {backend: "c", kept: access.Ask, asked: access.Full, want: access.Full},
		"a default is lowered":        {caller: access.ReadOnly, want: access.ReadOnly, warns: true},
		"so is the task's":            {max: access.Workspace, kept: access.Full, want: access.Workspace, warns: true},
		"the lower limit counts":      {caller: access.Ask, max: access.Workspace, want: access.Ask, warns: true},
		"more than the caller's":      {caller: access.Workspace, asked: access.Full},
		"less than the caller's":      {caller: access.Workspace, asked: access.ReadOnly, want: access.ReadOnly},
	} {
		t.Run(name, func(t *testing.T) {
			p, warnings := newPending(t, c.caller, Request{Backend: c.backend, MaxAccess: c.max, Options: store.Options{Access: c.asked}})
			p.run.Access = c.kept
			*warnings = nil
			err := p.validate()
			if c.want == "" && !refusal.Is(err) || c.want != "" && (err != nil || p.run.Access != c.want) || len(*warnings) > 0 != c.warns {
				t.Errorf("access %s, error %v, warnings %q", p.run.Access, err, *warnings)
			}
		})
	}
}

func TestModel(t *testing.T) {
	type options = store.Options
	for _, c := range []struct {
		kept, asked options
		want        string
	}{
		{options{}, options{}, "small"},
		{options{}, options{Pro: true}, "large"},
		{options{Model: "kept"}, options{}, "kept"},
		{options{Model: "kept"}, options{Pro: true}, "large"},
		{options{Model: "large", Pro: true}, options{Model: "named"}, "named"},
	} {
		p, _ := newPending(t, "", Request{Options: c.asked})
		p.run.Options = c.kept
		p.mergeOptions()
		if p.run.Model != c.want || p.run.Pro != (c.want == "large") {
			t.Errorf("kept %+v and asked %+v gave %+v", c.kept, c.asked, p.run.Options)
		}
	}
}

func TestPolicy(t *testing.T) {
	type spent = map[string]time.Duration
	for name, c := range map[string]struct {
		caller access.Level
		policy store.Policy
		spent  spent
		want   string // the first backend and the order, or a part of the error
	}{
		"the backend's usable fallbacks": {want: "a of [a c b]"},
		"named fallbacks, once each":     {policy: store.Policy{Fallback: []string{"b", "a", "b"}}, want: "a of [a b]"},
		"no fallback":                    {policy: store.Policy{Fallback: []string{}}, spent: spent{"a": time.Hour}, want: "a of [a]"},
		"an unknown fallback":            {policy: store.Policy{Fallback: []string{"x"}}, want: `unknown backend "x"`},
		"spent backends are skipped":     {spent: spent{"a": time.Hour, "c": time.Hour}, want: "b of [a c b]"},
		"all spent":                      {spent: spent{"a": 3 * time.Hour, "b": time.Hour, "c": 2 * time.Hour}, want: "a of [a c b]"},
		"all spent, waiting":             {policy: store.Policy{WaitForReset: true}, spent: spent{"a": 3 * time.Hour, "b": time.Hour, "c": 2 * time.Hour}, want: "b of [a c b], later"},
		"attempts without a check":       {policy: store.Policy{Attempts: 2}, want: "act on a check"},
		"too many attempts":              {policy: store.Policy{Check: "true", Attempts: maxAttempts + 1}, want: "from 1 to 100"},
		"a check from a read-only agent": {caller: access.ReadOnly, policy: store.Policy{Check: "true"}, want: "runs a command unasked"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := newPending(t, c.caller, Request{Policy: c.policy})
			st, err := p.service.Store()
			if err != nil {
				t.Fatal(err)
			}
			defer st.Close()
			for name, d := range c.spent {
				err = errors.Join(err, st.SetReset(name, time.Now().Add(d)))
			}
			if err := errors.Join(err, p.validate()); err != nil {
				t.Fatal(err)
			}
			job, err := p.newJob()
			if err != nil {
				if !refusal.Is(err) || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want %s", err, c.want)
				}
				return
			}
			got := fmt.Sprintf("%s of %v", p.backend.Name, job.Retry.Backends)
			if !job.Retry.NotBefore.IsZero() {
				got += ", later"
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
