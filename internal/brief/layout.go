package brief

import (
	"cmp"
	"slices"
	"sync"

	"handoff/internal/checkpoint"
)

// A layout holds every item that a brief could show.
type layout struct {
	*checkpoint.Checkpoint
	status  checkpoint.Status
	since   int               // the first segment that the reader has not seen
	parts   []checkpoint.Part // by step
	visible []bool            // by step; false also for what the reader has seen
	counts  wordCounts
	// entries holds the item of each step that has one, in whichever section.
	entries []*item
	// inStatus marks the steps whose result the status section gives.
	inStatus map[int]bool

	statusSection, history, note section

	// The same items, grouped by kind. Each group has its highest priority first.
	request, firstPrompt, otherPrompts []*item
	pointers                           []*item // where the history has a prompt that the status gives
	progress, git, commits, files      []*item // git includes commits
	failures, passes                   []*item
	plan, todos, openTodos, doneTodos  []*item // todos has both kinds
	answer, summary                    []*item
	lastSteps, earlierSteps, oldSteps  []*item
	howTo, finishedPlan                []*item // howTo has the earlier commands that show how things are run here
	closing, closingBeforeSummary      []*item // the messages that end a turn
	important, remarks                 []*item // all messages but the answer, by the score of their best sentence

	dropped checkpoint.Dropped // counts what was dropped before the budget is allocated
}

func (l *layout) sections() []*section { return []*section{&l.statusSection, &l.history, &l.note} }

// newLayout collects the items that the target may see, from the segment at index since
// onward.
func newLayout(c *checkpoint.Checkpoint, since int, drift []string) *layout {
	l := &layout{
		Checkpoint: c, since: since, entries: make([]*item, len(c.Timeline)), inStatus: map[int]bool{},
		statusSection: section{heading: checkpoint.StatusHeading},
		history:       section{heading: checkpoint.HistoryHeading},
		note:          section{heading: checkpoint.NoteHeading},
	}
	// The status is worked out from every step. Without a hidden failure, an older pass would
	// seem to be the latest result.
	var status sync.WaitGroup
	status.Go(func() { l.status = c.Status() })
	l.parts, l.visible = c.StepParts()
	for i := range c.Timeline {
		l.visible[i] = l.visible[i] && c.Timeline[i].Segment >= since
	}
	l.counts = countWords(c.Conversation)
	status.Wait()
	if since == 0 {
		l.dropped = c.Dropped
	}
	if c.Note != "" {
		l.note.add(newItem("", "", c.Note))
	}

	l.addPrompts()
	l.addPlan()
	l.addMessages()
	l.addStatus(drift)
	l.addSteps()
	for _, it := range l.entries {
		switch {
		case it == nil:
		case it.pointer != nil:
			l.history.add(it.pointer)
		case it.section == nil:
			l.history.add(it)
		}
	}
	return l
}

// newEntry makes the item of a step.
func (l *layout) newEntry(i int, label, body string) *item {
	l.entries[i] = newItem(l.parts[i], label, body)
	return l.entries[i]
}

// shows reports whether there is a step i, and the reader may see it.
func (l *layout) shows(i int) bool { return i >= 0 && l.visible[i] }

func sortByPriority(items []*item) {
	slices.SortStableFunc(items, func(a, b *item) int { return cmp.Compare(b.priority, a.priority) })
}
