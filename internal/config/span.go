package config

import "strings"

// The YAML parser does not report where a value ends, so this file scans the text to
// find a mapping's entries. It is only given YAML that parsed without errors.

// An entrySpan is the location of one mapping entry in a file, in byte offsets.
type entrySpan struct {
	key    string
	start  int  // offset of the key
	value  int  // offset just after the colon
	end    int  // end of the value in flow style, or of its last line in block style
	indent int  // the key's column; -1 for the span of the whole file
	inFlow bool // whether the entry is in a flow mapping: {a: b}
}

// A valueSpan is the location of an entry's value, and of the entries inside it.
type valueSpan struct {
	start   int  // offset of the value, after any anchor or tag
	first   byte // the value's first character; zero if there is no value
	entries []entrySpan
}

func (o valueSpan) find(key string) (entrySpan, bool) {
	for _, m := range o.entries {
		if m.key == key {
			return m, true
		}
	}
	return entrySpan{}, false
}

// scanValue locates the value of an entry.
func scanValue(s string, parent entrySpan) valueSpan {
	s = s[:parent.end]
	at := skipBlank(s, parent.value)
	for at < len(s) && (strings.IndexByte("&!%", s[at]) >= 0 || strings.HasPrefix(s[at:], "---")) {
		if s[at] == '%' {
			at = lineEnd(s, at)
		}
		at = skipBlank(s, at+strings.IndexAny(s[at:]+" ", " \t\r\n"))
	}
	switch {
	case at == len(s):
		return valueSpan{start: at}
	case s[at] == '{':
		return valueSpan{at, '{', scanFlowEntries(s, at+1)}
	}
	return valueSpan{at, s[at], scanBlockEntries(s, at)}
}

func scanBlockEntries(s string, at int) (entries []entrySpan) {
	indent := at - lineStart(s, at)
	for at < len(s) {
		column, last := at-lineStart(s, at), len(entries)-1
		m, isKey := entryAt(s, at, false)
		switch {
		case column == indent && isKey:
			m.indent, m.end = indent, lineEnd(s, at)
			entries = append(entries, m)
		case last < 0 || column == 0 && (strings.HasPrefix(s[at:], "---") || strings.HasPrefix(s[at:], "...")):
			return entries
		case column > indent || s[at] != '#': // a comment that is not indented belongs to the next entry
			entries[last].end = lineEnd(s, at)
		}
		at = len(s) - len(strings.TrimLeft(s[lineEnd(s, at):], " \t\r\n"))
	}
	return entries
}

func scanFlowEntries(s string, at int) (entries []entrySpan) {
	for {
		m, ok := entryAt(s, skipBlank(s, at), true)
		if !ok {
			return entries
		}
		m.end = m.value
		depth := 0
		for at = skipBlank(s, m.value); at < len(s) && (depth > 0 || s[at] != ',' && s[at] != '}'); at = skipBlank(s, m.end) {
			m.end = at + 1
			switch s[at] {
			case '{', '[':
				depth++
			case '}', ']':
				depth--
			default:
				m.end = max(m.end, scalarEnd(s, at, true))
			}
		}
		entries = append(entries, m)
		if !strings.HasPrefix(s[at:], ",") {
			return entries
		}
		at++
	}
}

// entryAt reads the key at a position, and reports whether there is one.
func entryAt(s string, at int, inFlow bool) (entrySpan, bool) {
	if at == len(s) || s[at] == '#' || strings.HasPrefix(s[at:], "- ") {
		return entrySpan{}, false
	}
	end := scalarEnd(s, at, inFlow)
	rest := strings.TrimLeft(s[end:], " \t")
	m := entrySpan{key: strings.Trim(s[at:end], `"'`), start: at, value: len(s) - len(rest) + 1, inFlow: inFlow}
	return m, strings.HasPrefix(rest, ":")
}

// scalarEnd returns the end of the quoted or plain scalar that begins at a position.
func scalarEnd(s string, at int, inFlow bool) int {
	if quote := s[at]; quote == '"' || quote == '\'' {
		for i := at + 1; i < len(s); i++ {
			switch {
			case quote == '"' && s[i] == '\\', quote == '\'' && strings.HasPrefix(s[i:], "''"):
				i++
			case s[i] == quote:
				return i + 1
			}
		}
		return len(s)
	}
	end := at
	for i, stop := at, lineEnd(s, at); i < stop; i++ {
		switch c := s[i]; {
		case c == ' ' || c == '\t':
		case c == '#' && i > end, inFlow && strings.IndexByte(",[]{}", c) >= 0,
			c == ':' && (i+1 == stop || strings.IndexByte(" \t", s[i+1]) >= 0):
			return end
		default:
			end = i + 1
		}
	}
	return end
}

// skipBlank returns the first position, starting from at, that is not in white space or
// a comment.
func skipBlank(s string, at int) int {
	for {
		at = len(s) - len(strings.TrimLeft(s[at:], " \t\r\n"))
		if !strings.HasPrefix(s[at:], "#") {
			return at
		}
		at = lineEnd(s, at)
	}
}

func lineStart(s string, at int) int { return strings.LastIndexByte(s[:at], '\n') + 1 }

// lineEnd returns the position of the next line break, or len(s).
func lineEnd(s string, at int) int {
	if n := strings.IndexAny(s[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(s)
}
