package search

import (
	"iter"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
)

// The limits of one entry, in bytes. A longer one loses its middle.
const (
	maxSaid    = text.MB
	maxCommand = 64 << 10
	maxLine    = 400
	// maxNotableLines is how many lines of a successful command's output are kept.
	maxNotableLines = 12
)

// A role says what an entry is. It is stored as its byte.
type role byte

const (
	person   role = 'p'
	agent    role = 'a'
	subagent role = 's'
	summary  role = 'u' // of a compaction
	brief    role = 'b' // in a prompt
	command  role = 'c'
	commit   role = 'g' // the line that git prints for a new one
	edit     role = 'e' // the path
	failure  role = 'f'
	title    role = 't'
	about    role = 'i' // ids, folder and harness
)

func (r role) String() string {
	return map[role]string{
		person: "person", agent: "agent", subagent: "subagent", summary: "summary", brief: "brief", command: "command",
		commit: "commit", edit: "edit", failure: "error", title: "title", about: "session",
	}[r]
}

// entries is the redacted text of a chunk: for each entry its role, its text and a zero byte.
type entries []byte

func (e *entries) add(r role, redacted string) {
	if redacted != "" {
		*e = append(append(append(*e, byte(r)), strings.ReplaceAll(redacted, "\x00", " ")...), 0)
	}
}

func (e entries) all() iter.Seq2[role, string] {
	return func(yield func(role, string) bool) {
		for entry := range strings.SplitSeq(string(e), "\x00") {
			if entry != "" && !yield(role(entry[0]), entry[1:]) {
				return
			}
		}
	}
}

// addEvent adds what can be searched of an event. That leaves out reasoning, what files and
// tools gave to the agent, and the content of edits.
func (e *entries) addEvent(ev event.Event, r *redact.Redactor) {
	add := func(who role, s string, limit int) {
		if strings.TrimSpace(s) != "" {
			e.add(who, checkpoint.Clean(r, s, limit))
		}
	}
	switch ev.Kind {
	case event.Prompt:
		for rest := ev.Text; rest != ""; {
			before, briefed, after := checkpoint.CutBrief(rest)
			add(speaker(ev), before, maxSaid)
			add(brief, briefed, maxSaid)
			rest = after
		}
	case event.Message, event.Plan:
		add(speaker(ev), ev.Text, maxSaid)
	case event.Compaction:
		add(summary, ev.Text, maxSaid)
	case event.Error:
		add(failure, ev.Text, maxCommand)
	case event.Command:
		add(command, ev.Text, maxCommand)
		if ev.Outcome != event.Failed {
			e.addNotableLines(ev, r)
		}
	case event.Edit:
		if ev.Outcome != event.Failed && ev.Outcome != event.NotRun {
			add(edit, ev.Path, maxCommand)
		}
	default:
	}
	if ev.Outcome == event.Failed {
		for _, line := range checkpoint.ErrorLines(r, ev.Output) {
			e.add(failure, line)
		}
	}
}

func speaker(e event.Event) role {
	switch {
	case e.Subagent && !e.Reply:
		return subagent
	case e.Kind == event.Prompt:
		return person
	}
	return agent
}

// addNotableLines adds the new commits and the plain errors in the output of a command
// that did not fail. A pipe to `tail` hides a test's exit code.
func (e *entries) addNotableLines(ev event.Event, r *redact.Redactor) {
	usesGit, from, count := strings.Contains(ev.Text, "git"), 0, 0
	for line := range strings.Lines(ev.Output) {
		var kind role
		switch {
		case isErrorLine(line):
			kind = failure
		case usesGit && isCommitLine(line):
			kind = commit
		}
		if kind != 0 && count < maxNotableLines {
			count++
			e.add(kind, checkpoint.Clean(r, r.Substring(ev.Output, from, from+len(text.Head(line, maxLine))), 2*maxLine))
		}
		from += len(line)
	}
}

func isErrorLine(line string) bool {
	first, rest, _ := strings.Cut(text.Head(line, 60), " ")
	switch first {
	case "panic:", "fatal:", "error:", "ERROR:", "FAIL", "FAILED":
		return true
	case "---":
		return strings.HasPrefix(rest, "FAIL")
	}
	return strings.HasSuffix(first, "Error:") || strings.HasSuffix(first, "Exception:") || strings.HasPrefix(first, "error[")
}

// isCommitLine recognizes "[main 1a2b3c4] Subject".
func isCommitLine(line string) bool {
	if !strings.HasPrefix(line, "[") {
		return false
	}
	head, _, closed := strings.Cut(line, "] ")
	hash := head[strings.LastIndex(head, " ")+1:]
	return closed && len(hash) >= shortHash && strings.Trim(hash, "0123456789abcdef") == ""
}

// columns returns the tokens of the entries, for each column of the FTS5 table.
func (e entries) columns() []any {
	var personal, other, parts, identity strings.Builder
	for r, s := range e.all() {
		column := &other
		switch r {
		case person, title:
			column = &personal
		case about:
			column = &identity
		default:
		}
		for t := range tokens(s) {
			column.WriteString(t.folded)
			column.WriteByte(' ')
			for part := range t.laterParts(s) {
				parts.WriteString(part)
				parts.WriteByte(' ')
			}
		}
		column.WriteString(boundary + " ")
	}
	return []any{personal.String(), other.String(), parts.String(), identity.String()}
}
