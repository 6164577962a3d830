package brief

import (
	"cmp"
	"slices"
	"sync"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
)

// A draft is everything that a brief could show.
type draft struct {
	words, plan, todos, workspace, failing, passing, work, latest, note section

	// The same items by kind, the most valuable of each kind first.
	requests, instructions    []*item // the first and last prompts, and those between
	plans                     []*item
	openTodos, doneTodos      []*item
	state, files, uncommitted []*item // files are those that an agent edited
	failures, passes          []*item
	answer, findings, remarks []*item // answer includes the latest summary

	dropped checkpoint.Dropped // what is not even offered
}

func (d *draft) sections() []*section {
	return []*section{&d.words, &d.plan, &d.todos, &d.workspace, &d.failing, &d.passing, &d.work, &d.latest, &d.note}
}

// newDraft lays out what c shares of the legs from since on.
func newDraft(c *checkpoint.Checkpoint, since int, drift []string) *draft {
	d := &draft{
		words:     section{heading: checkpoint.WordsHeading},
		plan:      section{heading: "## Plan"},
		todos:     section{heading: "## Todos"},
		workspace: section{heading: "## Workspace"},
		failing:   section{heading: "## Failed when last tried"},
		passing:   section{heading: "## Other checks, and the last commands"},
		work:      section{heading: "## What the agent decided, tried and learned"},
		latest:    section{heading: "## The agent's last message"},
		note:      section{heading: checkpoint.NoteHeading},
	}
	c = c.Shared()
	if since == 0 {
		d.dropped = c.Dropped
	}
	if c.Note != "" {
		d.note.add("", "", c.Note)
	}
	v := newVocabulary(c.Conversation)
	var scoring sync.WaitGroup
	scoring.Go(func() { d.addPrompts(c, since, v) })
	d.addPlan(c, since, v)
	d.addMessages(c, since, v)
	scoring.Wait()
	if !slices.Contains(c.Omit, checkpoint.PartFiles) {
		d.addWorkspace(c, since, drift)
	}
	d.addEvidence(c, since)
	return d
}

func byWorth(items []*item) {
	slices.SortStableFunc(items, func(a, b *item) int { return cmp.Compare(b.worth, a.worth) })
}

func (d *draft) addPlan(c *checkpoint.Checkpoint, since int, v vocabulary) {
	if c.Plan != "" && c.PlanLeg >= since {
		it := d.plan.add(checkpoint.PartPlan, "", c.Plan)
		it.shorten, d.plans = v.abridge, []*item{it}
	}
	if c.TodosLeg < since {
		return
	}
	for _, todo := range c.Todos {
		switch {
		case todo.Text == "":
		case todo.Status == event.Completed:
			d.doneTodos = append(d.doneTodos, d.todos.add(checkpoint.PartPlan, "[x] ", todo.Text))
		case todo.Status == event.InProgress:
			d.openTodos = slices.Insert(d.openTodos, 0, d.todos.add(checkpoint.PartPlan, "[in progress] ", todo.Text))
		default:
			d.openTodos = append(d.openTodos, d.todos.add(checkpoint.PartPlan, "[ ] ", todo.Text))
		}
	}
	slices.Reverse(d.doneTodos)
}
