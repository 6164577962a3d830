package chat

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/store"
)

func TestNormalizerKeepsTheIDOfAToolCallThatBecomesAnEdit(t *testing.T) {
	for name, test := range map[string]struct {
		requested bool
		want      string
	}{
		"without a request": {false, "begin tool_call run/1, ok edit run/1"},
		"with a request":    {true, "begin tool_call run/1, begin edit run/2, ok tool_call run/1, ok edit run/2"},
	} {
		var shown []string
		n := &normalizer{attempt: "run", show: func(e event.Event) {
			state := string(e.Outcome)
			if e.Partial {
				state = "begin"
			}
			shown = append(shown, state+" "+string(e.Kind)+" "+e.ID)
		}}
		r := &store.Run{ID: "run"}
		n.add(r, event.Event{Kind: event.ToolCall, Partial: true, ID: "x", Tool: "write"})
		if test.requested {
			n.callOf(r, event.Request{Kind: event.EditFile, Text: "/file"})
		}
		n.add(r, event.Event{Kind: event.Edit, ID: "x", Path: "/file", Outcome: event.OK})
		n.close()
		if got := strings.Join(shown, ", "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestNormalizerShowsPartialEventsThenOneWholeEvent(t *testing.T) {
	kinds := []event.Kind{event.Message, event.Reasoning, event.Command, event.Edit, event.ToolCall}
	rapid.Check(t, func(t *rapid.T) {
		open, ended := map[string]string{}, map[string]bool{}
		var wholes []event.Event
		s := &normalizer{attempt: "run", show: func(e event.Event) {
			streamed, begun := open[e.ID]
			switch {
			case ended[e.ID] || !begun && !e.Partial:
				t.Fatalf("out of order: %+v", e)
			case e.Partial:
				open[e.ID] += e.Text
				return
			case (e.Kind == event.Message || e.Kind == event.Reasoning) && strings.TrimSpace(streamed) != strings.TrimSpace(e.Text):
				t.Fatalf("%q was streamed of %q", streamed, e.Text)
			}
			delete(open, e.ID)
			ended[e.ID], wholes = true, append(wholes, e)
		}}
		for range rapid.IntRange(0, 30).Draw(t, "events") {
			e := event.Event{Kind: rapid.SampledFrom(kinds).Draw(t, "kind"), Partial: rapid.Bool().Draw(t, "partial"),
				ID: rapid.StringMatching("[xy]?").Draw(t, "id"), Text: rapid.StringMatching("[ab ]{1,3}").Draw(t, "text"), Path: "/file"}
			s.add(&store.Run{ID: "run"}, e)
			if !e.Partial && strings.TrimSpace(e.Text) != "" && (len(wholes) == 0 || wholes[len(wholes)-1].Text != e.Text) {
				t.Fatalf("%+v was lost", e)
			}
		}
		s.close()
		if len(open) > 0 {
			t.Fatalf("never ended: %v", open)
		}
	})
}

func TestParseSwitch(t *testing.T) {
	type parsed struct {
		backend string
		mode    checkpoint.Mode
		note    string
	}
	for message, want := range map[string]parsed{
		"@switch big":                          {"big", checkpoint.Continue, ""},
		" /SWITCH\tbig Review\r\n":             {"big", checkpoint.Review, ""},
		"@switch big, execute_plan: step\ntwo": {"big", checkpoint.ExecutePlan, "step\ntwo"},
		"@switch big reviewers want tests":     {"big", "", "reviewers want tests"},
	} {
		backend, h, err := parseSwitch(message)
		if got := (parsed{backend, h.Mode, h.Note}); got != want || err != nil || !IsSwitch(message) {
			t.Errorf("%q: got %+v, %v", message, got, err)
		}
	}
	for _, message := range []string{"@switches are hard", "please @switch big", "switch big", ""} {
		if IsSwitch(message) {
			t.Errorf("%q is taken for a switch", message)
		}
	}
}
