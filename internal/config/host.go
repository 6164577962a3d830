package config

import (
	"regexp"
	"slices"
	"strings"
)

// LocalHost is the name that stands for this machine.
const LocalHost = "local"

// A Host is another machine that has handoff. It has either SSH or Command.
type Host struct {
	Name    string
	SSH     string   // a destination, as ssh takes it
	Command []string // runs the words that follow it on the host
	Path    string   // the program there
}

// Host returns the host with a name, in any letter case.
func (c *Config) Host(name string) (Host, bool) {
	i := slices.IndexFunc(c.Hosts, func(h Host) bool { return strings.EqualFold(h.Name, name) })
	if i < 0 {
		return Host{}, false
	}
	return c.Hosts[i], true
}

func (l *loader) decodeHosts(c *Config, all *node) error {
	if all.kind != mapping && all.kind != null {
		return all.errorf("hosts must map each name to its settings, as in `dev: {ssh: me@dev.example.com}`")
	}
	for _, entry := range all.children {
		h, err := l.decodeHost(entry)
		if err != nil {
			return err
		}
		if _, taken := c.Host(h.Name); taken {
			return entry.errorf("two hosts are named %q", h.Name)
		}
		c.Hosts = append(c.Hosts, h)
	}
	return nil
}

func (l *loader) decodeHost(entry *node) (Host, error) {
	h := Host{Name: entry.key}
	if isPlain, _ := regexp.MatchString(`^[\pL\pN][\pL\pN._-]*$`, h.Name); !isPlain || strings.EqualFold(h.Name, LocalHost) {
		return h, entry.errorf("%q cannot name a host\nUse letters, digits and hyphens. The name %s stands for this machine.", h.Name, LocalHost)
	}
	if entry.kind != mapping {
		return h, entry.errorf("host %q must hold `ssh: DESTINATION` or `command: [WORDS]`", h.Name)
	}
	for _, n := range entry.children {
		var err error
		switch n.key {
		case "ssh":
			h.SSH, err = n.expandedText()
		case "command":
			h.Command, err = n.expandedWords()
		case "path":
			h.Path, err = n.expandedText()
		default:
			l.warn(n.errorf("unknown key %q in host %q", n.key, h.Name))
		}
		if err != nil {
			return h, err
		}
	}
	switch {
	case (h.SSH == "") == (h.Command == nil):
		return h, entry.errorf("host %q must have either `ssh:` or `command:`", h.Name)
	case strings.HasPrefix(h.SSH, "-") || strings.ContainsAny(h.SSH, " \t\n"):
		return h, entry.errorf("the ssh of host %q must be only a destination\nPut options in ~/.ssh/config, or use `command: [ssh, OPTIONS, DESTINATION]`.", h.Name)
	}
	return h, nil
}

// expandedWords returns a command's words, with their variables expanded.
func (n *node) expandedWords() (words []string, err error) {
	items, err := n.items(splitCommand)
	for _, item := range items {
		words = append(words, newTemplate(item.text, ShellValue).String())
	}
	return words, err
}
