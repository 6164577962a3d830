package conformance

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/text"
)

// A harnessSetup is what the suite needs to know about a harness, in addition to its
// declaration.
type harnessSetup struct {
	// model is a model other than the default, written as in a backend's config. The model
	// server sees the part after the last slash.
	model string
	// allowAll changes the user's own settings to allow everything without asking. It is
	// nil if they already do.
	allowAll func()
	// onboard answers the first-start questions of the harness's own interface. If it is
	// nil, this suite does not test that interface; the harness's own tests do.
	onboard func()
	// question is a tool call that asks the user "Which?". It is nil if the harness has no
	// such tool.
	question *model.Reply
	// backendEnv lists the variables that a backend must set itself to reach the model.
	backendEnv []string
	// hidesErrors marks a harness that does not say why its model failed.
	hidesErrors bool
	// startsElsewhere marks a harness whose commands do not start in the run's folder.
	startsElsewhere bool
}

// setups maps a harness type to a function that installs the harness on a rig and
// points it at the model. No run may change the files that this function writes in the
// home.
var setups = map[string]func(*testing.T, *rig.Rig) harnessSetup{}

// askUser returns a question for harnesses whose question tool is modelled on Claude
// Code's.
func askUser(tool string) *model.Reply {
	type object = map[string]any
	options := []object{{"label": "This", "description": "The one."}, {"label": "That", "description": "The other."}}
	return &model.Reply{Tool: tool, Input: object{"questions": []object{{"question": "Which?", "header": "Choice", "options": options, "multiSelect": false}}}}
}

// A harnessTest is one harness under test, with its rig.
type harnessTest struct {
	harnessSetup
	*rig.Rig
	h        *harness.Harness
	session  string
	spent    event.Tokens
	settings map[string]string // by path
}

func TestHarnesses(t *testing.T) {
	for _, h := range all.Harnesses() {
		if h.Untested || h.Internal || h.Driver == nil {
			continue
		}
		t.Run(h.Type, func(t *testing.T) {
			t.Parallel()
			if setups[h.Type] == nil {
				t.Fatal("it is not marked untested, and no file here sets it up")
			}
			x := &harnessTest{h: h, Rig: rig.New(t, nil).Handoff()}
			x.harnessSetup = setups[h.Type](t, x.Rig)
			x.recordSettings(t)
			t.Run("work", x.firstTurn)
			if x.session == "" {
				t.Fatal("there is no session to go on with")
			}
			if h.Transcripts != nil {
				t.Run("transcript", x.transcript)
			}
			t.Run("ask and cancel", x.askAndCancel)
			t.Run("unknown session", x.unknownSession)
			t.Run("switch", x.switchInAndOut)
			x.checkSettings(t)
			if x.allowAll != nil {
				x.allowAll()
			}
			t.Run("read-only and model error", x.readOnlyAndError)
			if h.Opener != nil && x.onboard != nil {
				t.Run("open", x.open)
			}
		})
	}
}

func (x *harnessTest) recordSettings(t *testing.T) {
	x.settings = map[string]string{}
	err := filepath.WalkDir(x.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && slices.Contains([]string{".json", ".toml", ".yml", ".yaml"}, filepath.Ext(path)) {
			x.settings[path] = x.Read(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (x *harnessTest) checkSettings(t *testing.T) {
	for path, before := range x.settings {
		if now := x.Read(path); now != before {
			t.Errorf("a run changed %s from\n%s\nto\n%s", path, before, now)
		}
	}
}

func (x *harnessTest) home(names ...string) string {
	return filepath.Join(x.Home, filepath.Join(names...))
}

func (x *harnessTest) enforces(level access.Level) bool {
	_, ok := x.h.Access[level]
	return ok
}

// setScript scripts the replies to a prompt that contains name. Each step says a unique
// marker, and the next step is the first whose marker is not yet in the conversation.
// This works even if a refusal makes the driver send another prompt.
func (x *harnessTest) setScript(name string, steps ...model.Reply) {
	x.Model.SetScript(func(r model.Request) model.Reply {
		if len(r.Tools) == 0 || !strings.Contains(r.Text, name) {
			return model.Reply{}
		}
		for i, step := range steps {
			step.Say = stepMarker(name, i)
			if !strings.Contains(r.Text, step.Say) {
				return step
			}
		}
		return model.Reply{}
	})
}

func stepMarker(name string, step int) string { return fmt.Sprintf("Step %c of %s.", 'A'+step, name) }

// turn returns a turn in the test's session, with the probe as its MCP server.
func (x *harnessTest) turn(name string, level access.Level) harness.Turn {
	turn := x.Turn(x.h.Command[0], "Carry out "+name+".")
	turn.Session, turn.PriorUsage, turn.Access, turn.BackendEnv = x.session, x.spent, level, x.ownEnv()
	if !x.h.FixedModel {
		turn.Model = x.model
	}
	if x.h.MCP {
		self, _ := os.Executable()
		turn.MCP = []harness.MCPServer{{Name: "probe", Command: self, Args: []string{"probe"}, Trusted: true}}
	}
	return turn
}

func (x *harnessTest) ownEnv() map[string]string {
	own := map[string]string{}
	for _, name := range x.backendEnv {
		own[name] = x.Env[name]
	}
	return own
}

// drive runs a turn, and checks that it leaves no process behind.
func (x *harnessTest) drive(ctx context.Context, t *testing.T, turn harness.Turn, w *rig.Watcher) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, 2*rig.Timeout)
	defer cancel()
	t.Cleanup(func() {
		if t.Failed() {
			for _, line := range w.Record().Log {
				t.Log(text.Head(line, 900))
			}
		}
	})
	answer, err := x.h.Driver.Drive(ctx, turn, w)
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if strings.Contains(x.Read(path), turn.EnvMarker) {
			t.Errorf("it left a process behind: %q", x.Read(filepath.Join(path, "..", "cmdline")))
		}
	}
	return answer, err
}
