package config

import "strings"

// The parser does not say where a value ends, so this file finds a mapping's
// entries in the text itself. It is only given YAML that has been parsed.

// A member is where one entry of a mapping lies in a file's text.
type member struct {
	key    string
	start  int  // of its key
	value  int  // just after its colon
	end    int  // of its value or, outside braces, of its last line
	indent int  // its column; -1 for the file as a whole
	braced bool // whether it stands inside braces
}

// An outline is the value of a member, seen as a mapping.
type outline struct {
	start   int  // of the value, after any anchor or tag
	first   byte // the character there; zero if there is no value
	members []member
}

func (o outline) find(key string) (member, bool) {
	for _, m := range o.members {
		if m.key == key {
			return m, true
		}
	}
	return member{}, false
}

// outlineOf reads the value of a member.
func outlineOf(s string, in member) outline {
	s = s[:in.end]
	at := skipBlank(s, in.value)
	for at < len(s) && (strings.IndexByte("&!%", s[at]) >= 0 || strings.HasPrefix(s[at:], "---")) {
		if s[at] == '%' {
			at = lineEnd(s, at)
		}
		at = skipBlank(s, at+strings.IndexAny(s[at:]+" ", " \t\r\n"))
	}
	switch {
	case at == len(s):
		return outline{start: at}
	case s[at] == '{':
		return outline{at, '{', bracedMembers(s, at+1)}
	}
	return outline{at, s[at], indentedMembers(s, at)}
}

func indentedMembers(s string, at int) (members []member) {
	indent := at - lineStart(s, at)
	for at < len(s) {
		column, last := at-lineStart(s, at), len(members)-1
		m, isKey := memberAt(s, at, false)
		switch {
		case column == indent && isKey:
			m.indent, m.end = indent, lineEnd(s, at)
			members = append(members, m)
		case last < 0 || column == 0 && (strings.HasPrefix(s[at:], "---") || strings.HasPrefix(s[at:], "...")):
			return members
		case column > indent || s[at] != '#': // a comment that is not indented is about what follows
			members[last].end = lineEnd(s, at)
		}
		at = len(s) - len(strings.TrimLeft(s[lineEnd(s, at):], " \t\r\n"))
	}
	return members
}

func bracedMembers(s string, at int) (members []member) {
	for {
		m, ok := memberAt(s, skipBlank(s, at), true)
		if !ok {
			return members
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
		members = append(members, m)
		if !strings.HasPrefix(s[at:], ",") {
			return members
		}
		at++
	}
}

// memberAt reads the key that begins at a position, if one does.
func memberAt(s string, at int, braced bool) (member, bool) {
	if at == len(s) || s[at] == '#' || strings.HasPrefix(s[at:], "- ") {
		return member{}, false
	}
	end := scalarEnd(s, at, braced)
	rest := strings.TrimLeft(s[end:], " \t")
	m := member{key: strings.Trim(s[at:end], `"'`), start: at, value: len(s) - len(rest) + 1, braced: braced}
	return m, strings.HasPrefix(rest, ":")
}

// scalarEnd returns the end of the quoted or plain scalar that begins at a position.
func scalarEnd(s string, at int, braced bool) int {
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
		case c == '#' && i > end, braced && strings.IndexByte(",[]{}", c) >= 0,
			c == ':' && (i+1 == stop || strings.IndexByte(" \t", s[i+1]) >= 0):
			return end
		default:
			end = i + 1
		}
	}
	return end
}

// skipBlank returns the first position from at on that is no space or comment.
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

// lineEnd returns where a line's break begins.
func lineEnd(s string, at int) int {
	if n := strings.IndexAny(s[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(s)
}
