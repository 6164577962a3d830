package brief

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/parallel"
	"handoff/internal/plumbing/text"
)

const (
	shortReplyBytes = 60 // a shorter prompt comes with the question that it answers
	// wholeMessageBytes is the size up to which a message is shown whole or not at all.
	wholeMessageBytes = 500
)

func (l *layout) addPrompts() {
	latest := l.Last(func(s *checkpoint.Step) bool { return s.Kind == event.Prompt && !s.Note })
	seen := map[string]int{}
	var question string
	n, first := 0, -1
	for i := range l.Timeline {
		s := &l.Timeline[i]
		if s.Role() == checkpoint.Agent && (l.visible[i] || s.Segment < l.since) {
			question = s.Text
		}
		if s.Kind != event.Prompt {
			continue
		}
		n++
		prompt := s.Text
		if len(prompt) < shortReplyBytes && !s.Note {
			prompt += trailingQuestion(question)
		}
		question = ""
		if !l.visible[i] || s.Note && s.Text == l.Note {
			continue
		}
		label := fmt.Sprint("person ", n)
		if s.Note {
			label = fmt.Sprint("note ", n)
		} else if s.Subagent {
			label = fmt.Sprint("request ", n, ", by the agent that started this one")
		}
		it := l.newEntry(i, label, prompt)
		it.shorten = l.counts.shortenMiddle
		// A repeated prompt is shown only at its last position. The first prompt is always kept.
		if earlier, ok := seen[prompt]; ok && earlier != first && l.entries[earlier].pointer == nil {
			l.entries[earlier] = nil
		}
		seen[prompt] = i
		if first < 0 {
			first = i
		}
		if i == l.status.Request || i == latest {
			it.pointer = newItem(it.part, label, checkpoint.Moved)
			it.pointer.target = it
			l.request, l.pointers = append(l.request, it), append(l.pointers, it.pointer)
			it.label = label + ", since then"
			if i == l.status.Request {
				it.label = label + ", the current request"
			}
		}
	}
	var others []int
	for i, it := range l.entries {
		switch {
		case it == nil || it.pointer != nil:
		case i == first:
			l.firstPrompt = []*item{it}
		default:
			others, l.otherPrompts = append(others, i), append(l.otherPrompts, it)
		}
	}
	parallel.Each(len(others), func(k int) {
		l.otherPrompts[k].priority = l.counts.bestScore(l.Timeline[others[k]].Text) + l.recency(others[k])
	})
	sortByPriority(l.otherPrompts)
}

// recency is near 0 for the first step, and near 1 for the last.
func (l *layout) recency(i int) float64 { return float64(i) / float64(len(l.Timeline)) }

// trailingQuestion returns the question that a message ends with, since a reply such
// as "yes" means nothing without it.
func trailingQuestion(message string) string {
	for _, s := range slices.Backward(splitSentences(text.TailWords(message, 300))) {
		if strings.HasSuffix(s.text, "?") || strings.HasSuffix(s.text, "？") {
			return "\n(the agent had asked: " + s.text + ")"
		}
	}
	return ""
}

func (l *layout) addMessages() {
	answer := l.Last(func(s *checkpoint.Step) bool { return s.Role() == checkpoint.Agent })
	summary := l.Last(func(s *checkpoint.Step) bool { return s.Role() == checkpoint.Summary })
	severalBackends := slices.ContainsFunc(l.Segments[min(l.since, len(l.Segments)):], func(s checkpoint.Segment) bool { return s.Worked && s.Backend != l.Source.Backend })
	seen := map[string]bool{}
	if len(l.plan) > 0 {
		seen[strings.TrimSpace(l.Plan)] = true
	}
	var messages []int // newest first
	for i := len(l.Timeline) - 1; i >= 0; i-- {
		s := &l.Timeline[i]
		if !l.visible[i] || s.Role() == "" || s.Kind == event.Prompt || seen[s.Text] {
			continue
		}
		if s.Role() == checkpoint.Summary && i != summary {
			l.dropped.Messages++ // the later summary covers it
			continue
		}
		seen[s.Text] = true
		label := string(s.Role())
		if severalBackends && s.Segment < len(l.Segments) {
			label += ", " + agentName(l.Segments[s.Segment].Source)
		}
		it := l.newEntry(i, label, s.Text)
		switch i {
		case answer:
			it.shorten, l.answer = l.counts.shortenMiddle, []*item{it}
		case summary:
			it = l.newEntry(i, label+", by the harness, of the work until here", l.usefulSummary(i))
			it.shorten, l.summary = l.counts.shortenToBestPassages, []*item{it}
		default:
			messages = append(messages, i)
		}
	}
	// An agent with no planning tool gives its plan as its answer.
	if l.Mode == checkpoint.ExecutePlan && len(l.plan) == 0 {
		l.plan = l.answer
	}
	l.rankMessages(messages, summary)
}

// rankMessages sorts messages, which are given newest first, into their groups. summary is
// the index of the latest compaction.
func (l *layout) rankMessages(messages []int, summary int) {
	parallel.Each(len(messages), func(k int) {
		it := l.entries[messages[k]]
		it.shorten = l.counts.shortenToBestPassages
		it.priority, it.initialSize = l.counts.scoreAndSize(it.text)
	})
	for _, i := range messages {
		it, s, closes := l.entries[i], &l.Timeline[i], l.closesTurn(i)
		switch {
		case closes && i > summary:
			l.closing = append(l.closing, it)
		case closes:
			l.closingBeforeSummary = append(l.closingBeforeSummary, it)
		case onlyAnnouncesNextStep(s.Text):
			continue // it is shown only among the last steps
		}
		if closes || s.Subagent {
			it.priority++ // it sums up a turn, or a subagent's work
		}
		if i > l.status.Request {
			it.priority++ // it is about the current request
		}
		if it.priority >= importantScore {
			l.important = append(l.important, it)
		} else {
			l.remarks = append(l.remarks, it)
		}
		it.priority += l.recency(i)
	}
	sortByPriority(l.important)
	sortByPriority(l.remarks)
}

// closesTurn reports whether step i is a message after which the agent did nothing more until
// somebody else spoke.
func (l *layout) closesTurn(i int) bool {
	if l.Timeline[i].Role() != checkpoint.Agent {
		return false
	}
	for k := i + 1; k < len(l.Timeline); k++ {
		next := &l.Timeline[k]
		if next.Role() == checkpoint.Agent || next.IsAction() && !next.Subagent {
			return next.Segment != l.Timeline[i].Segment
		}
		if next.Role() != "" {
			break
		}
	}
	return true
}
