package checkpoint

import (
	"slices"

	"handoff/internal/event"
)

// The size limits of a timeline. Only a very long one reaches them.
const (
	trimEvery   = 7 << 20 // bytes added
	recordBytes = 256     // the memory of a record without its texts

	maxEntryBytes   = 256 << 10
	maxPromptBytes  = 2 << 20
	maxMessageBytes = 1 << 20
	oldPromptBytes  = 1 << 10 // old prompts are shortened to this size before any is dropped
	entryOverhead   = 48      // added to each entry's size, so that empty entries count too

	maxRecords               = 1000 // of commands and failures
	maxToolCalls             = 200  // of edits and tool calls that did not fail
	maxOldRecords            = 300  // of older commands that Status needs
	maxCommandBytes          = 4 << 10
	maxOutputBytes           = 64 << 10 // for one failure; other records get a quarter of this
	maxTotalOutput           = 1 << 20  // for all records that are not unresolved
	maxTotalUnresolvedOutput = 4 << 20  // for all unresolved records
)

// A trimmer decides which records stay. It sees them newest first.
type trimmer struct {
	*timeline

	// The bytes left for each kind of text. Answers that end a turn have their own quota, so
	// that messages from the middle of a turn cannot displace them.
	fullPrompts, shortenedPrompts, answers, otherMessages int
	midTurn                                               bool

	evidence, oldEvidence, toolCalls             int // counts of what was kept
	commandBytes, outputBytes, failedOutputBytes int
	seen                                         map[[2]string]bool
}

// trim marks the unresolved records, and drops or shortens records to fit the limits.
func (t *timeline) trim() {
	opening, size := 0, 0 // the opening of the conversation is always kept
	for i, r := range t.records {
		r.Unresolved = r == t.stopError
		if size < maxEntryBytes && r.Role() != "" {
			opening, size = i+1, size+len(r.Text)+entryOverhead
		}
	}
	for _, f := range t.failures.list {
		f.value.Unresolved = true
	}
	m := trimmer{
		timeline: t, seen: map[[2]string]bool{},
		fullPrompts: maxPromptBytes / 2, shortenedPrompts: maxPromptBytes / 2, answers: maxMessageBytes / 2, otherMessages: maxMessageBytes / 2,
	}
	for i, r := range slices.Backward(t.records) {
		if (i >= opening || r.Role() == "") && !m.keeps(r) {
			t.records[i] = nil
		}
	}
	t.records, t.addedBytes = slices.DeleteFunc(t.records, func(r *record) bool { return r == nil }), 0
}

func (m *trimmer) keeps(r *record) bool {
	switch {
	case r.Kind == event.Prompt:
		return m.keepsPrompt(r)
	case r.Role() != "":
		return m.keepsMessage(r)
	case r.ID != "":
		return m.keepsEvidence(r)
	case r.IsAction():
		needed := r.changedFile() && m.isLatest("edit", r.Path) || r.aboutGit
		m.toolCalls++
		if m.toolCalls > maxToolCalls && !r.aboutGit {
			r.Output = ""
		}
		return needed || m.toolCalls <= maxToolCalls
	case r.IsPlan():
		return m.isLatest("written plan", "")
	}
	return m.isLatest(string(r.Kind), "") // the todos, or the branch
}

// isLatest reports whether no newer record had the same kind and key.
func (m *trimmer) isLatest(kind, key string) bool {
	seen := m.seen[[2]string{kind, key}]
	m.seen[[2]string{kind, key}] = true
	return !seen
}

// reserve takes the size of r's text from a quota, if that much is left.
func reserve(quota *int, r *record) bool {
	size := len(r.Text) + entryOverhead
	if size > *quota {
		return false
	}
	*quota -= size
	return true
}

func (m *trimmer) keepsPrompt(r *record) bool {
	m.midTurn = false
	if reserve(&m.fullPrompts, r) {
		return true
	}
	if len(r.Text) > oldPromptBytes && m.shortenedPrompts > oldPromptBytes+entryOverhead {
		r.Text = sanitize(m.redactor, r.Text, oldPromptBytes)
	}
	kept := reserve(&m.shortenedPrompts, r)
	if !kept {
		m.dropped.Prompts++
	}
	return kept
}

func (m *trimmer) keepsMessage(r *record) bool {
	kept := (!m.midTurn || r.Role() != Agent) && reserve(&m.answers, r) || reserve(&m.otherMessages, r)
	m.midTurn = true
	if !kept {
		m.dropped.Messages++
	}
	return kept
}

func (m *trimmer) keepsEvidence(r *record) bool {
	needed := r.checkKey != "" && m.isLatest("check", r.checkKey) || r.aboutGit || r.Running
	m.evidence++
	m.commandBytes += len(r.Text)
	if r.Unresolved {
		m.failedOutputBytes += len(r.Output)
		if m.failedOutputBytes > maxTotalUnresolvedOutput {
			m.finalize(r, maxOutputBytes/8)
		}
		return true
	}
	if m.evidence > maxRecords || m.commandBytes > maxTotalUnresolvedOutput {
		if !needed || m.oldEvidence >= maxOldRecords {
			m.dropped.Evidence++
			return false
		}
		m.oldEvidence++
		r.Text = shortenSource(r.Text, 2*maxCommandBytes)
	}
	m.outputBytes += min(len(r.Output), maxTotalOutput/8)
	switch {
	case m.outputBytes > maxTotalOutput && r.aboutGit:
		m.finalize(r, maxCommandBytes)
	case m.outputBytes > maxTotalOutput:
		r.Output = ""
	case len(r.Output) > maxTotalOutput:
		m.finalize(r, maxOutputBytes)
	}
	return true
}
