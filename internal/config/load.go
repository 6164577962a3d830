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
	maxFileSize     = text.MB
	maxIncludeDepth = 16
)

// Defaults holds the harness-specific values. The caller supplies them, because this
// package does not depend on any harness.
type Defaults struct {
	YAML  []byte   // the config to use if the user defines no backends
	Type  string   // the type of a backend that has no `type` key
	Types []string // the known types
	// Inheritable lists, for each type, the variables that `inherit_env` takes from the shell.
	Inheritable map[string][]string
}

// A loader reads one config with its includes.
type loader struct {
	Defaults
	includeStack []string          // the files being loaded, outermost first
	cache        map[string]*node  // by resolved path, so that each file is read only once
	paths        []string          // the files that were read
	edited       map[string]string // by path, unsaved text to use instead of the file
	warnings     []string
	// firstSkipped is the first unknown key or missing include. It may have been meant to
	// define backends, so if there are none, loading fails. Otherwise a typo would send the
	// user's work to the built-in backends.
	firstSkipped error
}

// Load reads the config at path, which need not exist. An error names the file and line
// of the mistake. Problems that can be ignored become Config.Warnings.
func Load(path string, d Defaults) (*Config, error) {
	return (&loader{Defaults: d}).load(path)
}

// MaySet reports whether the config at path may set one of the top-level keys. It parses
// nothing, so it is much quicker than Load.
func MaySet(path string, keys ...string) bool {
	source, err := text.ReadFile(path, maxFileSize)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	for line := range strings.Lines(source) {
		inLine := func(key string) bool { return strings.Contains(line, key) }
		if !strings.HasPrefix(line, "#") && (inLine("include") || slices.ContainsFunc(keys, inLine)) {
			return true
		}
	}
	return false
}

func (l *loader) load(path string) (*Config, error) {
	l.cache = map[string]*node{}
	root, err := l.loadFile(path)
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
	if err := l.decodeConfig(c, root); err != nil {
		return nil, err
	}
	if c.BuiltIn && l.firstSkipped != nil {
		return nil, fmt.Errorf("%w, and there are no backends\nCorrect that line, or add `backends:`.", l.firstSkipped)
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
	if l.firstSkipped == nil {
		l.firstSkipped = problem
	}
}

var errCycle = errors.New("it includes this file")

// loadFile returns a file's settings merged with its includes. The file's own settings
// win.
func (l *loader) loadFile(path string) (*node, error) {
	source, edited := l.edited[path]
	realPath, err := filepath.EvalSymlinks(path)
	if err != nil && !edited {
		return nil, err
	}
	if slices.Contains(l.includeStack, realPath) {
		return nil, errCycle
	}
	if n := l.cache[realPath]; n != nil {
		return n, nil
	}
	l.includeStack = append(l.includeStack, realPath)
	defer func() { l.includeStack = l.includeStack[:len(l.includeStack)-1] }()

	l.paths = append(l.paths, path)
	if !edited {
		if source, err = text.ReadFile(path, maxFileSize); err != nil {
			return nil, err
		}
	}
	own, err := parse(path, source)
	if err != nil {
		return nil, err
	}
	merged, err := l.loadIncludes(own.get("include"))
	if err != nil {
		return nil, err
	}
	l.cache[realPath] = merge(merged, own)
	return l.cache[realPath], nil
}

// loadIncludes merges, in order, the files that an `include` entry names.
func (l *loader) loadIncludes(entry *node) (*node, error) {
	merged := &node{kind: mapping}
	if entry == nil {
		return merged, nil
	}
	items, err := entry.items(func(path string) ([]string, error) { return []string{path}, nil })
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		if len(l.includeStack) > maxIncludeDepth {
			return nil, item.errorf("includes are nested more than %d deep", maxIncludeDepth)
		}
		path := newTemplate(item.text, os.Getenv).expand(nil)
		if strings.TrimSpace(path) == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(item.file), path)
		}
		included, err := l.loadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			l.skip(item.errorf("the include %s does not exist", home.Abbreviate(path)))
		case errors.Is(err, errCycle):
			l.warn(item.errorf("the include %s is skipped: it makes a cycle", home.Abbreviate(path)))
		case err != nil:
			return nil, err
		default:
			merged = merge(merged, included)
		}
	}
	return merged, nil
}
