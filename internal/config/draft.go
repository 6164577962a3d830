package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
)

// A draft is an edit in progress.
type draft struct {
	Editor
	*Config                       // as it would now be loaded
	paths    []string             // the files that it is loaded from
	changed  map[string]*document // by path
	expected *node                // what its root must come to
}

func (e Editor) edit(change func(*draft) error) error {
	dir := filepath.Dir(e.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return atomicfile.Locked(dir, func() error {
		d := &draft{Editor: e, changed: map[string]*document{}}
		if err := d.begin(); err != nil {
			return err
		}
		if err := change(d); err != nil {
			return err
		}
		if d.root.digest() != d.expected.digest() {
			return d.byHand(errors.New("anchors or unusual syntax would make it change something else"))
		}
		for _, file := range d.changed {
			if err := file.save(); err != nil {
				return err
			}
		}
		return nil
	})
}

// begin loads the config, and writes out the built-in backends if it has none.
func (d *draft) begin() error {
	if err := d.reload(); err != nil {
		return err
	}
	d.expected = d.root
	if !d.BuiltIn {
		return nil
	}
	backends := *d.root.get("backends")
	backends.children = slices.Clone(backends.children)
	if first := backends.get(d.First); first != nil {
		backends.children = overlay([]*node{first}, backends.children, merge)
	}
	err := d.set(&backends)
	d.expected = d.root
	return err
}

func (d *draft) reload() error {
	l := &loader{Defaults: d.Defaults, edited: map[string]string{}}
	for path, file := range d.changed {
		l.edited[path] = strings.ReplaceAll(file.text, "\r\n", "\n")
	}
	c, err := l.load(d.Editor.Path)
	if err != nil && len(d.changed) > 0 {
		return d.byHand(err)
	}
	d.Config, d.paths = c, l.paths
	return err
}

func (d *draft) byHand(cause error) error {
	if strings.Contains(cause.Error(), "\n") {
		return fmt.Errorf("the config is unchanged, since the edit would break it: %w", cause)
	}
	return fmt.Errorf("the config is unchanged, since the edit would break it: %w\nEdit %s by hand.", cause, home.Tilde(d.Editor.Path))
}

func (d *draft) open(path string) (*document, error) {
	if file := d.changed[path]; file != nil {
		return file, nil
	}
	return openDocument(path)
}

// set writes a value to the main file, below `backends` and then keys.
func (d *draft) set(value *node, keys ...string) error {
	file, err := d.open(d.Editor.Path)
	if err != nil {
		return err
	}
	keys = append([]string{"backends"}, keys...)
	file.set(keys, value)
	for _, key := range slices.Backward(keys) {
		value = &node{kind: mapping, children: []*node{value.named(key)}}
	}
	d.changed[file.path], d.expected = file, merge(d.expected, value)
	return d.reload()
}

// setModel leaves out an empty model, unless one would then be inherited.
func (d *draft) setModel(name, model string) error {
	value := &node{kind: scalar, text: model}
	if err := d.set(value, name, "model"); err != nil || model != "" {
		return err
	}
	file := d.changed[d.Editor.Path]
	explicit := file.text
	file.remove([]string{"backends", name, "model"})
	if err := d.reload(); err != nil || d.root.at("backends", name, "model") != "" {
		file.text = explicit
	}
	return d.reload()
}

// at returns the text of the scalar below keys, or "" if there is none.
func (n *node) at(keys ...string) string {
	for _, key := range keys {
		n = n.get(key)
		if n == nil {
			return ""
		}
	}
	if n.kind != scalar {
		return ""
	}
	return n.text
}

// digest is the same for two configs' trees if they mean the same. Only the order
// of the backends matters, and an empty model is like none.
func (n *node) digest() string {
	var parts []string
	for _, child := range n.children {
		if child.key != "model" || child.at() != "" {
			parts = append(parts, quote(child.key)+"("+child.digest()+")")
		}
	}
	if n.kind == mapping && n.key != "backends" {
		slices.Sort(parts)
	}
	return cmp.Or(strings.Join(parts, ""), quote(n.at()))
}
