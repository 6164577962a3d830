package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"handoff/internal/access"
	"handoff/internal/plumbing/text"
)

// settings gives the merged tree its meaning.
func (l *loader) settings(c *Config, root *node) error {
	for _, n := range root.children {
		var err error
		switch n.key {
		case "include":
		case "backends":
			err = l.backends(c, n)
		case "system_prompt":
			c.SystemPrompt, err = n.optional()
		case "language":
			err = n.set(func(s string) (err error) { c.Language, err = text.ParseLanguage(s); return err })
		case "reminder":
			err = l.reminder(&c.Reminder, n)
		case "default_backend", "fast_backend":
			l.retired(n, "the first backend is the default")
		case "default_model", "pro_model", "backend_template", "backend_types", "type_defaults":
			l.retired(n, "each backend has its own settings")
		default:
			if !strings.HasPrefix(n.key, "x-") { // a place to keep anchors
				l.skip(n.errorf("unknown key %q", n.key))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) retired(n *node, instead string) {
	l.warn(n.errorf("%s is retired and can be removed: %s", n.key, instead))
}

func (l *loader) backends(c *Config, all *node) error {
	if all.kind != mapping || len(all.children) == 0 {
		return all.errorf("backends must map at least one name to its settings\nRemove the key to use the built-in backends.")
	}
	for _, n := range all.children {
		b, err := l.backend(n)
		if err != nil {
			return err
		}
		c.Backends = append(c.Backends, b)
	}
	for i, b := range c.Backends {
		for j, name := range b.Fallback {
			next, ok := c.Backend(name)
			if !ok || next.Name == b.Name {
				return all.children[i].get("fallback").errorf("fallback %q is not another backend of this config", name)
			}
			b.Fallback[j] = next.Name
		}
	}
	return nil
}

func (l *loader) backend(entry *node) (Backend, error) {
	b := Backend{Name: entry.key, Type: l.Type, Env: map[string]string{}, file: entry.file, templates: map[place]template{}}
	// A name becomes part of a folder's name and of a list with commas.
	if b.Name == "" || strings.ContainsAny(b.Name, `/\,`) || strings.ContainsFunc(b.Name, unicode.IsControl) {
		return b, entry.errorf("%q cannot name a backend\nUse letters, digits and hyphens.", b.Name)
	}
	if entry.kind != mapping && entry.kind != null {
		return b, entry.errorf("backend %q must hold settings such as `type:` and `model:`", b.Name)
	}
	for _, n := range entry.children {
		var err error
		switch n.key {
		case "type":
			err = n.set(func(s string) error { return l.setType(&b, s) })
		case "description":
			b.Description, err = n.value()
		case "model":
			b.Model, err = n.value()
		case "pro_model":
			b.ProModel, err = n.value()
		case "account":
			b.Account, err = n.value()
		case "access":
			err = n.set(func(s string) (err error) { b.Access, err = access.Parse(s); return err })
		case "max_parallel":
			err = n.set(b.setMaxParallel)
		case "system_prompt":
			b.SystemPrompt, err = n.optional()
		case "fallback":
			b.Fallback, err = n.names()
		case "command":
			b.Command, err = l.words(&b, n, splitCommand)
		case "args":
			b.Args, err = l.words(&b, n, splitWords)
		case "env":
			err = l.env(&b, n)
		case "pty":
			l.retired(n, "no harness needs a terminal")
		case "session_flags", "session_id_flags", "continue_id_flags", "resume_flags":
			l.retired(n, "extra arguments go in args")
		default:
			l.warn(n.errorf("unknown key %q in backend %q", n.key, b.Name))
		}
		if err != nil {
			return b, err
		}
	}
	return b, nil
}

func (l *loader) setType(b *Backend, name string) error {
	b.Type = strings.ToLower(name)
	if !slices.Contains(l.Types, b.Type) {
		return errors.New("unknown type " + strconv.Quote(name) + "\nUse one of: " + strings.Join(l.Types, ", ") + ".")
	}
	return nil
}

func (b *Backend) setMaxParallel(s string) (err error) {
	if b.MaxParallel, err = strconv.Atoi(s); err != nil || b.MaxParallel < 0 {
		return errors.New("max_parallel must be a whole number, or 0 for no limit")
	}
	return nil
}

// words reads `command` or `args`.
func (l *loader) words(b *Backend, n *node, split func(string) ([]string, error)) ([]string, error) {
	items, err := n.items(split)
	if err != nil {
		return nil, err
	}
	var words []string
	for i, item := range items {
		t := l.template(item)
		for _, v := range t.secrets(false) {
			l.warn(item.errorf("${%s} in %s is visible to every user of this machine: pass it in env", v.variable, n.key))
		}
		b.templates[place{n.key, strconv.Itoa(i)}] = t
		words = append(words, t.String())
	}
	return words, nil
}

func (l *loader) env(b *Backend, env *node) error {
	if env.kind != mapping && env.kind != null {
		return env.errorf("env must hold lines such as `NAME: value`")
	}
	for _, n := range env.children {
		if n.key == "" || strings.ContainsAny(n.key, "=\x00") {
			return n.errorf("a variable's name cannot be empty or hold `=`\nWrite `NAME: value`.")
		}
		if err := n.single(); err != nil {
			return err
		}
		t := l.template(n)
		b.templates[place{"env", n.key}] = t
		b.Env[n.key] = t.String()
	}
	return nil
}

func (l *loader) template(n *node) template {
	if strings.Contains(n.text, "{prompt}") && !strings.Contains(n.text, "${prompt}") {
		l.warn(n.errorf("{prompt} is retired and stays as written: handoff sends the prompt itself"))
	}
	return newTemplate(n.text, os.Getenv)
}

// splitCommand keeps the path of a program whole, even if it has spaces.
func splitCommand(s string) ([]string, error) {
	path := newTemplate(s, os.Getenv).expand(nil)
	if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
		return []string{s}, nil
	}
	return splitWords(s)
}
