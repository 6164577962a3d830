package brief

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/text"
)

func (l *layout) addPrompts(c *checkpoint.Checkpoint, since int, counts wordCounts) {
	var all []*item
	seen := map[string]*item{}
	n := 0
	for i, e := range c.Conversation {
		if e.Role != checkpoint.Person {
			continue
		}
		n++
		if e.Segment < since {
			continue
		}
		prompt := e.Text
		if i > 0 && c.Conversation[i-1].Role == checkpoint.Agent && len(prompt) < 60 {
			prompt += trailingQuestion(c.Conversation[i-1].Text)
		}
		it := l.prompts.add(checkpoint.PartConversation, fmt.Sprintf("[%d] ", n), prompt)
		it.shorten, it.priority = counts.shortenMiddle, counts.bestScore(e.Text)+float64(i)/float64(len(c.Conversation))
		// A repeated prompt is shown only at its last position. The first prompt is always kept.
		if earlier := seen[prompt]; earlier != nil && earlier != all[0] {
			earlier.text = ""
		}
		seen[prompt], all = it, append(all, it)
	}
	all = slices.DeleteFunc(all, func(it *item) bool { return it.text == "" })
	if len(all) > 0 && since == 0 {
		all[0].part = "" // the first prompt cannot be omitted
	}
	l.firstAndLastPrompts = all
	if len(all) > 2 {
		l.firstAndLastPrompts, l.middlePrompts = []*item{all[0], all[len(all)-1]}, all[1:len(all)-1]
		sortByPriority(l.middlePrompts)
	}
}

// trailingQuestion returns the question that a message ends with, since a reply such
// as "yes" means nothing without it.
func trailingQuestion(message string) string {
	for _, s := range slices.Backward(splitSentences(text.Tail(message, 300))) {
		if strings.HasSuffix(s.text, "?") || strings.HasSuffix(s.text, "？") {
			return "\n(the agent had asked: " + s.text + ")"
		}
	}
	return ""
}

func (l *layout) addMessages(c *checkpoint.Checkpoint, since int, counts wordCounts) {
	answer := c.LatestAnswer()
	if slices.Contains(c.Omit, checkpoint.PartAnswer) {
		answer = -1
	}
	multipleBackends := slices.ContainsFunc(c.Segments[min(since, len(c.Segments)):], func(s checkpoint.Segment) bool { return s.Worked && s.Backend != c.Source.Backend })
	seen := map[string]bool{}
	var summary *item
	n := 0
	for i, e := range c.Conversation {
		if e.Role == checkpoint.Person {
			n++
		}
		if e.Role == checkpoint.Person || e.Segment < since || seen[e.Text] && i != answer {
			continue
		}
		seen[e.Text] = true
		fromEnd := len(c.Conversation) - i
		if fromEnd > 2 && i != answer && onlyAnnouncesNextStep(e.Text) {
			l.dropped.Messages++
			continue
		}
		label := fmt.Sprintf("after [%d]", n)
		if n == 0 {
			label = "at first"
		}
		if multipleBackends && e.Segment < len(c.Segments) {
			label += ", " + agentName(c.Segments[e.Segment].Source)
		}
		if e.Role != checkpoint.Agent {
			label += ", " + string(e.Role)
		}
		label = "(" + label + ") "

		if i == answer {
			it := l.lastMessage.add(checkpoint.PartAnswer, label, e.Text)
			it.shorten = counts.shortenMiddle
			// An agent with no planning tool gives its plan as its answer.
			if c.Mode == checkpoint.ExecutePlan && len(l.plans) == 0 {
				l.plans = []*item{it}
			} else {
				l.answer = []*item{it}
			}
			continue
		}
		it := l.messages.add(checkpoint.PartConversation, label, e.Text)
		it.shorten = counts.shortenToBestSentences
		it.priority, it.initialSize = counts.scoreAndSize(it.text)
		if e.Role == checkpoint.Summary {
			summary = it
		}
		if fromEnd > 1 && c.Conversation[i+1].Role == checkpoint.Person || e.Role != checkpoint.Agent {
			it.priority++ // it summarizes a turn, a subagent's work or a session
		}
		if fromEnd <= 4 {
			it.priority += 2 // it tells where the work stopped
		}
		if it.priority >= importantScore {
			l.importantMessages = append(l.importantMessages, it)
		} else {
			l.otherMessages = append(l.otherMessages, it)
		}
		it.priority += float64(i) / float64(len(c.Conversation))
	}
	// The latest summary may be the only remaining record of the user's earlier prompts.
	if summary != nil {
		isSummary := func(it *item) bool { return it == summary }
		l.importantMessages, l.otherMessages = slices.DeleteFunc(l.importantMessages, isSummary), slices.DeleteFunc(l.otherMessages, isSummary)
		summary.initialSize, l.answer = 0, append(l.answer, summary)
	}
	sortByPriority(l.importantMessages)
	sortByPriority(l.otherMessages)
}
