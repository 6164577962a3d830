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

// An entryRecord holds what is needed to remove our item from one of the user's YAML
// lists.
type entryRecord struct {
	Path     string `json:"path"`
	Added    string `json:"added"`         // the exact text that was added
	Replaced string `json:"was,omitempty"` // the empty list that it replaced
	Created  bool   `json:"created,omitempty"`
}

// inferEntryRecord returns a record for an entry whose original record was lost.
func inferEntryRecord(entry *harness.Entry) *entryRecord {
	if entry == nil {
		return nil
	}
	return &entryRecord{Path: entry.Path, Added: "- " + entry.Item, Replaced: "[]"}
}

// planEntry returns the user's list with f's entry added, or "" if the list already has
// the entry.
func planEntry(f file, known *entryRecord) (string, *entryRecord, error) {
	content, found, err := readUserFile(f.entry.Path)
	switch {
	case err != nil:
		return "", nil, err
	case known != nil && strings.Contains(content, known.Added) && !strings.Contains(known.Added, f.entry.Item):
		content, found = withoutEntry(content, *known), !known.Created // an earlier version of handoff added it
	case strings.Contains(content, f.entry.Item) || mentions(content, f.path):
		if known == nil {
			known = inferEntryRecord(f.entry)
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
	at := strings.LastIndex(content, "[]")
	switch {
	case list != nil && items == 0 && at >= 0:
		added = entryRecord{Added: line, Replaced: "[]"}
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
		return strings.Replace(content, e.Added, e.Replaced, 1)
	}
	return rest
}

// parseList parses content as a YAML list. It returns nil if content has no value.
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

// planEntryRemoval returns a function that removes the entry for the file at path, or
// nil if there is no such entry.
func planEntryRemoval(path string, e entryRecord) (func(context.Context) error, error) {
	content, _, err := readUserFile(e.Path)
	if err != nil {
		return nil, err
	}
	rest := withoutEntry(content, e)
	switch {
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
	content, _, _ := readUserFile(list)
	return mentions(content, path)
}

// mentions reports whether the YAML in content contains path, ignoring comment lines.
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
