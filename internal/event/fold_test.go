package event

import (
	"reflect"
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
