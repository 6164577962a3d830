package event

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
)

func TestFold(t *testing.T) {
	got := Fold([]Event{
		{Kind: Message, Partial: true, Text: "Let me "},
		{Kind: Message, Text: "Let me look."},
		{Kind: ToolCall, Partial: true, ID: "1"},
		{Kind: Permission, Partial: true, ID: "1"},
		{Kind: Command, Partial: true, ID: "2", Text: "sleep 9"},
		{Kind: Permission, ID: "1", Outcome: OK},
		{Kind: Edit, ID: "1", Path: "a"},
		{Kind: Edit, ID: "1", Path: "b"},
		{Kind: Message, Partial: true, Text: "It "},
		{Kind: Message, Subagent: true, Text: "Found it."},
		{Kind: Message, Partial: true, Text: "is "},
	})
	want := []Event{
		{Kind: Message, Text: "Let me look."},
		{Kind: Edit, ID: "1", Path: "a"},
		{Kind: Permission, ID: "1", Outcome: OK},
		{Kind: Command, Partial: true, ID: "2", Text: "sleep 9"},
		{Kind: Edit, ID: "1", Path: "b"},
		{Kind: Message, Partial: true, Text: "It is "},
		{Kind: Message, Subagent: true, Text: "Found it."},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestFoldingInChunksEqualsFoldingAtOnce(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		events := randomEvents(random)
		var folder Folder
		var chunk []Change
		entries := map[int64]Event{}
		for i, e := range events {
			chunk = append(chunk, folder.Add(int64(i), e))
			if i < len(events)-1 && random.Uint64N(1+seed%8) > 0 {
				continue
			}
			for _, c := range Merge(chunk) {
				if c.Append {
					entry := entries[c.Place]
					entry.Text += c.Text
					c.Event = entry
				}
				entries[c.Place] = c.Event
			}
			chunk = nil

			var got []Event
			for _, place := range slices.Sorted(maps.Keys(entries)) {
				got = append(got, entries[place])
			}
			if want := Fold(events[:i+1]); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, after %d events:\ngot  %+v\nwant %+v", seed, i+1, got, want)
			}
		}
	}
}

func randomEvents(random *rand.Rand) []Event {
	kinds := []Kind{Message, Reasoning, Command, Edit, ToolCall, Permission, Plan}
	ids := []string{"", "x", "y"}
	events := make([]Event, random.IntN(40))
	for i := range events {
		events[i] = Event{
			Kind: kinds[random.IntN(len(kinds))], ID: ids[random.IntN(len(ids))], Text: strconv.Itoa(i) + " ",
			Partial: random.IntN(3) > 0, Subagent: random.IntN(5) == 0,
		}
	}
	return events
}
