package jsonl_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/plumbing/jsonl"
)

func TestRecords(t *testing.T) {
	const a, b = `{"n":"a"}`, `{"n":"b","s":"}\\\"{\\","o":{"n":"x"}}`
	for name, c := range map[string]struct {
		file, want string
		skipped    int
	}{
		"valid":                      {a + "\r\n\n" + b, "ab", 0},
		"byte order mark":            {"\uFEFF" + a + "\n", "a", 0},
		"two on a line":              {a + b + " " + a + "\n", "aba", 0},
		"cut in a string, then two":  {`{"n":"x","s":"ab` + b + a + "\n", "ba", 1},
		"cut before a value":         {`{"n":"x","s":` + b + "\n", "b", 1},
		"cut in an escape":           {`{"n":"x\` + b + "\n", "b", 1},
		"whole, cut, whole":          {a + `{"n` + b + "\n", "ab", 1},
		"NULs":                       {"\x00\x00" + a + "\x00" + b + "\n\x00\x00\n", "ab", 0},
		"cut, then NULs":             {`{"n":` + "\x00\x00" + a + "\n", "a", 1},
		"cut mid-file":               {`{"n":"x` + "\n" + a + "\n", "a", 1},
		"not JSON":                   {"hello\n[1]\n", "", 2},
		"a record of the wrong type": {`{"n":1}` + "\n" + a, "a", 1},
		"still being written":        {a + "\n" + `{"n":"x`, "a", 0},
		"written up to a brace":      {a + "\n" + `{"n":"x","o":{}`, "a", 0},
		"cut last line":              {a + "\n" + `{"n":"x` + "\n", "a", 1},
	} {
		got := ""
		skipped, err := jsonl.Records(strings.NewReader(c.file), func(data []byte) error {
			var record struct {
				N string `json:"n"`
			}
			err := jsonl.Decode(data, &record)
			if err == nil {
				got += record.N
			}
			return err
		})
		if got != c.want || skipped != c.skipped || err != nil {
			t.Errorf("%s: read %q and skipped %d (%v), want %q and %d", name, got, skipped, err, c.want, c.skipped)
		}
	}
}

func TestRecordsStop(t *testing.T) {
	calls := 0
	_, err := jsonl.Records(strings.NewReader("{}\n{}\n"), func([]byte) error { calls++; return jsonl.Stop })
	if calls != 1 || err != nil {
		t.Errorf("%d calls, error %v", calls, err)
	}
}

func TestOpenRefusesAHugeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.jsonl")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, jsonl.MaxFile+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := jsonl.Open(path); !errors.Is(err, jsonl.ErrLargeFile) {
		t.Errorf("error = %v", err)
	}
}
