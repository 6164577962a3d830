package jsonl_test

import (
	"strings"
	"testing"

	"handoff/internal/plumbing/jsonl"
)

func TestDocument(t *testing.T) {
	for name, c := range map[string]struct {
		file, want string
		skipped    int
	}{
		"valid":           {"{\r\n \"a\": 1,\r\n \"list\": [ {\"n\":1}, {} ], \"z\": [2]\r\n}", `{"a":1}{"n":1}{}{"z":[2]}`, 0},
		"after a notice":  {"\uFEFFExporting\n" + `{"list":[{}]}`, `{}`, 0},
		"no list":         {`{"list":null}`, `{"list":null}`, 0},
		"cut in a record": {`{"list":[{},{"n":"x`, `{}`, 1},
		"cut between":     {`{"list":[{}`, `{}`, 1},
		"empty":           {``, ``, 1},
	} {
		got := ""
		skipped, err := jsonl.Document(strings.NewReader(c.file), "list", func(record []byte) error {
			got += string(record)
			return nil
		})
		if got != c.want || skipped != c.skipped || err != nil {
			t.Errorf("%s: read %s and skipped %d (%v), want %s and %d", name, got, skipped, err, c.want, c.skipped)
		}
	}
}
