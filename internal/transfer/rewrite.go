package transfer

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/text"
)

// RewriteStrings returns a marshalled checkpoint with change applied to each of its
// strings. It knows no field, so it serves every version of the format.
func RewriteStrings(data []byte, change func(string) string) ([]byte, error) {
	rewritten := make([]byte, 0, len(data))
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return append(rewritten, data...), nil
		}
		end := start + 1
		for ; end < len(data) && data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(data))
		var s string
		if err := json.Unmarshal(data[start:end], &s); err != nil {
			return nil, errAltered("its checkpoint cannot be read")
		}
		quoted, err := json.Marshal(change(s))
		if err != nil {
			return nil, err
		}
		rewritten, data = append(append(rewritten, data[:start]...), quoted...), data[end:]
		if len(rewritten) > maxCheckpoint {
			return nil, ErrTooLarge
		}
	}
}

// Relocator returns a function that makes the paths in a text lead to root, where they
// led to one of the folders from.
func Relocator(from []string, root string) func(string) string {
	var patterns []string
	for _, old := range from {
		old = strings.TrimRight(old, `/\`)
		if len(old) > 2 && len(old) < 4096 && (old[0] == '/' || paths.IsWindows(old)) {
			patterns = append(patterns, regexp.QuoteMeta(old))
		}
	}
	if patterns == nil {
		return func(s string) string { return s }
	}
	// The longest comes first, since a worktree may be inside the checkout. A match also takes
	// what would make it part of another path, and a Windows path's other folders.
	slices.SortFunc(patterns, func(a, b string) int { return len(b) - len(a) })
	pattern := regexp.MustCompile(`([\pL\pN_.~-]?)(?:` + strings.Join(patterns, "|") + `)(\.?[\pL\pN_-])?((?:\\[\pL\pN_.-]+)*)`)
	fromWindows := paths.IsWindows(from[0])
	return func(s string) string {
		if len(s) > maxRelocated || !strings.ContainsAny(s, `/\`) {
			return s
		}
		return pattern.ReplaceAllStringFunc(s, func(match string) string {
			groups := pattern.FindStringSubmatch(match)
			switch before, after, rest := groups[1], groups[2], groups[3]; {
			case isNameByte(before) || isNameByte(after):
				return match
			case fromWindows:
				return before + root + after + strings.ReplaceAll(rest, `\`, string(filepath.Separator))
			default:
				return before + root + after + rest
			}
		})
	}
}

// maxRelocated is more than any text of a checkpoint has. It bounds how far a forged one can grow.
const maxRelocated = text.MB

// isNameByte reports whether s, which is next to a path, makes that part of a longer name.
// Chinese and Japanese text has no space around a path.
func isNameByte(s string) bool {
	r, _ := utf8.DecodeLastRuneInString(s)
	return s != "" && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}
