package codex

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"handoff/internal/plumbing/atomicfile"
)

// keepFormat calls edit, which has Codex rewrite the file at path. It then restores the
// file's mode and line endings, which Codex does not keep. It does so even if edit fails.
func keepFormat(path string, edit func() error) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return edit()
	}
	if err != nil {
		return err
	}
	before, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	err = edit()
	return errors.Join(err, restoreFormat(path, string(before), info.Mode().Perm()))
}

func restoreFormat(path, before string, mode fs.FileMode) error {
	after, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if restored := withLineEndingsOf(before, string(after)); restored != string(after) {
		if err := atomicfile.Write(path, []byte(restored)); err != nil {
			return err
		}
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() == mode {
		return err
	}
	return os.Chmod(path, mode)
}

// withLineEndingsOf returns after, with the ending that each of its lines had in before.
// A new line gets the more common ending. A BOM, and a missing final newline, are kept.
func withLineEndingsOf(before, after string) string {
	const bom = "\uFEFF"
	var out strings.Builder
	before, hasBOM := strings.CutPrefix(before, bom)
	if hasBOM {
		out.WriteString(bom)
	}
	usual := "\n"
	if 2*strings.Count(before, "\r\n") > strings.Count(before, "\n") {
		usual = "\r\n"
	}
	endings := map[string][]string{} // by a line's text, in order
	for line := range strings.Lines(before) {
		if content := strings.TrimRight(line, "\r\n"); content != line {
			endings[content] = append(endings[content], line[len(content):])
		}
	}
	ending := ""
	for line := range strings.Lines(strings.TrimPrefix(after, bom)) {
		content := strings.TrimRight(line, "\r\n")
		out.WriteString(ending + content)
		ending = usual
		if known := endings[content]; len(known) > 0 {
			ending, endings[content] = known[0], known[1:]
		}
	}
	if before == "" || strings.HasSuffix(before, "\n") {
		out.WriteString(ending)
	}
	return out.String()
}
