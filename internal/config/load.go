package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
)

const (
	maxFile         = text.MB
	maxIncludeDepth = 16
)

// Defaults is what this package must be told, since it knows no harness.
type Defaults struct {
	YAML  []byte   // the config of a user who has written no backends
	Type  string   // the type of a backend that names none
	Types []string // the known types
}

// A loader reads one config with its includes.
type loader struct {
	Defaults
	reading  []string          // the chain of includes that led here
	read     map[string]*node  // each file is read once, however often it is included
	paths    []string          // of the files that were read
	edited   map[string]string // by path, what to read in place of a file
	warnings []string
	// skipped is the first thing passed over that may have been meant to give
	// backends. Work must not go to the built-in ones because of a typo.
	skipped error
}

// Load reads the config at path, which need not exist. A mistake is an error
// that names its file and line; what can be passed over is a warning.
func Load(path string, d Defaults) (*Config, error) {
	return (&loader{Defaults: d}).load(path)
}

func (l *loader) load(path string) (*Config, error) {
	l.read = map[string]*node{}
	root, err := l.file(path)
	if errors.Is(err, fs.ErrNotExist) {
		root, err = &node{kind: mapping}, nil
	}
	if err != nil {
		return nil, err
	}
	c := &Config{Path: path, BuiltIn: root.get("backends") == nil, Language: text.Locale()}
	if c.BuiltIn {
		builtIn, err := parse(path, string(l.YAML))
		if err != nil {
			return nil, fmt.Errorf("built-in config: %w", err)
		}
		root = merge(builtIn, root)
	}
	if err := l.settings(c, root); err != nil {
		return nil, err
	}
	if c.BuiltIn && l.skipped != nil {
		return nil, fmt.Errorf("%w, and there are no backends\nCorrect that line, or add `backends:`.", l.skipped)
	}
	c.Warnings, c.root = l.warnings, root
	return c, nil
}

func (l *loader) warn(problem error) {
	if message := problem.Error(); !slices.Contains(l.warnings, message) {
		l.warnings = append(l.warnings, message)
	}
}

func (l *loader) skip(problem error) {
	l.warn(problem)
	if l.skipped == nil {
		l.skipped = problem
	}
}

var errCycle = errors.New("it includes this file")

// file returns a file's settings laid over those of its includes.
func (l *loader) file(path string) (*node, error) {
	source, edited := l.edited[path]
	identity, err := filepath.EvalSymlinks(path)
	if err != nil && !edited {
		return nil, err
	}
	if slices.Contains(l.reading, identity) {
		return nil, errCycle
	}
	if n := l.read[identity]; n != nil {
		return n, nil
	}
	l.reading = append(l.reading, identity)
	defer func() { l.reading = l.reading[:len(l.reading)-1] }()

	l.paths = append(l.paths, path)
	if !edited {
		if source, err = text.ReadFile(path, maxFile); err != nil {
			return nil, err
		}
	}
	own, err := parse(path, source)
	if err != nil {
		return nil, err
	}
	merged, err := l.includes(own.get("include"))
	if err != nil {
		return nil, err
	}
	l.read[identity] = merge(merged, own)
	return l.read[identity], nil
}

// includes merges, in order, the files that an `include` entry names.
func (l *loader) includes(entry *node) (*node, error) {
	merged := &node{kind: mapping}
	if entry == nil {
		return merged, nil
	}
	items, err := entry.items(func(path string) ([]string, error) { return []string{path}, nil })
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		if len(l.reading) > maxIncludeDepth {
			return nil, item.errorf("includes are nested more than %d deep", maxIncludeDepth)
		}
		path := newTemplate(item.text, os.Getenv).expand(nil)
		if strings.TrimSpace(path) == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(item.file), path)
		}
		included, err := l.file(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			l.skip(item.errorf("the include %s does not exist", home.Tilde(path)))
		case errors.Is(err, errCycle):
			l.warn(item.errorf("the include %s is skipped: it makes a cycle", home.Tilde(path)))
		case err != nil:
			return nil, err
		default:
			merged = merge(merged, included)
		}
	}
	return merged, nil
}
