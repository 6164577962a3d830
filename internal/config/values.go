package config

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"unicode"
)

// checkScalar returns an error unless n is one string that can be used as a command
// argument or an environment variable.
func (n *node) checkScalar() error {
	name := cmp.Or(n.key, "this item")
	if n.kind == list || n.kind == mapping {
		return n.errorf("%s must be a single value\nQuote a value that begins with `{` or `[`, or holds `: `.", name)
	}
	if strings.ContainsRune(n.text, 0) {
		return n.errorf("%s holds a NUL character", name)
	}
	return nil
}

// optionalText returns a scalar's original text, or nil if it has no value.
func (n *node) optionalText() (*string, error) {
	if err := n.checkScalar(); err != nil || n.kind == null {
		return nil, err
	}
	return &n.text, nil
}

// expandedText returns a scalar's text with ${VAR} expanded and spaces trimmed.
func (n *node) expandedText() (string, error) {
	written, err := n.optionalText()
	if written == nil {
		return "", err
	}
	return strings.TrimSpace(newTemplate(*written, ShellValue).String()), nil
}

// parseWith calls parse with n's expanded text, unless that is empty. It adds the file
// and line to any error.
func (n *node) parseWith(parse func(string) error) error {
	s, err := n.expandedText()
	if s == "" {
		return err
	}
	if err := parse(s); err != nil {
		return n.errorf("%w", err)
	}
	return nil
}

// parseBool calls set with n's value, unless that is empty.
func (n *node) parseBool(set func(bool)) error {
	return n.parseWith(func(s string) error {
		switch strings.ToLower(s) {
		case "true", "yes", "on":
			set(true)
		case "false", "no", "off":
			set(false)
		default:
			return errors.New(n.key + " must be true or false")
		}
		return nil
	})
}

// items returns the scalars of a list. If n is a string, split divides it into items.
func (n *node) items(split func(string) ([]string, error)) ([]*node, error) {
	items := n.children
	switch n.kind {
	case mapping:
		return nil, n.errorf("%s must be a string or a list\nQuote a value that begins with `{`.", n.key)
	case scalar:
		words, err := split(n.text)
		if err != nil {
			return nil, n.errorf("%s: %w", n.key, err)
		}
		for _, word := range words {
			items = append(items, &node{position: n.position, kind: scalar, text: word})
		}
	}
	for _, item := range items {
		if err := item.checkScalar(); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// names returns the names in a list or in a comma-separated string.
func (n *node) names() ([]string, error) {
	items, err := n.items(func(s string) ([]string, error) { return []string{s}, nil })
	var names []string
	for _, item := range items {
		for name := range strings.SplitSeq(newTemplate(item.text, os.Getenv).String(), ",") {
			name = strings.TrimSpace(name)
			if name != "" {
				names = append(names, name)
			}
		}
	}
	return names, err
}

// SplitWords splits s at spaces outside quotes and braces. Quotes inside braces are
// kept, so that JSON stays valid. A backslash is not an escape, so that Windows paths
// work.
func SplitWords(s string) ([]string, error) {
	var (
		words  []string
		word   strings.Builder
		quote  rune
		braces int
	)
	for _, r := range s + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && braces == 0 && (r == '"' || r == '\''):
			quote = r
		case quote == 0 && braces == 0 && unicode.IsSpace(r):
			if word.Len() > 0 {
				words = append(words, word.String())
				word.Reset()
			}
		default:
			word.WriteRune(r)
			if quote == 0 && r == '{' {
				braces++
			} else if quote == 0 && r == '}' && braces > 0 {
				braces--
			}
		}
	}
	if quote != 0 || braces > 0 {
		return nil, errors.New("a quote or brace is not closed\nClose it, or write a list with one item for each argument.")
	}
	return words, nil
}
