package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"handoff/internal/plumbing/home"
)

// An Editor changes the backends in a config file, which need not exist. Each edit
// takes a lock and reads the files again. Values are written to the main file, which
// overrides its includes.
type Editor struct {
	Path     string
	Defaults Defaults
	// First names the built-in backend that is currently the default. When an edit writes
	// the built-in backends to the file, it puts this one first, so that it stays the
	// default.
	First string
}

// Add appends a backend. Its strings are written unchanged, without expansion.
func (e Editor) Add(b Backend) error {
	for _, name := range slices.Sorted(maps.Keys(b.Env)) {
		if value := b.Env[name]; IsCredential(name) && len(value) >= minSecretLength && !strings.Contains(value, "${") {
			return fmt.Errorf("%s is a credential, and handoff stores none\nKeep it in a variable of your shell, and give '%[1]s=${VARIABLE}'.", name)
		}
	}
	return e.edit(func(d *pendingEdit) error {
		if existing, ok := d.Backend(b.Name); ok {
			return fmt.Errorf("there is already a backend %q\nChoose another name, or remove that one first.", existing.Name)
		}
		return d.set(b.toNode(), b.Name)
	})
}

// SetModel sets a backend's model. An empty model lets the harness choose. If the
// config does not have the backend, SetModel adds it.
func (e Editor) SetModel(b Backend, model string) error {
	return e.edit(func(d *pendingEdit) error {
		if _, ok := d.Backend(b.Name); !ok {
			b.Model = model
			return d.set(b.toNode(), b.Name)
		}
		if err := d.setModel(b.Name, model); err != nil {
			return err
		}
		// Backends that inherit from this one through an anchor keep their old model.
		for _, old := range d.expected.get("backends").children {
			if oldModel := old.textAt("model"); oldModel != d.root.textAt("backends", old.key, "model") {
				if err := d.setModel(old.key, oldModel); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Remove deletes a backend from every file that defines it.
func (e Editor) Remove(name string) error {
	return e.edit(func(d *pendingEdit) error {
		for _, other := range d.Backends {
			if slices.Contains(other.Fallback, name) {
				return fmt.Errorf("%s is a fallback of %s\nTake it out of that list in %s first.", name, other.Name, home.Abbreviate(other.file))
			}
		}
		if _, ok := d.Backend(name); !ok {
			return fmt.Errorf("the config has no backend %q\nSee `handoff backends`.", name)
		}
		if len(d.Backends) == 1 {
			return fmt.Errorf("%s is the only backend\nAdd another first.", name)
		}
		for _, path := range d.paths {
			file, err := d.open(path)
			if err != nil {
				return err
			}
			if file.remove([]string{"backends", name}) {
				d.changed[path] = file
			}
		}
		backends := *d.expected.get("backends")
		backends.children = slices.DeleteFunc(slices.Clone(backends.children), func(n *node) bool { return n.key == name })
		d.expected = &node{kind: mapping, children: mergeEntries(d.expected.children, []*node{&backends}, func(_, updated *node) *node { return updated })}
		return d.reload()
	})
}

// toNode returns b's non-empty settings as a mapping.
func (b Backend) toNode() *node {
	entry := &node{kind: mapping}
	put := func(parent *node, key, value string) {
		parent.children = append(parent.children, &node{kind: scalar, key: key, text: value})
	}
	for _, setting := range [][2]string{
		{"type", b.Type}, {"description", b.Description}, {"model", b.Model}, {"pro_model", b.ProModel},
		{"account", b.Account}, {"access", string(b.Access)},
	} {
		if setting[1] != "" {
			put(entry, setting[0], setting[1])
		}
	}
	if b.Login {
		put(entry, "login", "true")
	}
	if b.Inherits() {
		put(entry, "inherit_env", "true")
	}
	command, env := &node{kind: list, key: "command"}, &node{kind: mapping, key: "env"}
	for _, word := range b.Command {
		put(command, "", word)
	}
	for _, name := range slices.Sorted(maps.Keys(b.Env)) {
		put(env, name, b.Env[name])
	}
	for _, group := range []*node{command, env} {
		if group.children != nil {
			entry.children = append(entry.children, group)
		}
	}
	return entry
}
