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

// A subject is what the suite must know of a harness beyond its declaration.
type subject struct {
	// model is one that is not its default, as a backend names it. The model
	// server sees the part after the last slash.
	model string
	// allowAll makes the user's own settings allow everything unasked. It is nil
	// if they already do.
	allowAll func()
	// onboard answers the first-run questions of its own interface. If it is nil,
	// the interface is left to the harness's own tests.
	onboard func()
	// question is a call that asks the person "Which?", if it has a tool for that.
	question *model.Reply
	// own lists the variables that a backend must set itself to reach the model.
	own []string
	// hidesErrors marks a harness that does not say why its model failed.
	hidesErrors bool
	// startsElsewhere marks one whose commands do not start in the run's folder.
	startsElsewhere bool
}

// subjects has, by type, what installs a harness on a rig and points it at the
// model. No run may change the files that it writes in the home.
var subjects = map[string]func(*testing.T, *rig.Rig) subject{}

// askUser is the question of the harnesses that took their tool for it from Claude Code.
func askUser(tool string) *model.Reply {
	type object = map[string]any
	options := []object{{"label": "This", "description": "The one."}, {"label": "That", "description": "The other."}}
	return &model.Reply{Tool: tool, Input: object{"questions": []object{{"question": "Which?", "header": "Choice", "options": options, "multiSelect": false}}}}
}

// A trial is one harness on its rig.
type trial struct {
	subject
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
			if subjects[h.Type] == nil {
				t.Fatal("it is not marked untested, and no file here sets it up")
			}
			x := &trial{h: h, Rig: rig.New(t, nil).Handoff()}
			x.subject = subjects[h.Type](t, x.Rig)
			x.noteSettings(t)
			t.Run("work", x.work)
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

func (x *trial) noteSettings(t *testing.T) {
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

func (x *trial) checkSettings(t *testing.T) {
	for path, before := range x.settings {
		if now := x.Read(path); now != before {
			t.Errorf("a run changed %s from\n%s\nto\n%s", path, before, now)
		}
	}
}

func (x *trial) home(names ...string) string { return filepath.Join(x.Home, filepath.Join(names...)) }

func (x *trial) enforces(level access.Level) bool {
	_, ok := x.h.Access[level]
	return ok
}

// play scripts the answer to a prompt that holds name. Each step says its own
// mark, and the next is the first whose mark is not yet in the conversation. That
// holds even where a refusal makes the driver prompt again.
func (x *trial) play(name string, steps ...model.Reply) {
	x.Model.Play(func(r model.Request) model.Reply {
		if len(r.Tools) == 0 || !strings.Contains(r.Text, name) {
			return model.Reply{}
		}
		for i, step := range steps {
			step.Say = mark(name, i)
			if !strings.Contains(r.Text, step.Say) {
				return step
			}
		}
		return model.Reply{}
	})
}

func mark(name string, step int) string { return fmt.Sprintf("Step %c of %s.", 'A'+step, name) }

// turn returns a turn in the trial's session, with the probe as its MCP server.
func (x *trial) turn(name string, level access.Level) harness.Turn {
	turn := x.Turn(x.h.Command[0], "Carry out "+name+".")
	turn.Session, turn.Spent, turn.Access, turn.Own = x.session, x.spent, level, x.ownEnv()
	if !x.h.FixedModel {
		turn.Model = x.model
	}
	if x.h.MCP {
		self, _ := os.Executable()
		turn.MCP = []harness.MCPServer{{Name: "probe", Command: self, Args: []string{"probe"}, Trusted: true}}
	}
	return turn
}

func (x *trial) ownEnv() map[string]string {
	own := map[string]string{}
	for _, name := range x.own {
		own[name] = x.Env[name]
	}
	return own
}

// drive runs a turn, and checks that it leaves no process behind.
func (x *trial) drive(ctx context.Context, t *testing.T, turn harness.Turn, w *rig.Watcher) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, 2*rig.Patience)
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
		if strings.Contains(x.Read(path), turn.Mark) {
			t.Errorf("it left a process behind: %q", x.Read(filepath.Join(path, "..", "cmdline")))
		}
	}
	return answer, err
}
