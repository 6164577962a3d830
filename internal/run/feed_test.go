package run

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/store"
)

// A recorder writes a history as supervisors would.
type recorder struct {
	*testing.T
	Home  home.Dir
	Store History
}

func newRecorder(t *testing.T) recorder {
	dir := home.Dir(t.TempDir())
	return recorder{t, dir, sync.OnceValues(func() (*store.Store, error) { return store.Open(dir) })}
}

func (r recorder) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r recorder) begin(one store.Run) {
	st, err := r.Store()
	r.must(err)
	lock, err := Acquire(r.Home, one.ID)
	r.must(err)
	r.Cleanup(lock.Release)
	one.StartedAt, one.Status = time.Now(), store.Running
	r.must(st.Insert(&one, ""))
}

func (r recorder) write(id, data string) {
	f, err := os.OpenFile(r.Home.Events(id), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	r.must(err)
	defer f.Close()
	_, err = f.WriteString(data)
	r.must(err)
}

func message(text string, partial bool) string {
	line, _ := jsonl.Encode(event.Event{Kind: event.Message, Text: text, Partial: partial})
	return string(line)
}

func texts(p Page) (all []string) {
	for _, excerpt := range p.Excerpts {
		for _, e := range excerpt.Events {
			all = append(all, e.Text)
		}
	}
	return all
}

func TestPagesHoldEachEventOnce(t *testing.T) {
	r := newRecorder(t)
	var want []string
	for i, count := range []int{pageEvents, 0, 1, 3*pageEvents + 7} {
		id := "r" + strconv.Itoa(i)
		r.begin(store.Run{ID: id, Task: "r0"})
		r.write(id, "")
		for range count {
			text := strconv.Itoa(len(want)) + strings.Repeat("x", len(want)%5*9000)
			r.write(id, message("preview", true)+message(text, false))
			want = append(want, text)
		}
	}
	feed, err := NewFeed(r.Store, "r2")
	r.must(err)
	u, err := feed.Next(t.Context())
	r.must(err)
	got := texts(u.Page)
	for page := u.Page; page.Earlier != nil; got = append(texts(page), got...) {
		page, err = PageBefore(t.Context(), r.Store, *page.Earlier)
		r.must(err)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pages hold %d events, want the %d written", len(got), len(want))
	}
}

func TestFeedSendsTheRunsOnlyWhenTheyChange(t *testing.T) {
	r := newRecorder(t)
	r.begin(store.Run{ID: "a", Task: "a"})
	feed, err := NewFeed(r.Store, "a")
	r.must(err)
	expect := func(runs int) {
		t.Helper()
		if u, err := feed.Next(t.Context()); err != nil || len(u.Runs) != runs {
			t.Errorf("the update has %d runs, want %d: %v", len(u.Runs), runs, err)
		}
	}
	expect(1)
	expect(0)
	r.begin(store.Run{ID: "b", Task: "a"})
	expect(2)
	expect(0)
}

func TestFeedFollowsARun(t *testing.T) {
	r := newRecorder(t)
	r.begin(store.Run{ID: "a", Task: "a"})
	feed, err := NewFeed(r.Store, "a")
	r.must(err)
	whole := message("one two", false)
	for _, step := range []struct {
		written, last string
		reset         bool
	}{
		{message("one ", true) + message("two", true) + whole[:9], "one two", true},
		{"", "", false},
		{whole[9:], "one two", false},
		{strings.Repeat(whole, updateBytes/len(whole)) + message("the end", false), "the end", true},
	} {
		r.write("a", step.written)
		u, err := feed.Next(t.Context())
		r.must(err)
		if all := append([]string{""}, texts(u.Page)...); all[len(all)-1] != step.last || u.Reset != step.reset {
			t.Errorf("after %.40q, the update ends in %q with reset %v", step.written, all[len(all)-1], u.Reset)
		}
	}

	r.begin(store.Run{ID: "child", Task: "child", Parent: "a"})
	r.begin(store.Run{ID: "other", Task: "other"})
	r.begin(store.Run{ID: "side", Task: "side", Beside: "a"})
	if u, err := feed.Next(t.Context()); err != nil || len(u.Delegated) != 2 || u.Delegated[0].ID != "child" || u.Delegated[1].ID != "side" {
		t.Errorf("delegated: %v, %v", u.Delegated, err)
	}
}

func TestFeedPutsAnEditInThePlaceOfItsToolCall(t *testing.T) {
	r := newRecorder(t)
	r.begin(store.Run{ID: "a", Task: "a"})
	expect := func(feed *Feed, want ...string) {
		t.Helper()
		u, err := feed.Next(t.Context())
		r.must(err)
		var got []string
		for _, c := range u.Excerpts[0].Events {
			got = append(got, fmt.Sprintf("%s %q at %d, append %v", c.Kind, c.Text, c.Place, c.Append))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
	const call = `{"kind":"tool_call","partial":true,"id":"1"}` + "\n"
	const edit = `{"kind":"edit","id":"1"}` + "\n"
	afterCall := strconv.Itoa(len(call))

	feed, err := NewFeed(r.Store, "a")
	r.must(err)
	r.write("a", call+message("one ", true))
	expect(feed, `tool_call "" at 0, append false`, `message "one " at `+afterCall+", append false")
	r.write("a", edit+message("two", true))
	expect(feed, `edit "" at 0, append false`, `message "two" at `+afterCall+", append true")

	reconnected, err := NewFeed(r.Store, "a")
	r.must(err)
	expect(reconnected, `edit "" at 0, append false`, `message "one two" at `+afterCall+", append false")
}

func TestAToolCallAndItsEditOnDifferentPagesAreShownOnce(t *testing.T) {
	r := newRecorder(t)
	r.begin(store.Run{ID: "a", Task: "a"})
	r.write("a", `{"kind":"tool_call","partial":true,"id":"1","text":"call"}`+"\n"+strings.Repeat(message("m", false), pageEvents))
	r.write("a", `{"kind":"edit","id":"1","text":"edit"}`+"\n")
	feed, err := NewFeed(r.Store, "a")
	r.must(err)
	u, err := feed.Next(t.Context())
	r.must(err)
	earlier, err := PageBefore(t.Context(), r.Store, *u.Earlier)
	r.must(err)
	if got := strings.Join(append(texts(earlier), texts(u.Page)...), ""); got != strings.Repeat("m", pageEvents)+"edit" {
		t.Errorf("the pages hold %q", got)
	}
	if before, after := earlier.Excerpts[0].Events[0].Place, u.Excerpts[0].Events[0].Place; before >= after {
		t.Errorf("the earlier page has place %d, and the later one %d", before, after)
	}
}
