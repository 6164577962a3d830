package harnesstest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// maxBookmarks is about how many of a transcript's bookmarks are tried.
const maxBookmarks = 25

// A recorder is a harness.Sink that keeps what it is given.
type recorder struct {
	events    []event.Event
	bookmarks []harness.Bookmark
	before    []int // for each bookmark, how many events
}

func (r *recorder) Emit(e event.Event) { r.events = append(r.events, e) }

func (r *recorder) Mark(b harness.Bookmark) {
	r.bookmarks, r.before = append(r.bookmarks, b), append(r.before, len(r.events))
}

// checkScan checks that a scan of a transcript finds what reading it did, and that a scan from
// a bookmark gives the rest of that.
func checkScan(t testing.TB, scanner harness.TranscriptScanner, read Transcript) {
	t.Helper()
	stored, whole := harness.Transcript{Path: read.Path, ID: read.ID}, new(recorder)
	found, err := scanner.Scan(t.Context(), stored, harness.Bookmark{}, whole)
	if err != nil {
		t.Fatal(err)
	}
	if !found.Hidden {
		checkEqual(t, "the scanned session", []string{found.ID, found.Dir}, []string{read.ID, read.Dir})
		if !found.Unnamed {
			checkEqual(t, "the scanned title", found.Title, read.Title)
		}
		checkEqual(t, "the scanned events", ownWork(whole.events), ownWork(read.Events))
	}
	for i := 0; i < len(whole.bookmarks); i += 1 + len(whole.bookmarks)/maxBookmarks {
		from, rest := whole.bookmarks[i], new(recorder)
		state, err := jsonl.Encode(from.State)
		if err != nil {
			t.Fatal(err)
		}
		from.State = jsonl.Raw(state)
		again, err := scanner.Scan(t.Context(), stored, from, rest)
		if errors.Is(err, harness.ErrRescan) {
			continue
		}
		what := fmt.Sprintf("the scan from %d (%v)", from.Offset, err)
		checkEqual(t, what, again, found)
		checkEqual(t, what, describeScanned(rest.events), describeScanned(whole.events[whole.before[i]:]))
	}
}

// ownWork describes what the person and the main agent said and did. It leaves out the order and
// the outcomes, which differ in a scan for a command in the background.
func ownWork(events []event.Event) (lines []string) {
	for _, e := range events {
		if e.Kind != event.Usage && !e.Subagent {
			lines = append(lines, fmt.Sprintln(e.Kind, e.Text, e.Path))
		}
	}
	slices.Sort(lines)
	return lines
}

// describeScanned leaves out to-do lists and other tools' calls, which may differ after a bookmark.
func describeScanned(events []event.Event) []string {
	events = slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool {
		return e.Kind == event.ToolCall && e.Outcome != event.Failed || e.Kind == event.Plan && e.Text == ""
	})
	lines := Outline(events)
	for i, e := range events {
		lines[i] += fmt.Sprint(" ", e.Time.UnixMilli(), e.Subagent, e.Usage, e.Basis)
	}
	return lines
}
