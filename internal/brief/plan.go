package brief

import (
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/text"
)

// addPlan adds the written plan and the todos.
func (l *layout) addPlan() {
	plan := l.Last((*checkpoint.Step).IsPlan)
	todos := l.Last(func(s *checkpoint.Step) bool { return s.Kind == event.Plan && !s.IsPlan() })
	allDone := l.shows(todos) && l.addTodos(todos)
	if !l.shows(plan) {
		return
	}
	body := strings.TrimSpace(l.Timeline[plan].Text)
	finished := allDone && todos > plan && !l.Timeline[plan].Unordered && l.Mode != checkpoint.ExecutePlan
	// A plan that was accepted with a cleared context is also the first prompt of its session.
	inPrompt := l.Last(func(s *checkpoint.Step) bool { return s.Kind == event.Prompt && strings.Contains(s.Text, body) })
	var prompt *item
	if inPrompt >= 0 {
		prompt = l.entries[inPrompt]
	}
	switch {
	case finished:
		it := l.newEntry(plan, "plan, since carried out", body)
		it.shorten, l.finishedPlan = planTitle, []*item{it}
		if prompt != nil {
			prompt.text = strings.Replace(prompt.text, it.text, "(the plan below)", 1)
		}
	case prompt != nil:
		l.plan = []*item{prompt}
	default:
		it := l.newEntry(plan, "plan", body)
		it.shorten, l.plan = l.counts.shortenMiddle, []*item{it}
	}
}

// planTitle shortens a plan to one line: its title and its first paragraph, which usually says
// why the work is done.
func planTitle(plan string, n int) string {
	title, rest, _ := strings.Cut(plan, "\n")
	title = strings.TrimLeft(title, "# ")
	for paragraph := range strings.SplitSeq(rest, "\n\n") {
		if paragraph = strings.TrimSpace(paragraph); paragraph != "" && paragraph[0] != '#' {
			title += ": " + paragraph
			break
		}
	}
	return startOf(oneLine(title, len(plan)), n-len(text.CutMark)) + strings.TrimRight(text.CutMark, " ")
}

// addTodos adds the open todos of step i, and one item for those that are done. It reports
// whether all are done.
func (l *layout) addTodos(i int) bool {
	age := ""
	if i < l.status.Request && !l.Timeline[i].Unordered {
		age = ", as of an earlier request"
	}
	var done []string
	for _, todo := range l.Timeline[i].Todos {
		switch {
		case todo.Text == "":
		case todo.Status == event.Completed:
			done = append(done, oneLine(todo.Text, 200))
		case todo.Status == event.InProgress:
			l.openTodos = slices.Insert(l.openTodos, 0, newItem(checkpoint.PartPlan, "todo, in progress"+age, todo.Text))
		default:
			l.openTodos = append(l.openTodos, newItem(checkpoint.PartPlan, "todo"+age, todo.Text))
		}
	}
	l.todos = slices.Clone(l.openTodos)
	if len(done) == 0 {
		return false
	}
	slices.Reverse(done)
	l.doneTodos = []*item{newList(checkpoint.PartPlan, "todo, done", "", done, "; ")}
	l.todos = append(l.todos, l.doneTodos...)
	return len(l.openTodos) == 0
}
