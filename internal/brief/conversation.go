package brief

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/text"
)

func (d *draft) addPrompts(c *checkpoint.Checkpoint, since int, v vocabulary) {
	var all []*item
	seen := map[string]*item{}
	n := 0
	for i, e := range c.Conversation {
		if e.Role != checkpoint.Person {
			continue
		}
		n++
		if e.Leg < since {
			continue
		}
		words := e.Text
		if i > 0 && c.Conversation[i-1].Role == checkpoint.Agent && len(words) < 60 {
			words += questionIn(c.Conversation[i-1].Text)
		}
		it := d.words.add(checkpoint.PartConversation, fmt.Sprintf("[%d] ", n), words)
		it.shorten, it.worth = v.abridge, v.best(e.Text)+float64(i)/float64(len(c.Conversation))
		// Words that are repeated are shown where they last stood, unless they were the first.
		if earlier := seen[words]; earlier != nil && earlier != all[0] {
			earlier.text = ""
		}
		seen[words], all = it, append(all, it)
	}
	all = slices.DeleteFunc(all, func(it *item) bool { return it.text == "" })
	if len(all) > 0 && since == 0 {
		all[0].part = "" // the goal is never withheld
	}
	d.requests = all
	if len(all) > 2 {
		d.requests, d.instructions = []*item{all[0], all[len(all)-1]}, all[1:len(all)-1]
		byWorth(d.instructions)
	}
}

// questionIn returns the question that a message ends with, since a reply such
// as "yes" means nothing without it.
func questionIn(message string) string {
	for _, s := range slices.Backward(sentences(text.Tail(message, 300))) {
		if strings.HasSuffix(s.text, "?") || strings.HasSuffix(s.text, "？") {
			return "\n(the agent had asked: " + s.text + ")"
		}
	}
	return ""
}

func (d *draft) addMessages(c *checkpoint.Checkpoint, since int, v vocabulary) {
	answer := c.LatestAnswer()
	if slices.Contains(c.Omit, checkpoint.PartAnswer) {
		answer = -1
	}
	several := slices.ContainsFunc(c.Legs[min(since, len(c.Legs)):], func(l checkpoint.Leg) bool { return l.Worked && l.Backend != c.Source.Backend })
	seen := map[string]bool{}
	var summary *item
	n := 0
	for i, e := range c.Conversation {
		if e.Role == checkpoint.Person {
			n++
		}
		if e.Role == checkpoint.Person || e.Leg < since || seen[e.Text] && i != answer {
			continue
		}
		seen[e.Text] = true
		left := len(c.Conversation) - i
		if left > 2 && i != answer && idle(e.Text) {
			d.dropped.Messages++
			continue
		}
		label := fmt.Sprintf("after [%d]", n)
		if n == 0 {
			label = "at first"
		}
		if several && e.Leg < len(c.Legs) {
			label += ", " + agentName(c.Legs[e.Leg].Source)
		}
		if e.Role != checkpoint.Agent {
			label += ", " + string(e.Role)
		}
		label = "(" + label + ") "

		if i == answer {
			it := d.latest.add(checkpoint.PartAnswer, label, e.Text)
			it.shorten = v.abridge
			// An agent with no planning tool gives its plan as its answer.
			if c.Mode == checkpoint.ExecutePlan && len(d.plans) == 0 {
				d.plans = []*item{it}
			} else {
				d.answer = []*item{it}
			}
			continue
		}
		it := d.work.add(checkpoint.PartConversation, label, e.Text)
		it.shorten = v.extract
		it.worth, it.gist = v.appraise(it.text)
		if e.Role == checkpoint.Summary {
			summary = it
		}
		if left > 1 && c.Conversation[i+1].Role == checkpoint.Person || e.Role != checkpoint.Agent {
			it.worth++ // it sums up a turn, a subagent's work or a session
		}
		if left <= 4 {
			it.worth += 2 // it tells where the work stopped
		}
		if it.worth >= telling {
			d.findings = append(d.findings, it)
		} else {
			d.remarks = append(d.remarks, it)
		}
		it.worth += float64(i) / float64(len(c.Conversation))
	}
	// The latest summary may be all that is left of the person's earlier words.
	if summary != nil {
		is := func(it *item) bool { return it == summary }
		d.findings, d.remarks = slices.DeleteFunc(d.findings, is), slices.DeleteFunc(d.remarks, is)
		summary.gist, d.answer = 0, append(d.answer, summary)
	}
	byWorth(d.findings)
	byWorth(d.remarks)
}
