package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"handoff/internal/plumbing/home"
)

// An Editor changes the backends of a config, which need not exist. Edits take
// turns, and each starts from the files as they then are. Values are written to
// the main file, which beats its includes.
type Editor struct {
	Path     string
	Defaults Defaults
	// First is the built-in backend that is now the default. An edit writes the
	// built-in backends out with this one first, so that it stays so.
	First string
}

// Add appends a backend, whose strings are written as they are given.
func (e Editor) Add(b Backend) error {
	for _, name := range slices.Sorted(maps.Keys(b.Env)) {
		if value := b.Env[name]; IsCredential(name) && len(value) >= minSecret && !strings.Contains(value, "${") {
			return fmt.Errorf("%s is a credential, and handoff stores none\nKeep it in a variable of your shell, and give '%[1]s=${VARIABLE}'.", name)
		}
	}
	return e.edit(func(d *draft) error {
		if taken, ok := d.Backend(b.Name); ok {
			return fmt.Errorf("there is already a backend %q\nChoose another name, or remove that one first.", taken.Name)
		}
		return d.set(b.entry(), b.Name)
	})
}

// SetModel sets a backend's model, or leaves it to the harness for "". It adds a
// backend that the config lacks.
func (e Editor) SetModel(b Backend, model string) error {
	return e.edit(func(d *draft) error {
		if _, ok := d.Backend(b.Name); !ok {
			b.Model = model
			return d.set(b.entry(), b.Name)
		}
		if err := d.setModel(b.Name, model); err != nil {
			return err
		}
		// Those that inherit from it through an anchor keep the model that they had.
		for _, was := range d.expected.get("backends").children {
			if own := was.at("model"); own != d.root.at("backends", was.key, "model") {
				if err := d.setModel(was.key, own); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Remove takes a backend out of every file that has it.
func (e Editor) Remove(name string) error {
	return e.edit(func(d *draft) error {
		for _, other := range d.Backends {
			if slices.Contains(other.Fallback, name) {
				return fmt.Errorf("%s is a fallback of %s\nTake it out of that list in %s first.", name, other.Name, home.Tilde(other.file))
			}
		}
		if _, ok := d.Backend(name); !ok {
			return fmt.Errorf("the config has no backend %q\nSee `handoff backends`.", name)
		} else if len(d.Backends) == 1 {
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
		d.expected = &node{kind: mapping, children: overlay(d.expected.children, []*node{&backends}, func(_, now *node) *node { return now })}
		return d.reload()
	})
}

// entry returns the settings of b that are set.
func (b Backend) entry() *node {
	entry := &node{kind: mapping}
	put := func(in *node, key, value string) {
		in.children = append(in.children, &node{kind: scalar, key: key, text: value})
	}
	for _, setting := range [][2]string{
		{"type", b.Type}, {"description", b.Description}, {"model", b.Model}, {"pro_model", b.ProModel},
		{"account", b.Account}, {"access", string(b.Access)},
	} {
		if setting[1] != "" {
			put(entry, setting[0], setting[1])
		}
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
