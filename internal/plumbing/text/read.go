package text

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MB is the unit in which limits are stated.
const MB = 1 << 20

// ReadAll reads r to its end. It fails if there are more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("over the limit of %d MB", limit/MB)
	}
	return data, err
}

// ReadBytes returns the raw content of a file. It fails if there are more than limit bytes.
func ReadBytes(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := ReadAll(f, limit)
	if _, hasPath := errors.AsType[*os.PathError](err); err != nil && !hasPath {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return data, err
}

// ReadFile is like ReadBytes, but converts the content to text with Decode.
func ReadFile(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return "", err
	}
	s, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Decode converts a file's content to text, and replaces CRLF with LF. The encoding is
// UTF-8, unless a byte order mark specifies another.
func Decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return "", errors.New("not UTF-8 text; save it as UTF-8")
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}
