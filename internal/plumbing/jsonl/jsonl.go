// Package jsonl reads the JSON lines that agents write. These lines can be very long,
// contain invalid UTF-8, or be truncated.
package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// MaxLine is the length in bytes of the longest line that is read.
const MaxLine = 64 << 20

// ErrLongLine is yielded instead of a line longer than MaxLine. Reading continues after it.
var ErrLongLine = errors.New("skipped a line over the limit of 64 MB")

// Raw is a JSON value that has not been decoded yet.
type Raw = jsontext.Value

// readerPool reuses buffers, so that listing thousands of files does not allocate and
// clear one for each file.
var readerPool = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 256<<10) }}

// Lines yields the non-blank lines of r without surrounding white space. It
// splits at the byte 0x0A only. A line is valid until the next is yielded.
// Any error but ErrLongLine ends the sequence.
func Lines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := readerPool.Get().(*bufio.Reader) //nolint:forcetypeassert // the pool holds only this type
		reader.Reset(r)
		defer readerPool.Put(reader)
		defer reader.Reset(nil)
		for {
			line, long, err := readLine(reader)
			if long && !yield(nil, ErrLongLine) {
				return
			}
			line = bytes.TrimSpace(line)
			if len(line) > 0 && !yield(line, nil) {
				return
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, err)
				}
				return
			}
		}
	}
}

func readLine(r *bufio.Reader) (line []byte, long bool, err error) {
	var pieces [][]byte
	size := 0
	for {
		piece, err := r.ReadSlice('\n')
		size += len(bytes.TrimSuffix(piece, []byte{'\n'}))
		switch more := errors.Is(err, bufio.ErrBufferFull); {
		case size > MaxLine && more:
			pieces = nil
		case size > MaxLine:
			return nil, true, err
		case more:
			pieces = append(pieces, bytes.Clone(piece))
		case pieces == nil:
			return piece, false, err
		default:
			return bytes.Join(append(pieces, piece), nil), false, err
		}
	}
}

// Decode reads one JSON value into v. Names match exactly. Invalid UTF-8 and
// lone surrogates become U+FFFD, and a repeated name is not an error.
func Decode(data []byte, v any) error {
	return json.Unmarshal(data, v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// DecodeLoosely fills the fields of v whose JSON values have the expected type, and
// ignores the others. It reports whether data was valid JSON.
func DecodeLoosely(data []byte, v any) bool {
	if len(data) == 0 {
		return false
	}
	if Decode(data, v) == nil {
		return true
	}
	if !Raw(data).IsValid(lenientOptions()) {
		return false
	}
	_ = json.Unmarshal(data, v, lenientOptions(), jsonv1.ReportErrorsWithLegacySemantics(true), json.WithUnmarshalers(json.UnmarshalFunc(optionalInt)))
	return true
}

// optionalInt sets *p to nil if data is not a whole number. The default decoder would
// set it to zero, and an exit code of zero means success.
func optionalInt(data []byte, p **int) error {
	*p = nil
	if n, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64); err == nil && n == float64(int(n)) {
		*p = new(int(n))
	}
	return nil
}

// As decodes raw into a T. Fields that cannot be decoded keep their zero value.
func As[T any](raw Raw) (value T) {
	DecodeLoosely(raw, &value)
	return value
}

// Encode returns v as one line of JSON, with its newline.
func Encode(v any) ([]byte, error) {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
	return append(data, '\n'), err
}

// Write writes what Encode returns, a part at a time.
func Write(w io.Writer, v any) error {
	if err := json.MarshalWrite(w, v, lenientOptions(), json.Deterministic(true)); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}
