package brief

import (
	"fmt"
	"slices"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
)

const (
	// planPriorityChars is how many characters of the plan, in execute-plan mode, have
	// priority over everything except the user's prompts.
	planPriorityChars = 12_000
	// wholeAnswerChars is the length up to which the agent's last message is given whole.
	wholeAnswerChars = 5000
	// typedPromptBytes is the size up to which a prompt is likely to be typed, and not pasted.
	typedPromptBytes = 1000
	// minSummaryBytes is the least room in which a summary is more than fragments.
	minSummaryBytes = 1500
)

// allocate divides the available bytes among the items.
func (l *layout) allocate(available int) {
	b := &budget{total: available, left: available}
	l.allocateEssentials(b)
	l.allocateHistory(b)
	l.allocateRest(b)
}

func (l *layout) prompts() []*item {
	return slices.Concat(l.note.items, l.request, l.firstPrompt, l.otherPrompts)
}

// allocateEssentials gives room to the person's words, the status and the agent's last message.
func (l *layout) allocateEssentials(b *budget) {
	b.include(l.note.items, b.ofTotal(25), b.left)
	b.include(slices.Concat(l.request, l.firstPrompt), 320, b.left)
	b.include(l.otherPrompts, 260, b.ofTotal(45))
	if l.Mode == checkpoint.ExecutePlan {
		b.raise(l.plan, firstChars(l.plan, planPriorityChars), b.ofLeft(92))
	}
	b.include(l.progress, 500, b.ofTotal(20))
	b.include(l.git, 300, b.ofTotal(20))
	b.include(l.failures, 500, b.ofTotal(20))
	b.include(l.openTodos, 240, b.ofTotal(20))
	b.include(l.files, 400, b.ofTotal(15))
	b.include(l.answer, b.ofTotal(15), b.left)
	b.include(l.passes, 300, b.ofTotal(8))
	b.include(slices.DeleteFunc(slices.Clone(l.pointers), func(p *item) bool { return p.target.shown == "" }), 100, b.ofTotal(3))

	b.include(l.otherPrompts, 260, b.ofLeft(70))
	// Long prompts leave room for the whole answer, if the budget allows both.
	answerSize := firstChars(l.answer, wholeAnswerChars)
	reserved := answerSize - shownBytes(l.answer)
	if reserved > b.ofLeft(80) || reserved > b.ofTotal(25) {
		reserved = 0
	}
	b.left -= reserved
	b.expand(l.request, b.ofTotal(20), b.ofLeft(40))
	b.expand(l.prompts(), typedPromptBytes, b.ofLeft(70))
	b.expand(l.prompts(), b.total, min(b.ofTotal(40)-shownBytes(l.prompts()), b.ofLeft(70)))
	b.left += reserved
	b.raise(l.answer, answerSize, b.left)
	b.raise(l.plan, b.ofTotal(20), b.ofLeft(50))
	b.include(slices.Concat(l.openTodos, l.git, l.files, l.failures), 400, b.ofLeft(50))
	b.expand(slices.Concat(l.commits, l.files), 1200, b.ofLeft(20))
}

// allocateHistory gives room to the last steps, the messages that close a turn, the summary
// and the agent's reasons.
func (l *layout) allocateHistory(b *budget) {
	b.includeRun(l.lastSteps, b.ofLeft(40))
	b.expand(slices.Concat(l.progress, l.failures), 900, b.ofLeft(15))
	if l.Mode == checkpoint.Review {
		b.include(l.passes, 300, b.ofLeft(30))
	}
	b.include(l.finishedPlan, 500, b.ofLeft(15))
	b.include(l.howTo, maxCommandBytes, min(b.ofLeft(10), 800))
	b.includeWhole(l.closing, b.ofLeft(50))
	if room := b.ofLeft(40); room >= minSummaryBytes {
		b.raise(l.summary, room, b.left)
	} else {
		b.includeWhole(l.summary, b.left)
	}
	b.include(l.doneTodos, 300, b.ofLeft(10))
	b.include(l.important, 700, b.ofLeft(75))
}

// allocateRest gives more of everything, in the same order.
func (l *layout) allocateRest(b *budget) {
	b.include(l.otherPrompts, 260, b.left)
	b.expand(l.prompts(), b.total, b.ofLeft(40))
	b.expand(slices.Concat(l.plan, l.answer, l.openTodos), b.total, b.ofLeft(50))
	b.expand(slices.Concat(l.git, l.files, l.doneTodos, l.failures), b.total, b.ofLeft(30))
	b.includeWhole(slices.Concat(l.closing, l.closingBeforeSummary), b.ofLeft(60))
	b.include(l.important, 700, b.ofLeft(80))
	b.expand(actions(l.lastSteps), 400, b.ofLeft(30))
	b.includeRun(l.earlierSteps, b.ofLeft(40))
	b.includeWhole(slices.Concat(l.summary, l.important), b.ofLeft(80))
	b.expand(slices.Concat(l.prompts(), l.plan, l.answer, l.summary), b.total, b.left)
	b.include(slices.Concat(l.openTodos, l.git, l.files, l.failures, l.passes, l.doneTodos), 400, b.left)
	b.includeWhole(slices.Concat(l.lastSteps, l.closing, l.important, l.remarks), b.left)
	b.expand(actions(l.lastSteps), b.total, b.left)
	// What is old tells little, so it does not fill a budget that the rest has left unused.
	b.includeWhole(l.finishedPlan, b.ofTotal(5))
	b.include(l.oldSteps, 300, b.ofTotal(8))
	b.expand(actions(slices.Concat(l.earlierSteps, l.oldSteps)), b.total, b.ofTotal(8))
}

func actions(items []*item) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !it.isAction })
}

// firstChars returns the size in bytes of the first n characters of the only item, if any.
func firstChars(items []*item, n int) int {
	if len(items) == 0 {
		return 0
	}
	characters := []rune(items[0].text)
	return len(string(characters[:min(len(characters), n)]))
}

func shownBytes(items []*item) (n int) {
	for _, it := range items {
		n += len(it.shown)
	}
	return n
}

// omittedCounts describes what is not shown, such as "3 prompts". With worstCase, every
// noun is plural, so that the caller can reserve space for the longest result.
func (l *layout) omittedCounts(worstCase bool) (list []string) {
	counts := map[string]int{"prompt": l.dropped.Prompts, "message": l.dropped.Messages, "step": l.dropped.Evidence}
	for i, it := range l.entries {
		switch s := &l.Timeline[i]; {
		case it == nil || it.shown != "":
		case s.Kind == event.Prompt:
			counts["prompt"]++
		case s.Kind == event.Plan:
			counts["plan"]++
		case s.IsAction():
			counts["step"]++
		default:
			counts["message"]++
		}
	}
	for noun, items := range map[string][]*item{"todo": l.todos, "check": slices.Concat(l.failures, l.passes), "workspace line": slices.Concat(l.git, l.files)} {
		counts[noun] = len(slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return it.shown != "" }))
	}
	for _, noun := range []string{"prompt", "plan", "todo", "workspace line", "check", "message", "step"} {
		if n := counts[noun]; n == 1 && !worstCase {
			list = append(list, "1 "+noun)
		} else if n > 0 {
			list = append(list, fmt.Sprintf("%d %ss", n, noun))
		}
	}
	return list
}
