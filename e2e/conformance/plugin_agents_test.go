package conformance

import (
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/event"
)

// Each of these agents fills its context in the middle of a turn, and then omits the
// reminder from its reply.
func TestPlugins(t *testing.T) {
	for harnessType, c := range map[string]struct {
		prepare  func(*harnessTest)
		reminded []int // occurrences of the reminder in each request; a fifth request is the one that asks again
	}{
		"pi":  {func(*harnessTest) {}, []int{0, 0, 1, 1, 2}},
		"omp": {func(*harnessTest) {}, []int{0, 0, 1, 1, 1}},
		"opencode": {func(x *harnessTest) {
			x.Env["OPENCODE_CONFIG_CONTENT"] = `{"provider": {"scripted": {"models": {"b": {"limit": {"context": 128000, "output": 4000}}}}}}`
		}, []int{0, 0, 1, 1}},
	} {
		t.Run(harnessType, func(t *testing.T) {
			x := withPlugin(t, harnessType, c.prepare)
			s := x.inOrder(
				model.Reply{Say: longText("a", 12000), Shell: "echo one"},
				model.Reply{Say: longText("b", 12000), Shell: "echo two", Usage: model.Usage{Input: 125_000, Output: 10}},
				model.Reply{Shell: "echo three"},
				model.Reply{Say: "Done."},
				model.Reply{Say: reminder},
			)
			turn, w := x.turn("the long job", access.Workspace), new(rig.Watcher)
			turn.MCP = nil
			if _, err := x.drive(t.Context(), t, turn, w); err != nil {
				t.Fatal(err)
			}
			s.expect(t, ticketWords, []int{1, 1, 0, 0, 0}[:len(c.reminded)]...)
			s.expect(t, reminder, c.reminded...)
			if errs := w.Events(event.Error); len(errs) > 0 {
				t.Errorf("errors: %+v", errs)
			}
		})
	}
}

func TestPluginWithoutHandoff(t *testing.T) {
	x := withPlugin(t, "pi", func(*harnessTest) {})
	file := x.h.Folders(x.Getenv).Files[0]
	x.Write(file.Path, file.Text(x.home("gone")))
	s, w := x.inOrder(model.Reply{Say: "Done."}), new(rig.Watcher)
	if answer, err := x.drive(t.Context(), t, x.turn("the job", access.Workspace), w); answer != "Done." || err != nil || len(w.Events(event.Error)) > 0 {
		t.Errorf("got %q, %v, %+v", answer, err, w.Events(event.Error))
	}
	s.expect(t, ticketWords, 0)
}
