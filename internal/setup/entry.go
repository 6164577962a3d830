package setup

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
)

// An entryRecord says how to take our item out of a YAML list of the user's.
type entryRecord struct {
	Path    string `json:"path"`
	Added   string `json:"added"`         // the exact text
	Was     string `json:"was,omitempty"` // the empty list that it replaced
	Created bool   `json:"created,omitempty"`
}

// foundEntry describes an entry whose record was lost.
func foundEntry(entry *harness.Entry) *entryRecord {
	if entry == nil {
		return nil
	}
	return &entryRecord{Path: entry.Path, Added: "- " + entry.Item, Was: "[]"}
}

// planEntry returns the user's list with f's entry, or "" if it has one already.
func planEntry(f file, known *entryRecord) (string, *entryRecord, error) {
	content, found, err := readForeign(f.entry.Path)
	switch {
	case err != nil:
		return "", nil, err
	case known != nil && strings.Contains(content, known.Added) && !strings.Contains(known.Added, f.entry.Item):
		content, found = withoutEntry(content, *known), !known.Created // an earlier version's
	case strings.Contains(content, f.entry.Item) || mentions(content, f.path):
		if known == nil {
			known = foundEntry(f.entry)
		}
		return "", known, nil
	}
	content, added, err := withEntry(content, f.entry.Item)
	added.Path, added.Created = f.entry.Path, !found
	return content, &added, err
}

func withEntry(content, item string) (string, entryRecord, error) {
	list, err := parseList(content)
	if err != nil {
		return "", entryRecord{}, err
	}
	line, eol, items := "- "+item, lineEnding(content), 0
	if list != nil {
		items = len(list.Values)
	}
	if items > 0 {
		line = strings.Repeat(" ", list.Start.Position.Column-1) + line
	}
	var added entryRecord
	switch at := strings.LastIndex(content, "[]"); {
	case list != nil && items == 0 && at >= 0:
		added = entryRecord{Added: line, Was: "[]"}
		content = content[:at] + line + content[at+len("[]"):]
	case strings.TrimPrefix(content, bom) == "" || strings.HasSuffix(content, "\n"):
		added.Added = line + eol
		content += added.Added
	default:
		added.Added = eol + line
		content += added.Added
	}
	if longer, err := parseList(content); err != nil || longer == nil || len(longer.Values) != items+1 {
		return "", added, errors.New("its list is not written with one `- ` to an item")
	}
	return content, added, nil
}

func withoutEntry(content string, e entryRecord) string {
	rest := strings.Replace(content, e.Added, "", 1)
	if list, err := parseList(rest); err == nil && list == nil {
		return strings.Replace(content, e.Added, e.Was, 1)
	}
	return rest
}

// parseList returns the list that content is, or nil if it holds nothing.
func parseList(content string) (*ast.SequenceNode, error) {
	parsed, err := parser.ParseBytes([]byte(strings.TrimPrefix(content, bom)), 0)
	switch {
	case err != nil:
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("it is not valid YAML: %s", reason)
	case len(parsed.Docs) == 0 || len(parsed.Docs) == 1 && parsed.Docs[0].Body == nil:
		return nil, nil
	}
	list, ok := parsed.Docs[0].Body.(*ast.SequenceNode)
	if !ok || len(parsed.Docs) > 1 {
		return nil, errors.New("it is not one YAML list")
	}
	return list, nil
}

// planUnlisting returns what takes out the entry for the file at path, or nil if there is none.
func planUnlisting(path string, e entryRecord) (func(context.Context) error, error) {
	content, _, err := readForeign(e.Path)
	rest := withoutEntry(content, e)
	switch {
	case err != nil:
		return nil, err
	case mentions(rest, path):
		return nil, fmt.Errorf("its entry for %s is not the one that handoff wrote, so take it out yourself", path)
	case rest == content:
		return nil, nil
	case rest == "" && e.Created:
		return func(context.Context) error { return removeFile(e.Path) }, nil
	}
	return func(context.Context) error { return atomicfile.Write(e.Path, []byte(rest)) }, nil
}

func isListed(path, list string) bool {
	content, _, _ := readForeign(list)
	return mentions(content, path)
}

// mentions reports whether YAML names a path, outside its comment lines.
func mentions(content, path string) bool {
	for line := range strings.Lines(content) {
		if decoded, err := url.PathUnescape(line); err == nil {
			line += decoded // it may be a file URL
		}
		if !strings.HasPrefix(strings.TrimSpace(line), "#") && (strings.Contains(line, filepath.ToSlash(path)) || strings.Contains(line, strconv.Quote(path))) {
			return true
		}
	}
	return false
}
