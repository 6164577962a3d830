package brief

import (
	"cmp"
	"slices"
	"sync"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
)

// A layout holds every item that a brief could show.
type layout struct {
	prompts, plan, todos, workspace, failing, passing, messages, lastMessage, note section

	// The same items, grouped by kind. Each group has its highest priority first.
	firstAndLastPrompts, middlePrompts       []*item
	plans                                    []*item
	openTodos, doneTodos                     []*item
	state, files, uncommitted                []*item // state is the folder and git lines; files were edited by an agent
	failures, passes                         []*item
	answer, importantMessages, otherMessages []*item // answer includes the latest summary

	dropped checkpoint.Dropped // counts what was dropped before the budget is allocated
}

func (l *layout) sections() []*section {
	return []*section{&l.prompts, &l.plan, &l.todos, &l.workspace, &l.failing, &l.passing, &l.messages, &l.lastMessage, &l.note}
}

// newLayout collects the items that the target may see, from the segment at index since
// onward.
func newLayout(c *checkpoint.Checkpoint, since int, drift []string) *layout {
	l := &layout{
		prompts:     section{heading: checkpoint.PromptsHeading},
		plan:        section{heading: "## Plan"},
		todos:       section{heading: "## Todos"},
		workspace:   section{heading: "## Workspace"},
		failing:     section{heading: "## Failed when last tried"},
		passing:     section{heading: "## Other checks, and the last commands"},
		messages:    section{heading: "## What the agent decided, tried and learned"},
		lastMessage: section{heading: "## The agent's last message"},
		note:        section{heading: checkpoint.NoteHeading},
	}
	c = c.ForTarget()
	if since == 0 {
		l.dropped = c.Dropped
	}
	if c.Note != "" {
		l.note.add("", "", c.Note)
	}
	counts := countWords(c.Conversation)
	var scoring sync.WaitGroup
	scoring.Go(func() { l.addPrompts(c, since, counts) })
	l.addPlan(c, since, counts)
	l.addMessages(c, since, counts)
	scoring.Wait()
	if !slices.Contains(c.Omit, checkpoint.PartFiles) {
		l.addWorkspace(c, since, drift)
	}
	l.addEvidence(c, since)
	return l
}

func sortByPriority(items []*item) {
	slices.SortStableFunc(items, func(a, b *item) int { return cmp.Compare(b.priority, a.priority) })
}

func (l *layout) addPlan(c *checkpoint.Checkpoint, since int, counts wordCounts) {
	if c.Plan != "" && c.PlanSegment >= since {
		it := l.plan.add(checkpoint.PartPlan, "", c.Plan)
		it.shorten, l.plans = counts.shortenMiddle, []*item{it}
	}
	if c.TodosSegment < since {
		return
	}
	for _, todo := range c.Todos {
		switch {
		case todo.Text == "":
		case todo.Status == event.Completed:
			l.doneTodos = append(l.doneTodos, l.todos.add(checkpoint.PartPlan, "[x] ", todo.Text))
		case todo.Status == event.InProgress:
			l.openTodos = slices.Insert(l.openTodos, 0, l.todos.add(checkpoint.PartPlan, "[in progress] ", todo.Text))
		default:
			l.openTodos = append(l.openTodos, l.todos.add(checkpoint.PartPlan, "[ ] ", todo.Text))
		}
	}
	slices.Reverse(l.doneTodos)
}
