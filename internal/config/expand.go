package config

import (
	"cmp"
	"os"
	"strconv"
	"strings"
)

// Placeholders holds what only a run knows.
type Placeholders struct{ Model, Cwd, SessionID, SystemPrompt string }

// Expand returns b with placeholders and a leading ~ filled in throughout Env,
// Command and Args, and without the variables and arguments that end up empty.
// Expanding the result again changes nothing.
func (b Backend) Expand(p Placeholders) Backend {
	if b.expanded {
		return b
	}
	user, _ := os.UserHomeDir() // without one, {home} is empty
	model := cmp.Or(p.Model, b.Model)
	values := map[string]string{
		"model": model, "default_model": model, "pro_model": cmp.Or(b.ProModel, b.Model, model),
		"home": user, "cwd": p.Cwd, "session_id": p.SessionID, "system_prompt": p.SystemPrompt,
	}
	words := func(field string, written []string) (filled []string) {
		for i, word := range written {
			word = b.template(place{field, strconv.Itoa(i)}, word).expand(values)
			if word != "" {
				filled = append(filled, word)
			}
		}
		return filled
	}
	env := make(map[string]string, len(b.Env))
	for name, value := range b.Env {
		value = b.template(place{"env", name}, value).expand(values)
		if value != "" {
			env[name] = value
		}
	}
	b.Command, b.Args, b.Env, b.expanded = words("command", b.Command), words("args", b.Args), env, true
	return b
}

// A place is where in a backend a string stands: a field, and a name or index.
type place struct{ field, key string }

// template returns how value was written. One that the caller has put there
// since Load counts as written.
func (b Backend) template(at place, value string) template {
	if t, ok := b.templates[at]; ok && t.String() == value {
		return t
	}
	return template{{text: value}}
}

// A template is a string that remembers which parts of it came from ${VAR}.
type template []piece

type piece struct {
	text     string
	variable string // empty if the text was written in the config
}

// maxDefaults bounds how deep ${A:-${B:-…}} is followed.
const maxDefaults = 8

// newTemplate expands ${VAR} and ${VAR:-default}. Any other `$` is text.
func newTemplate(s string, getenv func(string) string) template {
	return template(nil).add(s, getenv, maxDefaults)
}

func (t template) add(s string, getenv func(string) string, depth int) template {
	for depth > 0 {
		before, rest, _ := strings.Cut(s, "${")
		end := closingBrace(rest)
		if end < 0 {
			break
		}
		name, fallback, _ := strings.Cut(rest[:end], ":-")
		if isVariable(name) {
			value := getenv(name)
			t = append(t, piece{text: before}, piece{text: value, variable: name})
			if value == "" {
				t = t.add(fallback, getenv, depth-1)
			}
		} else {
			t = append(t, piece{text: before + "${" + rest[:end+1]})
		}
		s = rest[end+1:]
	}
	return append(t, piece{text: s})
}

// closingBrace returns the index of the first `}` that s did not open, or -1.
func closingBrace(s string) int {
	open := 0
	for i := range len(s) {
		switch s[i] {
		case '{':
			open++
		case '}':
			open--
			if open < 0 {
				return i
			}
		}
	}
	return -1
}

func isVariable(name string) bool {
	const characters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
	return name != "" && strings.Trim(name, characters) == ""
}

func (t template) String() string {
	var s strings.Builder
	for _, p := range t {
		s.WriteString(p.text)
	}
	return s.String()
}

// expand fills in placeholders and a leading ~ in the written parts of t.
func (t template) expand(values map[string]string) string {
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "{"+name+"}", value)
	}
	if t.doublesBraces(values) {
		pairs = append(pairs, "{{", "{", "}}", "}")
	}
	fill := strings.NewReplacer(pairs...)
	whole := t.String()
	tilde := whole == "~" || strings.HasPrefix(whole, "~/") || strings.HasPrefix(whole, "~"+string(os.PathSeparator))
	var s strings.Builder
	for _, p := range t {
		if p.text == "" {
			continue
		}
		if user, err := os.UserHomeDir(); tilde && p.variable == "" && err == nil {
			s.WriteString(user)
			p.text = p.text[1:]
		}
		tilde = false
		if p.variable == "" {
			p.text = fill.Replace(p.text)
		}
		s.WriteString(p.text)
	}
	return s.String()
}

// doublesBraces reports whether t writes every literal brace twice, as
// handoff-cli required. Plain JSON never does, though it may end in `}}`.
func (t template) doublesBraces(values map[string]string) bool {
	pairs := []string{"{{", "", "}}", ""}
	for name := range values {
		pairs = append(pairs, "{"+name+"}", "")
	}
	strip := strings.NewReplacer(pairs...)
	doubled := false
	for _, p := range t {
		if p.variable != "" {
			continue
		}
		if strings.ContainsAny(strip.Replace(p.text), "{}") {
			return false
		}
		doubled = doubled || strings.Contains(p.text, "{{")
	}
	return doubled
}
