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

// A pendingEdit is an edit that has not been saved yet.
type pendingEdit struct {
	Editor
	*Config                       // the config with the changes so far
	paths    []string             // the files that Config was loaded from
	changed  map[string]*document // by path
	expected *node                // the tree that Config.root must match after the edit
}

// edit changes the backends.
func (e Editor) edit(change func(*pendingEdit) error) error {
	return e.editFiles(func(d *pendingEdit) error {
		if err := d.writeBuiltInBackends(); err != nil {
			return err
		}
		return change(d)
	})
}

func (e Editor) editFiles(change func(*pendingEdit) error) error {
	dir := filepath.Dir(e.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return atomicfile.WithDirLock(dir, func() error {
		d := &pendingEdit{Editor: e, changed: map[string]*document{}}
		if err := d.reload(); err != nil {
			return err
		}
		d.expected = d.root
		if err := change(d); err != nil {
			return err
		}
		if d.root.canonical() != d.expected.canonical() {
			return d.rejectEdit(errors.New("anchors or unusual syntax would make it change something else"))
		}
		for _, file := range d.changed {
			if err := file.save(); err != nil {
				return err
			}
		}
		return nil
	})
}

// writeBuiltInBackends adds the built-in backends to the main file, if the user has
// defined none.
func (d *pendingEdit) writeBuiltInBackends() error {
	if !d.BuiltIn {
		return nil
	}
	backends := *d.root.get("backends")
	backends.children = slices.Clone(backends.children)
	if first := backends.get(d.First); first != nil {
		backends.children = mergeEntries([]*node{first}, backends.children, merge)
	}
	err := d.set(&backends)
	d.expected = d.root
	return err
}

func (d *pendingEdit) reload() error {
	l := &loader{Defaults: d.Defaults, edited: map[string]string{}}
	for path, file := range d.changed {
		l.edited[path] = strings.ReplaceAll(file.text, "\r\n", "\n")
	}
	c, err := l.load(d.Editor.Path)
	if err != nil && len(d.changed) > 0 {
		return d.rejectEdit(err)
	}
	d.Config, d.paths = c, l.paths
	return err
}

// rejectEdit returns the error for an edit that cannot be saved safely. It advises
// editing by hand, unless cause has its own advice on a second line.
func (d *pendingEdit) rejectEdit(cause error) error {
	if strings.Contains(cause.Error(), "\n") {
		return fmt.Errorf("the config is unchanged, since the edit would break it: %w", cause)
	}
	return fmt.Errorf("the config is unchanged, since the edit would break it: %w\nEdit %s by hand.", cause, home.Abbreviate(d.Editor.Path))
}

func (d *pendingEdit) open(path string) (*document, error) {
	if file := d.changed[path]; file != nil {
		return file, nil
	}
	return openDocument(path)
}

// set sets a value in the main file. The path of keys starts inside `backends`.
func (d *pendingEdit) set(value *node, keys ...string) error {
	if err := d.write(value, keys...); err != nil {
		return err
	}
	return d.reload()
}

// write is set without reading the result, which need not be valid yet.
func (d *pendingEdit) write(value *node, keys ...string) error {
	return d.writeAt(value, append([]string{"backends"}, keys...))
}

// writeAt is write for a path of keys that starts at the top of the config.
func (d *pendingEdit) writeAt(value *node, keys []string) error {
	file, err := d.open(d.Editor.Path)
	if err != nil {
		return err
	}
	file.set(keys, value)
	for _, key := range slices.Backward(keys) {
		value = &node{kind: mapping, children: []*node{value.withKey(key)}}
	}
	d.changed[file.path], d.expected = file, merge(d.expected, value)
	return nil
}

// changeFiles calls change with each file of the config. It reports whether it changed that file.
func (d *pendingEdit) changeFiles(change func(*document) bool) error {
	for _, path := range d.paths {
		file, err := d.open(path)
		if err != nil {
			return err
		}
		if change(file) {
			d.changed[path] = file
		}
	}
	return nil
}

// unset removes a backend's setting from every file, and then its mapping if that is left
// empty. The path of keys starts inside the backend.
func (d *pendingEdit) unset(name string, keys []string) error {
	path := append([]string{"backends", name}, keys...)
	if d.expected.at(path...) == nil {
		return nil
	}
	d.expected = d.expected.without(path...)
	if err := d.changeFiles(func(file *document) bool { return file.removeValue(path) }); err != nil {
		return err
	}
	if len(keys) > 1 && len(d.expected.at(path[:len(path)-1]...).children) == 0 {
		return d.unset(name, keys[:len(keys)-1])
	}
	return nil
}

// setOwnModel is setModel for one backend alone. Those that inherit from it through an
// anchor keep their old model.
func (d *pendingEdit) setOwnModel(name, model string) error {
	if err := d.setModel(name, model); err != nil {
		return err
	}
	for _, old := range d.expected.get("backends").children {
		if oldModel := old.textAt("model"); oldModel != d.root.textAt("backends", old.key, "model") {
			if err := d.setModel(old.key, oldModel); err != nil {
				return err
			}
		}
	}
	return nil
}

// setModel sets a backend's model. For an empty model it removes the key, unless the
// backend would then inherit a model from an anchor or an include.
func (d *pendingEdit) setModel(name, model string) error {
	value := &node{kind: scalar, text: model}
	if err := d.set(value, name, "model"); err != nil || model != "" {
		return err
	}
	file := d.changed[d.Editor.Path]
	explicit := file.text
	file.removeValue([]string{"backends", name, "model"})
	if err := d.reload(); err != nil || d.root.textAt("backends", name, "model") != "" {
		file.text = explicit
	}
	return d.reload()
}

// at returns the node at a path of keys, or nil.
func (n *node) at(keys ...string) *node {
	for _, key := range keys {
		n = n.get(key)
		if n == nil {
			return nil
		}
	}
	return n
}

// textAt returns the text of the scalar at a path of keys, or "" if there is none.
func (n *node) textAt(keys ...string) string {
	if found := n.at(keys...); found != nil && found.kind == scalar {
		return found.text
	}
	return ""
}

// without returns a copy of n that lacks the entry at a path of keys.
func (n *node) without(keys ...string) *node {
	rest := *n
	rest.children = nil
	for _, child := range n.children {
		switch {
		case child.key != keys[0]:
			rest.children = append(rest.children, child)
		case len(keys) > 1:
			rest.children = append(rest.children, child.without(keys[1:]...))
		}
	}
	return &rest
}

// canonical returns a string that is equal for two trees with the same meaning. It
// ignores the order of keys, except for the order of the backends, and treats an empty
// model as no model.
func (n *node) canonical() string {
	var parts []string
	for _, child := range n.children {
		if child.key != "model" || child.textAt() != "" {
			parts = append(parts, quote(child.key)+"("+child.canonical()+")")
		}
	}
	if n.kind == mapping && n.key != "backends" {
		slices.Sort(parts)
	}
	return cmp.Or(strings.Join(parts, ""), quote(n.textAt()))
}
