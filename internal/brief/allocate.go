package brief

import (
	"fmt"
	"slices"

	"handoff/internal/checkpoint"
)

// planPriorityChars is how many characters of the plan, in execute-plan mode, have
// priority over everything except the user's prompts.
const planPriorityChars = 12_000

// allocate divides the available bytes among the items.
func (l *layout) allocate(available int, mode checkpoint.Mode) {
	b := budget(available)
	ofTotal := func(percent int) int { return available * percent / 100 }
	ofRemaining := func(percent int) int { return int(b) * percent / 100 }
	prompts := slices.Concat(l.note.items, l.firstAndLastPrompts, l.middlePrompts)

	// Round 1: the minimum that the next agent needs.
	b.include(l.note.items, ofTotal(25), available)
	b.include(l.firstAndLastPrompts, 320, available)
	b.include(l.middlePrompts, 260, ofTotal(45))
	if mode == checkpoint.ExecutePlan {
		for _, plan := range l.plans {
			characters := []rune(plan.text)
			b.include([]*item{plan}, len(string(characters[:min(len(characters), planPriorityChars)])), ofRemaining(92))
		}
	}
	b.include(l.openTodos, 240, ofTotal(20))
	b.include(l.plans, ofTotal(10), ofTotal(15))
	b.include(l.state, 200, ofTotal(10))
	b.include(l.files, 300, ofTotal(12))
	b.include(l.failures, 400, ofTotal(20))
	b.include(l.answer, ofTotal(6), available)

	// Round 2: the rest of the user's prompts and of the lists, and the agent's important
	// messages.
	b.include(l.middlePrompts, 260, ofRemaining(60))
	b.expand(l.firstAndLastPrompts, ofTotal(12), ofRemaining(30))
	b.expand(prompts, 700, ofRemaining(40))
	b.include(l.openTodos, 240, ofRemaining(60))
	b.include(l.state, 200, ofRemaining(30))
	b.include(l.files, 300, ofRemaining(50))
	b.include(l.uncommitted, 300, ofRemaining(12))
	b.include(l.failures, 400, ofRemaining(30))
	b.include(l.passes, 200, ofRemaining(10))
	if mode == checkpoint.Review {
		b.include(l.passes, 300, ofRemaining(30))
	}
	b.include(l.importantMessages, 500, ofRemaining(70))

	// Round 3: more of everything, in the same order.
	b.include(l.middlePrompts, 260, available)
	b.expand(prompts, available, ofRemaining(55))
	b.expand(slices.Concat(l.plans, l.openTodos), available, ofRemaining(55))
	b.include(l.files, 300, ofRemaining(70))
	b.include(l.uncommitted, 300, ofRemaining(25))
	b.expand(l.failures, 1500, ofRemaining(30))
	b.expand(l.answer, available, ofRemaining(50))
	b.include(l.doneTodos, 160, ofRemaining(30))
	b.include(l.importantMessages, 500, ofRemaining(70))
	b.include(l.otherMessages, 300, ofRemaining(40))
	b.expand(slices.Concat(prompts, l.plans, l.answer), available, ofRemaining(70))
	b.expand(slices.Concat(l.importantMessages, l.otherMessages), available, ofRemaining(80))
	for _, items := range [][]*item{l.openTodos, l.state, l.files, l.failures, l.importantMessages, l.doneTodos, l.passes, l.uncommitted} {
		b.include(items, 300, available)
	}
	for _, s := range l.sections() {
		b.expand(s.items, available, available)
	}
}

// omittedCounts describes what is not shown, such as "3 prompts". With worstCase, every
// noun is plural, so that the caller can reserve space for the longest result.
func (l *layout) omittedCounts(worstCase bool) (list []string) {
	count := func(noun string, n int, groups ...[]*item) {
		for _, it := range slices.Concat(groups...) {
			if it.shown == "" {
				n++
			}
		}
		if n == 1 && !worstCase {
			list = append(list, "1 "+noun)
		} else if n > 0 {
			list = append(list, fmt.Sprintf("%d %ss", n, noun))
		}
	}
	count("prompt", l.dropped.Prompts, l.firstAndLastPrompts, l.middlePrompts)
	count("plan", 0, l.plans)
	count("todo", 0, l.openTodos, l.doneTodos)
	count("workspace line", 0, l.state, l.files, l.uncommitted)
	count("command", l.dropped.Evidence, l.failures, l.passes)
	count("message", l.dropped.Messages, l.answer, l.importantMessages, l.otherMessages)
	return list
}
