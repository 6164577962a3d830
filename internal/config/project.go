package config

import (
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/plumbing/home"
)

// A Project holds the default commands for the worktree runs of one repository.
type Project struct {
	Path  string // the top of the repository
	Setup string
	Check string
}

// Project returns the settings of the repository whose top is root, which are empty
// if it has none.
func (c *Config) Project(root string) Project {
	want, _ := os.Stat(root)
	for _, p := range c.Projects {
		if info, _ := os.Stat(p.Path); os.SameFile(info, want) {
			return p
		}
	}
	return Project{}
}

func (l *loader) decodeProjects(c *Config, all *node) error {
	if all.kind != mapping && all.kind != null {
		return all.errorf("projects must map each repository's path to its `setup:` and `check:`")
	}
	for _, entry := range all.children {
		p := Project{Path: home.Expand(newTemplate(entry.key, os.Getenv).String())}
		if !filepath.IsAbs(p.Path) {
			l.warn(entry.errorf("project %q is ignored: its path must be absolute, or begin with ~", entry.key))
			continue
		}
		if entry.kind != mapping && entry.kind != null {
			return entry.errorf("project %q must hold settings such as `check: npm test`", entry.key)
		}
		for _, n := range entry.children {
			command := map[string]*string{"setup": &p.Setup, "check": &p.Check}[n.key]
			if command == nil {
				l.warn(n.errorf("unknown key %q in project %q", n.key, entry.key))
				continue
			}
			var err error
			if *command, err = n.shellLine(); err != nil {
				return err
			}
		}
		c.Projects = append(c.Projects, p)
	}
	return nil
}

// shellLine returns a command, or "" for none. Its variables are left to the shell.
func (n *node) shellLine() (string, error) {
	line, err := n.optionalText()
	if line == nil {
		return "", err
	}
	return strings.TrimSpace(*line), err
}
