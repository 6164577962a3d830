package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxFile is the size in bytes of the largest transcript that is read.
const MaxFile = 4 << 30

// ErrLargeFile is the error for a transcript larger than MaxFile.
var ErrLargeFile = errors.New("over the limit of 4 GB for a transcript")

// Open opens a transcript. It fails if the file is larger than MaxFile.
func Open(path string) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > MaxFile:
		return nil, fmt.Errorf("%s: %w", path, ErrLargeFile)
	}
	return os.Open(path)
}

// Records passes each record of r to handle, and returns how many it had to skip.
//
// handle first receives the whole line. So a valid line is parsed only once, or not at
// all if handle can see that it does not need the line. If handle returns an error, as
// Decode does for a corrupt line, Records calls it again with each complete object in
// the line. This recovers from a crash or a second writer, which can leave two records
// on one line, a truncated record before a complete one, or NUL bytes.
//
// Because of this retry, handle must have no side effects when it fails. It returns
// Stop to end the reading. A record is valid only during the call.
//
// An incomplete last line is not counted as skipped, because it may still be being written.
func Records(r io.Reader, handle func(record []byte) error) (skipped int, err error) {
	source := &limitedReader{r: r}
	var parser lineParser
	for line, err := range Lines(source) {
		if err != nil && !errors.Is(err, ErrLongLine) {
			return parser.skipped, err
		}
		parser.parseLine(line, handle)
		if parser.stopped {
			break
		}
	}
	return parser.finalSkipped(source), nil
}

// A lineParser splits lines into records, and counts the records that it skips.
type lineParser struct {
	skipped   int
	truncated bool // the latest line ended inside a record
	stopped   bool
}

// parseLine passes the records in line to handle. An empty line represents one that was too long.
func (parser *lineParser) parseLine(line []byte, handle func([]byte) error) {
	parser.truncated = false
	if len(line) == 0 {
		parser.skipped++
		return
	}
	err := handle(line)
	parser.stopped = errors.Is(err, Stop)
	if err == nil || parser.stopped {
		return
	}
	records, dropped, truncated := recoverObjects(line)
	parser.skipped, parser.truncated = parser.skipped+dropped, truncated
	for _, record := range records {
		err := handle(record)
		parser.stopped = errors.Is(err, Stop)
		if parser.stopped {
			return
		} else if err != nil {
			parser.skipped++
		}
	}
}

// finalSkipped returns the number of skipped records once reading has ended. It does
// not count an incomplete last line.
func (parser *lineParser) finalSkipped(source *limitedReader) int {
	if parser.truncated && !parser.stopped && source.lastByte != '\n' {
		return parser.skipped - 1
	}
	return parser.skipped
}

// Stop is returned by a callback of Records to end the reading without an error.
var Stop = errors.New("read enough") //nolint:revive,staticcheck // a signal like fs.SkipAll, not a failure

// A limitedReader fails after MaxFile bytes, and remembers the last byte read. Open
// cannot enforce the limit for a compressed file, whose real size is unknown until it
// is read.
type limitedReader struct {
	r        io.Reader
	size     int64
	lastByte byte
}

func (b *limitedReader) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	b.size += int64(n)
	if b.size > MaxFile {
		return 0, ErrLargeFile
	}
	if n > 0 {
		b.lastByte = p[n-1]
	}
	return n, err
}

// recoverObjects returns the complete objects in a corrupt line, the number of
// unreadable parts, and whether the line ends in an unreadable part.
func recoverObjects(line []byte) (records [][]byte, dropped int, truncated bool) {
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	for piece := range bytes.FieldsFuncSeq(line, func(r rune) bool { return r == 0 }) {
		for n := leadingObjectLen(piece); n > 0; n = leadingObjectLen(piece) {
			records, piece, truncated = append(records, bytes.TrimSpace(piece[:n])), piece[n:], false
		}
		piece = bytes.TrimSpace(piece)
		if len(piece) == 0 {
			continue
		}
		dropped++
		complete := trailingObjects(piece)
		// A record that was truncated right after a nested object also ends in a complete object.
		nested := len(complete) == 1 && isIncomplete(piece)
		records, truncated = append(records, complete...), len(complete) == 0 || nested
	}
	return records, dropped, truncated
}

// leadingObjectLen returns the length of the object that data begins with, or zero.
func leadingObjectLen(data []byte) int {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), lenientOptions())
	if decoder.PeekKind() != '{' || decoder.SkipValue() != nil {
		return 0
	}
	return int(decoder.InputOffset())
}

// isIncomplete reports whether data could be the start of a JSON value.
func isIncomplete(data []byte) bool {
	return errors.Is(jsontext.NewDecoder(bytes.NewBuffer(data), lenientOptions()).SkipValue(), io.ErrUnexpectedEOF)
}

// trailingObjects returns the complete objects that follow a truncated record. If the
// record was truncated right after a nested object, that object looks the same and is
// returned too. This is harmless, because readers ignore records of unknown type.
func trailingObjects(data []byte) [][]byte {
	var found [][]byte
	for {
		start := openingBrace(data)
		if start <= 0 || leadingObjectLen(data[start:]) != len(data)-start {
			break
		}
		found, data = append(found, data[start:]), data[:start]
	}
	slices.Reverse(found)
	return found
}

// openingBrace returns the index of the '{' that matches the '}' at the end of data, or -1.
func openingBrace(data []byte) int {
	depth, quoted := 0, false
	for i := len(data) - 1; i >= 0 && data[len(data)-1] == '}'; i-- {
		switch c := data[i]; {
		case c == '"':
			if backslashes := i - len(bytes.TrimRight(data[:i], `\`)); backslashes%2 == 0 {
				quoted = !quoted
			}
		case quoted:
		case c == '}':
			depth++
		case c == '{':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

func lenientOptions() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}
