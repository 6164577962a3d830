package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/plumbing/home"
	"handoff/internal/price"
)

// An Editor changes a config file, which need not exist. Each edit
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
		return d.setOwnModel(b.Name, model)
	})
}

// SetNotify sets how notices are delivered.
func (e Editor) SetNotify(setting string) error {
	return e.editFiles(func(d *pendingEdit) error {
		if err := d.writeAt(&node{kind: scalar, text: setting}, []string{"notify"}); err != nil {
			return err
		}
		return d.reload()
	})
}

// A Setting is one value of a backend, as it is written in the file. An empty value
// stands for a setting that is left out.
type Setting struct {
	Keys  []string // such as "env" and a variable's name
	Value string
}

// PriceSettings returns the settings of a price, or those that remove it if rates is nil.
func PriceSettings(rates *price.Rates) []Setting {
	keys, values := []string{"input", "output", "cache_read", "cache_write"}, make([]string, 4)
	if rates != nil {
		for i, rate := range []float64{rates.Input, rates.Output, rates.CacheRead, rates.CacheWrite} {
			values[i] = formatNumber(rate)
		}
	}
	var settings []Setting
	for i, key := range keys {
		settings = append(settings, Setting{[]string{"price", key}, values[i]})
	}
	return settings
}

// Written returns a backend's setting as the file has it, with no variable expanded.
func (c *Config) Written(backend string, keys ...string) string {
	return c.root.textAt(append([]string{"backends", backend}, keys...)...)
}

// Update changes some of a backend's settings, all or none.
func (e Editor) Update(name string, settings []Setting) error {
	return e.edit(func(d *pendingEdit) error {
		if _, ok := d.Backend(name); !ok {
			return errNoBackend(name)
		}
		for _, s := range settings {
			if err := d.update(name, s); err != nil {
				return err
			}
		}
		return d.reload()
	})
}

func (d *pendingEdit) update(name string, s Setting) error {
	switch {
	case s.Value == d.Written(name, s.Keys...):
		return nil
	case s.Keys[0] == "model":
		return d.setOwnModel(name, s.Value)
	case s.Value == "":
		return d.unset(name, s.Keys)
	}
	return d.write(&node{kind: scalar, text: s.Value}, append([]string{name}, s.Keys...)...)
}

// MakeDefault moves a backend to the top of the list.
func (e Editor) MakeDefault(name string) error {
	return e.edit(func(d *pendingEdit) error {
		if _, ok := d.Backend(name); !ok {
			return errNoBackend(name)
		}
		backends := *d.expected.get("backends")
		backends.children = mergeEntries([]*node{backends.get(name)}, backends.children, merge)
		d.expected = d.expected.without("backends")
		d.expected.children = append(d.expected.children, &backends)
		if err := d.changeFiles(func(file *document) bool { return file.moveFirst("backends", name) }); err != nil {
			return err
		}
		if err := d.reload(); err != nil {
			return err
		}
		if first := d.Backends[0]; first.Name != name {
			return fmt.Errorf("%s comes first, because an included file defines it\nMove %s to the top of %s.", first.Name, name, first.File())
		}
		return nil
	})
}

func errNoBackend(name string) error {
	return fmt.Errorf("the config has no backend %q\nSee `handoff backends`.", name)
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
			return errNoBackend(name)
		}
		if len(d.Backends) == 1 {
			return fmt.Errorf("%s is the only backend\nAdd another first.", name)
		}
		if err := d.changeFiles(func(file *document) bool { return file.remove([]string{"backends", name}) }); err != nil {
			return err
		}
		d.expected = d.expected.without("backends", name)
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
	if b.InheritEnv != nil {
		put(entry, "inherit_env", strconv.FormatBool(*b.InheritEnv))
	}
	rates := &node{kind: mapping, key: "price"}
	if b.Price != nil {
		for _, s := range PriceSettings(b.Price) {
			put(rates, s.Keys[1], s.Value)
		}
	}
	command, env := &node{kind: list, key: "command"}, &node{kind: mapping, key: "env"}
	for _, word := range b.Command {
		put(command, "", word)
	}
	for _, name := range slices.Sorted(maps.Keys(b.Env)) {
		put(env, name, b.Env[name])
	}
	for _, group := range []*node{command, env, rates} {
		if group.children != nil {
			entry.children = append(entry.children, group)
		}
	}
	return entry
}
