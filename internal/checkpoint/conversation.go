package checkpoint

import (
	"slices"

	"handoff/internal/plumbing/parallel"
	"handoff/internal/redact"
)

// The bounds on the conversation. Only a very long one reaches them.
const (
	maxEntry    = 256 << 10
	maxPrompts  = 2 << 20
	maxMessages = 1 << 20
	oldPrompt   = 1 << 10 // what an old prompt is cut to before any is dropped
	overhead    = 48      // of an entry, so that empty ones count too
)

// A conversation collects entries within the bounds.
type conversation struct {
	redactor *redact.Redactor
	entries  []Entry
	dropped  Dropped
	grown    int // bytes added since the last trim
}

func (c *conversation) add(e Entry) {
	if len(e.Text) > maxEntry {
		e.Text = clean(c.redactor, e.Text, maxEntry)
	}
	c.entries = append(c.entries, e)
	c.grown += len(e.Text) + overhead
	if c.grown > maxPrompts {
		c.trim()
	}
}

// trim brings the entries back within bounds. The opening and the newest
// entries of each kind stay, and the answers that end a turn have an allowance
// of their own, so that the remarks made on the way cannot crowd them out.
func (c *conversation) trim() {
	const whole, short, answers, remarks = 0, 1, 2, 3
	room := [...]int{whole: maxPrompts / 2, short: maxPrompts / 2, answers: maxMessages / 2, remarks: maxMessages / 2}
	take := func(allowance int, e *Entry) bool {
		if len(e.Text)+overhead > room[allowance] {
			return false
		}
		room[allowance] -= len(e.Text) + overhead
		return true
	}
	opening := 0
	for size := 0; opening < len(c.entries) && size < maxEntry; opening++ {
		size += len(c.entries[opening].Text) + overhead
	}
	endsTurn := true
	for i := len(c.entries) - 1; i >= opening; i-- {
		e := &c.entries[i]
		if e.Role != Person {
			if kept := (endsTurn || e.Role != Agent) && take(answers, e) || take(remarks, e); !kept {
				e.Role = ""
				c.dropped.Messages++
			}
			endsTurn = false
			continue
		}
		endsTurn = true
		if take(whole, e) {
			continue
		}
		if len(e.Text) > oldPrompt && room[short] > oldPrompt+overhead {
			e.Text = clean(c.redactor, e.Text, oldPrompt)
		}
		if !take(short, e) {
			e.Role = ""
			c.dropped.Prompts++
		}
	}
	c.entries, c.grown = slices.DeleteFunc(c.entries, func(e Entry) bool { return e.Role == "" }), 0
}

func (c *conversation) redacted() []Entry {
	c.trim()
	list := slices.Clone(c.entries)
	parallel.Each(len(list), func(i int) { list[i].Text = clean(c.redactor, list[i].Text, maxEntry) })
	return list
}
