package config

import (
	"cmp"
	"os"
	"strconv"
	"strings"
)

// Placeholders holds the values that are known only when a run starts.
type Placeholders struct{ Model, Cwd, SessionID, SystemPrompt string }

// Expand returns b with placeholders and a leading ~ expanded in Env, Command and Args.
// It drops variables and arguments that expand to "". Expanding the result again
// changes nothing.
func (b Backend) Expand(p Placeholders) Backend {
	if b.expanded {
		return b
	}
	userHome, _ := os.UserHomeDir() // if there is no home folder, {home} is empty
	model := cmp.Or(p.Model, b.Model)
	values := map[string]string{
		"model": model, "default_model": model, "pro_model": cmp.Or(b.ProModel, b.Model, model),
		"home": userHome, "cwd": p.Cwd, "session_id": p.SessionID, "system_prompt": p.SystemPrompt,
	}
	words := func(field string, written []string) (filled []string) {
		for i, word := range written {
			word = b.template(fieldKey{field, strconv.Itoa(i)}, word).expand(values)
			if word != "" {
				filled = append(filled, word)
			}
		}
		return filled
	}
	env := make(map[string]string, len(b.Env))
	for name, value := range b.Env {
		value = b.template(fieldKey{"env", name}, value).expand(values)
		if value != "" {
			env[name] = value
		}
	}
	b.Command, b.Args, b.Env, b.expanded = words("command", b.Command), words("args", b.Args), env, true
	return b
}

// A fieldKey identifies one string of a backend: the field (env, command or args), and
// the variable name or list index in that field.
type fieldKey struct{ field, key string }

// template returns the template that Load made for value. If the caller has changed the
// value since Load, it is treated as text from the config file.
func (b Backend) template(at fieldKey, value string) template {
	if t, ok := b.templates[at]; ok && t.String() == value {
		return t
	}
	return template{{text: value}}
}

// A template is a string that records which of its parts came from ${VAR}.
type template []segment

type segment struct {
	text     string
	variable string // empty if the text was written in the config
}

// maxDefaultDepth limits the nesting of defaults, as in ${A:-${B:-…}}.
const maxDefaultDepth = 8

// newTemplate expands ${VAR} and ${VAR:-default}. Any other `$` is text.
func newTemplate(s string, getenv func(string) string) template {
	return template(nil).add(s, getenv, maxDefaultDepth)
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
			t = append(t, segment{text: before}, segment{text: value, variable: name})
			if value == "" {
				t = t.add(fallback, getenv, depth-1)
			}
		} else {
			t = append(t, segment{text: before + "${" + rest[:end+1]})
		}
		s = rest[end+1:]
	}
	return append(t, segment{text: s})
}

// closingBrace returns the index of the first unmatched `}` in s, or -1.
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

// expand replaces placeholders and a leading ~. It does not change the parts of t that
// came from variables.
func (t template) expand(values map[string]string) string {
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "{"+name+"}", value)
	}
	if t.escapesBraces(values) {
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
		if userHome, err := os.UserHomeDir(); tilde && p.variable == "" && err == nil {
			s.WriteString(userHome)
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

// escapesBraces reports whether t escapes every literal brace by doubling it, as
// configs written for handoff-cli do. It is false for plain JSON, even if that ends in
// `}}`.
func (t template) escapesBraces(values map[string]string) bool {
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
