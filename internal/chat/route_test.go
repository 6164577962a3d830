package chat

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/handover"
	"handoff/internal/harness"
	"handoff/internal/store"
	"handoff/internal/task"
)

// findFake knows "big", which is the default and has /compact, and "small".
func findFake(name string) (backend.Backend, error) {
	switch cmp.Or(strings.ToLower(name), "big") {
	case "big":
		return backend.Plain(&harness.Harness{Type: "big", SlashCommands: []harness.SlashCommand{{Name: "compact", Maintenance: true}, {Name: "init"}}}), nil
	case "small":
		return backend.Plain(&harness.Harness{Type: "small"}), nil
	}
	return backend.Backend{}, errors.New("unknown backend")
}

func TestRoute(t *testing.T) {
	empty := routeState{}
	onBig := routeState{current: "big", hasHistory: true}
	smallSelected := routeState{current: "big", selected: "small", hasHistory: true}
	onHost := routeState{current: "far", hasHistory: true, onHost: true}
	outside := routeState{selected: "big", hasHistory: true}
	for _, c := range []struct {
		state   routeState
		message string
		want    Route
		refusal string
	}{
		{empty, "hi", Route{NewTask, "big", false, "hi", "", ""}, ""},
		{routeState{selected: "small"}, "hi", Route{NewTask, "small", false, "hi", "", ""}, ""},
		{empty, "@small hi", Route{NewTask, "small", true, "hi", "", ""}, ""},
		{empty, "@switch small review it", Route{NewTask, "small", true, "review it", checkpoint.Review, ""}, ""},
		{empty, "@switch small", Route{}, "nothing to switch yet"},
		{onBig, " hi\n", Route{FollowUp, "big", false, " hi\n", "", ""}, ""},
		{routeState{current: "big", selected: "BIG", hasHistory: true}, "hi", Route{FollowUp, "big", false, "hi", "", ""}, ""},
		{onBig, "@file.go is wrong", Route{FollowUp, "big", false, "@file.go is wrong", "", ""}, ""},
		{onBig, "@ hi", Route{FollowUp, "big", false, "@ hi", "", ""}, ""},
		{onBig, "ask @small", Route{FollowUp, "big", false, "ask @small", "", ""}, ""},
		{onBig, "/compact", Route{FollowUp, "big", false, "/compact", "", ""}, ""},
		{routeState{current: "small", hasHistory: true}, " /Compact ", Route{}, "cannot be told to compact"},
		{onBig, "@Small: is it right?", Route{SideTask, "small", true, "is it right?", "", ""}, ""},
		{onBig, "@big hi", Route{SideTask, "big", true, "hi", "", ""}, ""},
		{onBig, "@small", Route{}, "nothing to do"},
		{onBig, "@switch small", Route{Switch, "small", true, "", checkpoint.Continue, ""}, ""},
		{onBig, "/switch big review the tabs", Route{Switch, "big", true, "", checkpoint.Review, "the tabs"}, ""},
		{onBig, "@switch", Route{}, "names no backend"},
		{onBig, "@switch ,", Route{}, "names no backend"},
		{onBig, "@switch nobody", Route{}, "unknown backend"},
		{smallSelected, "hi", Route{Switch, "small", false, "hi", "", ""}, ""},
		{smallSelected, "@big hi", Route{SideTask, "big", true, "hi", "", ""}, ""},
		{routeState{selected: "nobody"}, "hi", Route{}, "unknown backend"},
		{onHost, "/compact", Route{FollowUp, "far", false, "/compact", "", ""}, ""},
		{onHost, "@file.go is wrong", Route{FollowUp, "far", false, "@file.go is wrong", "", ""}, ""},
		{onHost, "@switch farther", Route{Switch, "farther", true, "", checkpoint.Continue, ""}, ""},
		{outside, "hi", Route{Switch, "big", false, "hi", "", ""}, ""},
		{outside, "@small hi", Route{SideTask, "small", true, "hi", "", ""}, ""},
	} {
		got, err := route(c.message, c.state, findFake)
		if got != c.want || (err != nil) != (c.refusal != "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%q in %+v: got %+v, %v; want %+v, %q", c.message, c.state, got, err, c.want, c.refusal)
		}
	}
}

func TestRequest(t *testing.T) {
	chosen := store.Options{Model: "m", Access: access.Full}
	onlyAccess := store.Options{Access: access.Full}
	onBig := destination{task: store.Task{{ID: "a", Task: "a"}, {ID: "b", Task: "a", Backend: "big", Cwd: "/work"}}}
	for _, c := range []struct {
		to      destination
		message string
		want    task.Request
	}{
		{onBig, "hi", task.Request{Prompt: "hi", Backend: "big", Options: chosen}},
		{onBig, "@big hi", task.Request{Prompt: "hi", Backend: "big", Options: chosen, Dir: "/work", Beside: "b", From: &handover.Options{Source: "b"}}},
		{onBig, "@small hi", task.Request{Prompt: "hi", Backend: "small", Options: onlyAccess, Dir: "/work", Beside: "b", From: &handover.Options{Source: "b"}}},
		{onBig, "@switch small go", task.Request{Backend: "small", Options: onlyAccess, From: &handover.Options{Source: "a", Note: "go"}}},
		{onBig, "@switch small review", task.Request{Backend: "small", From: &handover.Options{Source: "a", Mode: checkpoint.Review}}},
		{destination{session: "s"}, "@small hi", task.Request{Prompt: "hi", Backend: "small", Options: onlyAccess, From: &handover.Options{Source: "s"}}},
		{destination{}, "@switch small review it", task.Request{Prompt: "review it", Backend: "small", Options: store.Options{Access: access.ReadOnly}}},
	} {
		r, err := route(c.message, c.to.state("", ""), findFake)
		if got := c.to.request(r, task.Request{Options: chosen}); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q: got %+v, %v; want %+v", c.message, got, err, c.want)
		}
	}
}

func TestSuggestions(t *testing.T) {
	big, _ := findFake("big")
	for hasHistory, want := range map[bool][]string{false: {"/init", "@big"}, true: {"/switch", "/compact", "/init", "@big"}} {
		var got []string
		for _, s := range Suggest(big, []backend.Backend{big}, hasHistory) {
			got = append(got, s.Word)
		}
		if !slices.Equal(got, want) {
			t.Errorf("history %v: got %q, want %q", hasHistory, got, want)
		}
	}
}

func TestSideTurnsFollowTheTurnTheyWereAskedAfter(t *testing.T) {
	one := event.Tokens{Output: 1}
	own := groupTurns(store.Task{{ID: "a", Usage: one}, {ID: "retry", Lead: "a", Usage: one}, {ID: "b"}})
	var side []*Turn
	for _, r := range []*store.Run{{ID: "last", Beside: "b"}, {ID: "middle", Beside: "retry", Usage: one}, {ID: "early"}} {
		side = append(side, groupTurns(store.Task{r})...)
	}
	var got []string
	for _, turn := range mergeTurns(own, side) {
		got = append(got, fmt.Sprintf("%s %v %d", turn.ID, turn.Side, turn.Before.Output))
	}
	if want := []string{"early true 0", "a false 0", "middle true 2", "b false 3", "last true 3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
