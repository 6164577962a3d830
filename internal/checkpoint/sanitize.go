package checkpoint

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
)

const (
	maxExcerptBytes = 500 // of a tool call's input or result, or an edit's lines
	// excerptContext is how much of a result is held until it is redacted. It is longer than
	// the excerpt, so that a secret that crosses the excerpt's end is still recognized.
	excerptContext = 4 << 10
)

// excerptSource returns the part of a tool's result from which its excerpt is taken later.
// There is none for a file that is likely to hold secrets.
func excerptSource(r *record) string {
	subject := strings.ToLower(cmp.Or(r.Path, text.Head(r.Text, maxExcerptBytes)))
	if containsAny(subject, ".env", "environ", ".pem", ".key", "id_rsa", "id_ed25519", "credentials", "secret", ".netrc", ".npmrc", ".pgpass") {
		return ""
	}
	return shortenSource(r.Output, excerptContext)
}

// shortenSource returns the whole words at the start of a long text, and lets its memory go.
func shortenSource(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return strings.Clone(text.HeadWords(s, n))
}

// finalize redacts a record, and then cuts its output to limit.
func (t *timeline) finalize(r *record, limit int) {
	if r.finalized {
		return
	}
	r.finalized = true
	switch r.Kind {
	case event.Command:
		r.Text = sanitize(t.redactor, r.Text, maxCommandBytes)
	case event.ToolCall:
		r.Text = t.excerpt(describeInput(r.Text))
	default:
		r.Text = sanitize(t.redactor, r.Text, maxEntryBytes)
	}
	r.Tool, r.Todos = sanitize(t.redactor, r.Tool, maxExcerptBytes), sanitizeTodos(t.redactor, r.Todos)
	switch {
	case r.Output == "":
	case r.ID != "" || r.aboutGit:
		t.finalizeOutput(r, limit)
	case r.Kind == event.Edit:
		r.Output = text.HeadWords(changedLines(sanitize(t.redactor, r.Output, 2*excerptContext)), maxExcerptBytes)
	default:
		r.Output = t.excerpt(r.Output)
	}
}

func (t *timeline) finalizeOutput(r *record, limit int) {
	output := stripEscapes(r.Output)
	fits := len(output) <= limit
	r.Output = sanitize(t.redactor, output, limit)
	if fits {
		output = r.Output
	}
	if r.Failed {
		for _, line := range importantLines(output) {
			s := output[line.from:line.to]
			if !fits {
				s = stripCallIDs(t.redactor.Substring(output, line.from, line.from+len(text.Head(s, maxOutputBytes))))
			}
			r.Lines = append(r.Lines, strings.Clone(text.CutWords(strings.TrimSpace(s), maxLineLength)))
		}
	} else if r.IsCheck() && strings.TrimSpace(r.Output) != "" {
		r.Lines = []string{text.CutWords(summaryLine(r.Output), maxLineLength)}
	}
}

// summaryLine returns the last line near the end of a check's output that reports a success,
// or else its last line.
func summaryLine(output string) string {
	lines := strings.Split(strings.TrimSpace(text.Tail(output, summaryBytes)), "\n")
	for _, line := range slices.Backward(lines) {
		if line = withoutTaskPrefix(strings.TrimSpace(line)); reportsSuccess(line) {
			return line
		}
	}
	return strings.TrimSpace(lines[len(lines)-1])
}

// excerpt returns the start of s, redacted.
func (t *timeline) excerpt(s string) string {
	s = strings.ToValidUTF8(stripEscapes(s), "\ufffd")
	end := len(text.HeadWords(s, maxExcerptBytes))
	start := stripCallIDs(t.redactor.Substring(s, 0, end))
	if strings.TrimSpace(s[end:]) != "" {
		return strings.TrimSpace(start + text.CutMark)
	}
	return start
}

// describeInput writes a tool's JSON arguments as "name: value" pairs. Without JSON's
// escapes they are shorter, and the redactor sees secrets as they were written.
func describeInput(input string) string {
	c := jsonl.NewCursor([]byte(input))
	if c.Peek() != '{' {
		return input
	}
	var pairs []string
	c.Fields(func(name []byte) {
		if key := string(name); c.Peek() == '"' {
			pairs = append(pairs, key+": "+c.Text())
		} else {
			pairs = append(pairs, key+": "+string(c.Value()))
		}
	})
	if c.Err() != nil {
		return input
	}
	return strings.Join(pairs, ", ")
}

// changedLines returns the lines that a diff adds, or else those that it removes.
func changedLines(diff string) string {
	var added, removed []string
	for line := range strings.Lines(diff) {
		switch body := strings.TrimSpace(line[1:]); {
		case body == "" || hasAnyPrefix(line, "+++ ", "--- "):
		case line[0] == '+':
			added = append(added, "+ "+body)
		case line[0] == '-':
			removed = append(removed, "- "+body)
		}
	}
	if added == nil {
		return strings.Join(removed, "\n")
	}
	return strings.Join(added, "\n")
}

func sanitizeTodos(r *redact.Redactor, todos []event.Todo) []event.Todo {
	todos = slices.Clone(todos)
	for i := range todos {
		todos[i].Text = sanitize(r, todos[i].Text, maxEntryBytes)
	}
	return todos
}

// sanitize makes s safe to store. The result is valid UTF-8 of at most limit bytes, with
// no secrets, terminal escapes or tool call ids.
func sanitize(r *redact.Redactor, s string, limit int) string {
	if s == "" {
		return ""
	}
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\ufffd")
	}
	return stripCallIDs(r.Truncate(stripEscapes(s), limit))
}
