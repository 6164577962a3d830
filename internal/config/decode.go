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

// decodeConfig fills c from the merged tree.
func (l *loader) decodeConfig(c *Config, root *node) error {
	for _, n := range root.children {
		var err error
		switch n.key {
		case "include":
		case "backends":
			err = l.decodeBackends(c, n)
		case "system_prompt":
			c.SystemPrompt, err = n.optionalText()
		case "language":
			err = n.parseWith(func(s string) (err error) { c.Language, err = text.ParseLanguage(s); return err })
		case "notify":
			c.Notify, err = n.shellLine()
		case "on_limit":
			err = n.parseWith(c.setOnLimit)
		case "projects":
			err = l.decodeProjects(c, n)
		case "hosts":
			err = l.decodeHosts(c, n)
		case "reminder":
			err = l.decodeReminder(&c.Reminder, n)
		case "default_backend", "fast_backend":
			l.warnRetired(n, "the first backend is the default")
		case "default_model", "pro_model", "backend_template", "backend_types", "type_defaults":
			l.warnRetired(n, "each backend has its own settings")
		default:
			if !strings.HasPrefix(n.key, "x-") { // x- keys are allowed, for defining anchors
				l.skip(n.errorf("unknown key %q", n.key))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) warnRetired(n *node, instead string) {
	l.warn(n.errorf("%s is retired and can be removed: %s", n.key, instead))
}

func (l *loader) decodeBackends(c *Config, all *node) error {
	if all.kind != mapping || len(all.children) == 0 {
		return all.errorf("backends must map at least one name to its settings\nRemove the key to use the built-in backends.")
	}
	for _, n := range all.children {
		b, err := l.decodeBackend(n)
		if err != nil {
			return err
		}
		b.inherit(l.Inheritable[b.Type])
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

func (l *loader) decodeBackend(entry *node) (Backend, error) {
	b := Backend{Name: entry.key, Type: l.Type, Env: map[string]string{}, file: entry.file, templates: map[fieldKey]template{}}
	// The name is used in folder names and in comma-separated lists.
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
			err = n.parseWith(func(s string) error { return l.setType(&b, s) })
		case "description":
			b.Description, err = n.expandedText()
		case "model":
			b.Model, err = n.expandedText()
		case "pro_model":
			b.ProModel, err = n.expandedText()
		case "account":
			b.Account, err = n.expandedText()
		case "access":
			err = n.parseWith(func(s string) (err error) { b.Access, err = access.Parse(s); return err })
		case "max_parallel":
			err = n.parseWith(b.setMaxParallel)
		case "price":
			b.Price, err = decodePrice(n)
		case "system_prompt":
			b.SystemPrompt, err = n.optionalText()
		case "fallback":
			b.Fallback, err = n.names()
		case "command":
			b.Command, err = l.decodeWords(&b, n, splitCommand)
		case "args":
			b.Args, err = l.decodeWords(&b, n, SplitWords)
		case "env":
			err = l.decodeEnv(&b, n)
		case "login":
			err = n.parseBool(func(on bool) { b.Login = on })
		case "inherit_env":
			err = n.parseBool(func(on bool) { b.InheritEnv = &on })
		case "pty":
			l.warnRetired(n, "no harness needs a terminal")
		case "session_flags", "session_id_flags", "continue_id_flags", "resume_flags":
			l.warnRetired(n, "extra arguments go in args")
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

// decodeWords decodes `command` or `args`.
func (l *loader) decodeWords(b *Backend, n *node, split func(string) ([]string, error)) ([]string, error) {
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
		b.templates[fieldKey{n.key, strconv.Itoa(i)}] = t
		words = append(words, t.String())
	}
	return words, nil
}

func (l *loader) decodeEnv(b *Backend, decodeEnv *node) error {
	if decodeEnv.kind != mapping && decodeEnv.kind != null {
		return decodeEnv.errorf("env must hold lines such as `NAME: value`")
	}
	for _, n := range decodeEnv.children {
		if n.key == "" || strings.ContainsAny(n.key, "=\x00") {
			return n.errorf("a variable's name cannot be empty or hold `=`\nWrite `NAME: value`.")
		}
		if err := n.checkScalar(); err != nil {
			return err
		}
		t := l.template(n)
		b.templates[fieldKey{"env", n.key}] = t
		b.Env[n.key] = t.String()
	}
	return nil
}

func (l *loader) template(n *node) template {
	if strings.Contains(n.text, "{prompt}") && !strings.Contains(n.text, "${prompt}") {
		l.warn(n.errorf("{prompt} is retired and stays as written: handoff sends the prompt itself"))
	}
	return newTemplate(n.text, ShellValue)
}

// splitCommand is like SplitWords, but does not split the absolute path of an existing
// file, even if it contains spaces.
func splitCommand(s string) ([]string, error) {
	path := newTemplate(s, os.Getenv).expand(nil)
	if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
		return []string{s}, nil
	}
	return SplitWords(s)
}
