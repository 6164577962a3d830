package codex

import (
	"strconv"
	"strings"

	"handoff/internal/plumbing/jsonl"
)

// In code mode the model calls its tools from JavaScript. Plans, and in some versions
// commands, are then recorded only in that source code. This file finds the calls whose
// argument is a literal. It does not run any code.

// scriptCalls returns the commands, patches and plans in a script, in order.
func scriptCalls(code string) []*call {
	var found []*call
	tokens := tokenize(code)
	r := &literalReader{tokens: tokens, declared: map[string]any{}}
	for i := 0; i+3 < len(tokens); i++ {
		switch t := tokens[i:]; {
		case (t[0].is("const") || t[0].is("let") || t[0].is("var")) && t[2].is("="):
			r.declared[t[1].text] = r.valueAt(i+3, false)
		case t[0].is("tools") && t[1].is(".") && t[3].is("("):
			input, ok := "", false
			switch argument := r.valueAt(i+4, true).(type) {
			case string:
				input, ok = argument, true
			case object:
				encoded, err := jsonl.Encode(argument)
				input, ok = string(encoded), err == nil
			}
			if c := newCall(t[2].text, input); ok && c.text != "" && (c.kind == commandCall || c.kind == patchCall || c.kind == planCall) {
				found = append(found, c)
			}
		}
	}
	return found
}

// A token is a word, a punctuation mark, or the content of a string.
type token struct {
	text   string
	quoted bool
}

func (t token) is(text string) bool { return !t.quoted && t.text == text }

func tokenize(code string) []token {
	var tokens []token
	inWord := func(c rune) bool {
		return c == '_' || c == '$' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
	}
	for code = strings.TrimSpace(code); code != ""; code = strings.TrimLeft(code, " \t\r\n") {
		var t token
		switch rest := strings.TrimLeftFunc(code, inWord); {
		case strings.HasPrefix(code, "//"):
			_, code, _ = strings.Cut(code, "\n")
			continue
		case strings.HasPrefix(code, "/*"):
			_, code, _ = strings.Cut(code, "*/")
			continue
		case strings.HasPrefix(code, "String.raw`"):
			t.text, code, _ = strings.Cut(code[len("String.raw`"):], "`")
			t.quoted = true
		case code[0] == '"' || code[0] == '\'' || code[0] == '`':
			t, code = readString(code)
		case len(rest) < len(code):
			t.text, code = code[:len(code)-len(rest)], rest
		default:
			t.text, code = code[:1], code[1:]
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// readString reads the string at the start of code. It returns the token "?" in two cases:
// a template with ${…} is not a literal, and a quote that is not closed on its line was
// part of a regular expression.
func readString(code string) (t token, rest string) {
	var content strings.Builder
	quote, interpolated := code[0], false
	for rest = code[1:]; rest != "" && rest[0] != quote && (rest[0] != '\n' || quote == '`'); {
		if rest[0] != '\\' || len(rest) == 1 {
			interpolated = interpolated || quote == '`' && strings.HasPrefix(rest, "${")
			content.WriteByte(rest[0])
			rest = rest[1:]
		} else if r, _, tail, err := strconv.UnquoteChar(rest, quote); err == nil {
			content.WriteRune(r)
			rest = tail
		} else {
			content.WriteString(strings.TrimSuffix(rest[1:2], "\n"))
			rest = rest[2:]
		}
	}
	if interpolated || rest == "" || rest[0] != quote {
		return token{text: "?"}, rest[min(1, len(rest)):]
	}
	return token{text: content.String(), quoted: true}, rest[1:]
}

// A literalReader reads strings, and the lists and objects that hold them. Any
// other expression is nil.
type literalReader struct {
	tokens   []token
	declared map[string]any // the variables declared so far
	// resolveVariables is true only for a call's argument. If declarations could refer to
	// each other, their values could grow without limit.
	resolveVariables bool
	pos              int
	steps            int
}

// Limits on nesting and on work, which keep a strange script cheap to read.
const (
	maxDepth = 6
	maxSteps = 200_000
)

func (r *literalReader) valueAt(i int, variables bool) any {
	r.pos, r.resolveVariables = i, variables
	return r.value(0)
}

func (r *literalReader) next() token {
	r.pos, r.steps = r.pos+1, r.steps+1
	if r.pos > len(r.tokens) || r.steps > maxSteps {
		return token{}
	}
	return r.tokens[r.pos-1]
}

func (r *literalReader) peek() token {
	t := r.next()
	r.pos--
	return t
}

// value reads one expression, and stops before the comma or bracket after it.
func (r *literalReader) value(depth int) (v any) {
	switch t := r.peek(); {
	case t.quoted:
		v = r.next().text
	case t.is("[") && depth < maxDepth:
		list := []any{}
		r.elements(func() { list = append(list, r.value(depth+1)) })
		v = list
	case t.is("{") && depth < maxDepth:
		fields := object{}
		r.elements(func() {
			name := r.peek().text
			r.next()
			if r.peek().is(":") {
				r.next()
			} else {
				r.pos-- // shorthand for a variable of the same name
			}
			fields[name] = r.value(depth + 1)
		})
		v = fields
	case r.resolveVariables && r.declared[t.text] != nil:
		v = r.declared[r.next().text]
	}
	if depth == 0 { // a statement need not end with a semicolon
		if t := r.peek(); t.is("+") || t.is(".") {
			return nil
		}
		return v
	}
	if r.skipRest() {
		return nil
	}
	return v
}

// skipRest moves to the end of an element, and reports whether it skipped any tokens.
func (r *literalReader) skipRest() bool {
	for start, nested := r.pos, 0; ; r.next() {
		t := r.peek()
		closes := t.is(")") || t.is("]") || t.is("}")
		switch {
		case t == (token{}), nested == 0 && (closes || t.is(",")):
			return r.pos > start
		case closes:
			nested--
		case t.is("("), t.is("["), t.is("{"):
			nested++
		}
	}
}

// elements calls read for each element between a pair of brackets.
func (r *literalReader) elements(read func()) {
	for r.next(); !r.peek().is("]") && !r.peek().is("}"); {
		read()
		if !r.peek().is(",") {
			break
		}
		r.next()
	}
	r.next()
}
