package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/price"
	"handoff/internal/store"
)

// maxComparedAnswer bounds each answer in a comparison. Its task's result has all of it.
const maxComparedAnswer = 4000

// A Rival is one task in a comparison.
type Rival struct {
	ID      string            `json:"id"`
	Backend string            `json:"backend"`
	Status  store.Status      `json:"status"`
	Check   store.CheckResult `json:"check"`
	Review  store.Verdict     `json:"review"`
	Lines
	Seconds float64 `json:"seconds"`  // without the time in the queue
	Cost    float64 `json:"cost_usd"` // with that of its reviews
	// CostKnown is false if Cost leaves out a run whose price is unknown.
	CostKnown  bool   `json:"cost_known"`
	Answer     string `json:"answer"` // or why there is none
	ResultPath string `json:"result_path"`
	// Next is the command that takes its work, if that is still in a worktree.
	Next string `json:"next"`
}

// A Comparison sets tasks side by side.
type Comparison []Rival

// Compare describes each of the tasks.
func Compare(ctx context.Context, st *store.Store, tasks []store.Task) (Comparison, error) {
	var all Comparison
	for _, t := range tasks {
		rival, err := describeRival(ctx, st, t)
		if err != nil {
			return nil, err
		}
		all = append(all, rival)
	}
	return all, nil
}

func describeRival(ctx context.Context, st *store.Store, t store.Task) (Rival, error) {
	last := t.Outcome()
	rival := Rival{ID: t.ID(), Backend: last.Backend, Status: last.Status, Check: t.Check(), Review: t.Review(),
		CostKnown: true, Answer: last.Error, ResultPath: st.Home.Result(last.First())}
	if last.Status == store.Success {
		rival.Answer, _ = Answer(last) // the result file may have been deleted
	}
	if diff, err := OwnDiff(ctx, st, t); err == nil { // there is none outside a repository
		if rival.Lines, err = CountLines(diff); err != nil {
			return rival, err
		}
	}
	hasWork := rival.Lines != Lines{} || t.Newest(func(r *store.Run) bool { return len(r.ChangedFiles) > 0 }) != nil
	if w := t.Worktree(); w != nil && last.Ended() && w.HasCommits() && hasWork {
		rival.Next = "handoff land " + t.ID()
	}
	delegated, err := st.Delegated(t.ID())
	for _, r := range slices.Concat(t, slices.DeleteFunc(delegated, func(r *store.Run) bool { return r.ReviewOf == "" })) {
		if r.State.Began.IsZero() {
			continue
		}
		rival.Cost, rival.CostKnown = rival.Cost+r.Usage.Cost, rival.CostKnown && r.Source != price.Unknown && !r.Partial
		if r.ReviewOf == "" { // the author's run lasts through its review
			rival.Seconds += cmp.Or(r.EndedAt, new(time.Now())).Sub(r.State.Began).Seconds()
		}
	}
	return rival, err
}

// Succeeded reports whether any of the tasks has.
func (c Comparison) Succeeded() bool {
	return slices.ContainsFunc(c, func(r Rival) bool { return r.Status == store.Success })
}

// String returns the comparison as Markdown.
func (c Comparison) String() string {
	table := [][]string{{"Task", "Backend", "Status", "Check", "Review", "Lines", "Time", "Cost"}, slices.Repeat([]string{"---"}, 8)}
	var answers strings.Builder
	for _, r := range c {
		cost := text.FormatCost(r.Cost)
		if !r.CostKnown && r.Cost == 0 {
			cost = "unknown"
		} else if !r.CostKnown {
			cost = "over " + cost
		}
		table = append(table, []string{r.ID, text.Line(r.Backend, 60), string(r.Status), cmp.Or(string(r.Check), "-"), cmp.Or(string(r.Review), "-"),
			r.Lines.String(), time.Duration(r.Seconds * float64(time.Second)).Round(100 * time.Millisecond).String(), cost})
		fmt.Fprintf(&answers, "\n## %s on %s\n\n", r.ID, text.Line(r.Backend, 60))
		if r.Answer != "" {
			answers.WriteString(text.Fence(text.CutMiddle(r.Answer, maxComparedAnswer)) + "\n\n")
		}
		fmt.Fprintf(&answers, "Result: %s\n", r.ResultPath)
		if r.Next != "" {
			fmt.Fprintf(&answers, "Pick it with `%s` or `handoff apply %s`.\n", r.Next, r.ID)
		}
	}
	widths := make([]int, len(table[0]))
	for _, row := range table {
		for i, cell := range row {
			widths[i] = max(widths[i], text.Width(cell))
		}
	}
	var b strings.Builder
	for _, row := range table {
		for i, cell := range row {
			b.WriteString("| " + cell + strings.Repeat(" ", widths[i]-text.Width(cell)+1))
		}
		b.WriteString("|\n")
	}
	return b.String() + answers.String()
}

// ComparisonPath returns the result file of a group of rival tasks.
func ComparisonPath(dir home.Dir, rivals []string) string { return dir.Result(rivals[0] + "-rivals") }

// writeComparison writes the result file of rival tasks, if all of them have been stored
// and none is in progress.
func writeComparison(st *store.Store, rivals []string) error {
	var tasks []store.Task
	for _, id := range rivals {
		t, err := st.Task(id)
		if err != nil || len(t) == 0 || t.Live() != nil {
			return err
		}
		tasks = append(tasks, t)
	}
	comparison, err := Compare(context.Background(), st, tasks)
	if err != nil {
		return err
	}
	return atomicfile.Write(ComparisonPath(st.Home, rivals), []byte(comparison.String()))
}
