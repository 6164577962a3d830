package checkpoint

import (
	"slices"

	"handoff/internal/plumbing/parallel"
	"handoff/internal/redact"
)

// The size limits of the conversation, in bytes. Only a very long one reaches them.
const (
	maxEntryBytes   = 256 << 10
	maxPromptBytes  = 2 << 20
	maxMessageBytes = 1 << 20
	oldPromptBytes  = 1 << 10 // old prompts are shortened to this size before any is dropped
	entryOverhead   = 48      // added to each entry's size, so that empty entries count too
)

// A conversation collects entries within the size limits.
type conversation struct {
	redactor   *redact.Redactor
	entries    []Entry
	dropped    Dropped
	addedBytes int // bytes added since the last trim
}

func (c *conversation) add(e Entry) {
	if len(e.Text) > maxEntryBytes {
		e.Text = sanitize(c.redactor, e.Text, maxEntryBytes)
	}
	c.entries = append(c.entries, e)
	c.addedBytes += len(e.Text) + entryOverhead
	if c.addedBytes > maxPromptBytes {
		c.trim()
	}
}

// trim drops entries until the rest are within the limits. It keeps the first entries, and
// the newest entries of each kind. Answers that end a turn have their own quota, so that
// messages from the middle of a turn cannot displace them.
func (c *conversation) trim() {
	const fullPrompts, shortenedPrompts, answers, otherMessages = 0, 1, 2, 3
	remaining := [...]int{fullPrompts: maxPromptBytes / 2, shortenedPrompts: maxPromptBytes / 2, answers: maxMessageBytes / 2, otherMessages: maxMessageBytes / 2}
	reserve := func(quota int, e *Entry) bool {
		if len(e.Text)+entryOverhead > remaining[quota] {
			return false
		}
		remaining[quota] -= len(e.Text) + entryOverhead
		return true
	}
	headCount := 0
	for size := 0; headCount < len(c.entries) && size < maxEntryBytes; headCount++ {
		size += len(c.entries[headCount].Text) + entryOverhead
	}
	endsTurn := true
	for i := len(c.entries) - 1; i >= headCount; i-- {
		e := &c.entries[i]
		if e.Role != Person {
			if kept := (endsTurn || e.Role != Agent) && reserve(answers, e) || reserve(otherMessages, e); !kept {
				e.Role = ""
				c.dropped.Messages++
			}
			endsTurn = false
			continue
		}
		endsTurn = true
		if reserve(fullPrompts, e) {
			continue
		}
		if len(e.Text) > oldPromptBytes && remaining[shortenedPrompts] > oldPromptBytes+entryOverhead {
			e.Text = sanitize(c.redactor, e.Text, oldPromptBytes)
		}
		if !reserve(shortenedPrompts, e) {
			e.Role = ""
			c.dropped.Prompts++
		}
	}
	c.entries, c.addedBytes = slices.DeleteFunc(c.entries, func(e Entry) bool { return e.Role == "" }), 0
}

func (c *conversation) redacted() []Entry {
	c.trim()
	list := slices.Clone(c.entries)
	parallel.Each(len(list), func(i int) { list[i].Text = sanitize(c.redactor, list[i].Text, maxEntryBytes) })
	return list
}
