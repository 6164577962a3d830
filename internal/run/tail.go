package run

import (
	"bufio"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
)

// A Tail reads the whole lines of a file that grows.
type Tail struct {
	path   string
	skip   int
	offset int64
}

// NewTail returns a Tail that leaves out a file's first lines.
func NewTail(path string, skip int) *Tail { return &Tail{path: path, skip: skip} }

// Read returns the next lines without their ends, up to about limit bytes. It returns
// none if there is no whole line yet.
func (t *Tail) Read(limit int) (lines []string, err error) {
	f, err := os.Open(t.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if _, err := f.Seek(t.offset, io.SeekStart); err != nil {
		return nil, err
	}
	for reader := bufio.NewReader(f); limit > 0; {
		line, err := reader.ReadString('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		t.offset += int64(len(line))
		if t.skip > 0 {
			t.skip--
			continue
		}
		lines, limit = append(lines, strings.TrimSuffix(line, "\n")), limit-len(line)
	}
	return lines, nil
}

// CountWholeLines returns how many lines a file has, after cutting off one that a crash left unfinished.
func CountWholeLines(path string) (int, error) {
	count, tail := 0, NewTail(path, 0)
	for {
		lines, err := tail.Read(1 << 20)
		if err != nil {
			return 0, err
		}
		if lines == nil {
			return count, os.Truncate(path, tail.offset)
		}
		count += len(lines)
	}
}

// WithoutResultLine returns lines of progress without the one that ends them.
func WithoutResultLine(progress []string) []string {
	return slices.DeleteFunc(progress, func(line string) bool { return strings.HasPrefix(line, resultPrefix) })
}
