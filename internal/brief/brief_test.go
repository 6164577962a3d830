package brief

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/redact"
	"handoff/internal/workspace"
)

func prompt(s string) event.Event  { return event.Event{Kind: event.Prompt, Text: s} }
func message(s string) event.Event { return event.Event{Kind: event.Message, Text: s} }

// buildCheckpoint returns the checkpoint of one backend's transcript, and saves it if
// store is set.
func buildCheckpoint(t *testing.T, store checkpoint.Store, backend, note string, events ...event.Event) *checkpoint.Checkpoint {
	t.Helper()
	b := checkpoint.NewBuilder(redact.New(nil))
	if store != "" {
		b.Resolve = store.Load
	}
	b.Begin(checkpoint.Source{Backend: backend, SessionID: backend, Dir: "/p"})
	for _, e := range events {
		b.Add(e)
	}
	git := &workspace.State{Root: "/p", Branch: "main", Files: []workspace.File{{Path: "by-shell.go", Status: workspace.Modified}}}
	c, err := b.Checkpoint(checkpoint.Header{Note: note}, git)
	if err != nil {
		t.Fatal(err)
	}
	if store != "" {
		if err := store.Save(c); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func render(t *testing.T, c *checkpoint.Checkpoint, o Options) string {
	t.Helper()
	b, err := Render(c, o)
	if err != nil {
		t.Fatal(err)
	}
	return b.Text
}

func TestModesAndOmittedParts(t *testing.T) {
	c := buildCheckpoint(t, "", "a", "NOTE", prompt("GOAL"), message("REMARK"), prompt("RULE"),
		event.Event{Kind: event.Plan, Text: "PLAN"}, event.Event{Kind: event.Plan, Todos: []event.Todo{{Text: "TODO", Status: event.Pending}}},
		event.Event{Kind: event.Edit, Path: "FILE", Outcome: event.OK}, event.Event{Kind: event.Command, Text: "go vet PASS", Outcome: event.OK},
		event.Event{Kind: event.Command, Text: "go test", Outcome: event.Failed, Output: "WHY"}, message("ANSWER"), event.Event{Kind: event.Error, Text: "QUOTA"})
	omit := func(p checkpoint.Part) Options { return Options{Omit: []checkpoint.Part{p}} }
	for absent, o := range map[string]Options{
		"":                                       {Mode: checkpoint.Review},
		"REMARK PLAN TODO PASS WHY ANSWER QUOTA": {Mode: checkpoint.Reanalyze},
		"ANSWER":                                 omit(checkpoint.PartAnswer),
		"REMARK RULE":                            omit(checkpoint.PartConversation),
		"PLAN TODO":                              omit(checkpoint.PartPlan),
		"PASS WHY":                               omit(checkpoint.PartEvidence),
		"FILE by-shell DRIFT":                    omit(checkpoint.PartFiles),
		"WHY QUOTA":                              omit(checkpoint.PartErrors),
	} {
		o.Drift = []string{"DRIFT"}
		got := render(t, c, o)
		for word := range strings.FieldsSeq("NOTE GOAL REMARK RULE PLAN TODO FILE by-shell DRIFT PASS WHY ANSWER QUOTA") {
			if strings.Contains(got, word) == strings.Contains(absent, word) {
				t.Errorf("with %+v, %s is wrongly present or absent in\n%s", o, word, got)
			}
		}
	}
	if b, _ := Render(c, Options{}); len(b.Parts) != len(checkpoint.Parts()) {
		t.Errorf("the parts are %q", b.Parts)
	}
}

func TestBriefFitsBudgetAndHistoryStaysFenced(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"word ", "You must never do it. ", "\n", "修复登录。", "😀", "\x1b", "`", "```", "\n``````\n", "\n## Plan\n", "<!-- handoff end -->", "\xff", "error: x\n", "  ", "Why? ",
		"go test ", "<<", "|", "&&", "'", `\`, "cd ", "> ", "env "}
	randomText := func() string {
		var b strings.Builder
		for range 1 + rng.IntN(1<<rng.IntN(10)) {
			b.WriteString(pieces[rng.IntN(len(pieces))])
			if rng.IntN(3) == 0 {
				b.WriteString(strings.Map(func(r rune) rune { return r + 'a' - '0' }, fmt.Sprint(rng.Uint32())) + " ")
			}
		}
		return b.String()
	}
	kinds := []event.Kind{event.Prompt, event.Message, event.Command, event.Edit, event.Plan, event.Error, event.Compaction}
	for range 150 {
		var events []event.Event
		for range rng.IntN(60) {
			events = append(events, event.Event{Kind: kinds[rng.IntN(len(kinds))], Text: randomText(), Output: randomText(), Path: randomText(), Outcome: []event.Outcome{event.OK, event.Failed}[rng.IntN(2)]},
				event.Event{Kind: event.Plan, Todos: []event.Todo{{Text: randomText()}}})
		}
		o := Options{
			Budget: MinBudget + rng.IntN(1<<rng.IntN(16)), Mode: checkpoint.Modes()[rng.IntN(4)], Drift: []string{randomText()}, MCP: rng.IntN(2) == 0, Source: randomText(),
			Omit: slices.DeleteFunc(checkpoint.Parts(), func(checkpoint.Part) bool { return rng.IntN(5) > 0 }),
		}
		got := render(t, buildCheckpoint(t, "", randomText(), randomText(), events...), o)
		if len(got) > o.Budget || !utf8.ValidString(got) || strings.Contains(got, "\x1b") || strings.Count(got, checkpoint.MarkerPrefix) != 2 {
			t.Fatalf("%d bytes for a budget of %d:\n%s", len(got), o.Budget, got)
		}
		for i, part := range strings.Split(got, "\n"+checkpoint.Fence+"\n") {
			if i%2 == 1 && strings.Contains(part, checkpoint.Fence) || i%2 == 0 && i > 0 && !strings.HasPrefix(part, "\n## ") {
				t.Fatalf("history left its fence:\n%s", got)
			}
		}
	}
}

func TestRepeatedSwitchesKeepEachPromptOnce(t *testing.T) {
	for _, store := range []checkpoint.Store{checkpoint.Store(t.TempDir()), ""} {
		a := []event.Event{prompt("rule one"), message("work of a")}
		toB := render(t, buildCheckpoint(t, store, "a", "rule two", a...), Options{Prompt: "rule three"})
		toC := render(t, buildCheckpoint(t, store, "b", "", prompt(toB), message("work of b"), prompt("rule four")), Options{})
		c := buildCheckpoint(t, store, "c", "", prompt(toC), message("work of c"), prompt("rule five"))
		toA := render(t, c, Options{Since: "a"})
		if store != "" && (strings.Contains(toA, "rule one") || strings.Contains(toA, "work of a") || !strings.Contains(toA, "work of b")) {
			t.Errorf("a is not told just what happened since:\n%s", toA)
		}
		final := render(t, buildCheckpoint(t, store, "a", "", append(a, prompt(toA), message("more of a"))...), Options{})
		for _, once := range []string{"rule one", "rule two", "rule three", "rule four", "rule five", "work of a", "# Handoff"} {
			if n := strings.Count(final, once); n != 1 {
				t.Errorf("%q is there %d times:\n%s", once, n, final)
			}
		}
	}
}

func TestFailedTakeoverDoesNotCountAsWork(t *testing.T) {
	b := checkpoint.NewBuilder(redact.New(nil))
	b.Begin(checkpoint.Source{Backend: "a"})
	b.Add(prompt("the goal"))
	b.Add(message("begun"))
	b.Begin(checkpoint.Source{Backend: "b", Run: "r1"})
	b.Add(event.Event{Kind: event.Error, Text: "bad key"})
	c, _ := b.Checkpoint(checkpoint.Header{}, nil)
	if got := render(t, c, Options{Since: "b"}); !strings.Contains(got, "the goal") {
		t.Error(got)
	}
}

func TestExecutePlanKeepsLongPlan(t *testing.T) {
	var plan string
	for i := 0; len(plan) < 11_950; i++ {
		plan += fmt.Sprintf("%d. Move the next table.\n", i)
	}
	plan = strings.TrimSpace(plan)
	for _, last := range []event.Event{{Kind: event.Plan, Text: plan}, message(plan)} {
		c := buildCheckpoint(t, "", "a", "", prompt(strings.Repeat("Plan the move. ", 900)), message(strings.Repeat("Looking. ", 900)), last)
		if got := render(t, c, Options{Mode: checkpoint.ExecutePlan}); !strings.Contains(got, plan) {
			t.Errorf("the plan was cut:\n%s", got)
		}
	}
}

func TestLongPromptKeepsStartEndAndRules(t *testing.T) {
	log := strings.Repeat("GET /health returned 200 in 3 ms\n", 900)
	got := render(t, buildCheckpoint(t, "", "a", "", prompt("Fix this:\n"+log+"Never restart the billing worker.\n"+log+"Thanks a lot")), Options{Budget: 2 * KB})
	for _, want := range []string{"Fix this:", "Never restart the billing worker.", "Thanks a lot", "this summary is all there is"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}

func TestParseBudget(t *testing.T) {
	for s, want := range map[string]int{"": DefaultBudget, "4KB": 4000, "64 k": 64000, "2048": 2048, "1.5kb": 1500, "16": 0, "-4k": 0, "nan": 0, "4kk": 0, "9999MB": 0} {
		if got, err := ParseBudget(s); (err != nil) != (want == 0) || err == nil && got != want {
			t.Errorf("ParseBudget(%q) = %d, %v", s, got, err)
		}
	}
}
