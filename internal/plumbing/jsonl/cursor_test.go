package jsonl_test

import (
	"strconv"
	"strings"
	"testing"

	"handoff/internal/plumbing/jsonl"
)

// FuzzCursor checks that a Cursor reads valid JSON as the JSON library does.
func FuzzCursor(f *testing.F) {
	for _, seed := range []string{`"a\n\t\"é\\"`, `"\n\u001b\ud83d\/"`, "\"\xff\"", `""`, ` {"a": [1e+3, {}, null], "b\\": "\\\""}`, `{"a":"cut`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := jsonl.NewCursor(data)
		got := c.Text()
		var value any
		if jsonl.Decode(data, &value) != nil || len(data) > 2000 {
			return
		}
		want, _ := value.(string)
		if got != want || c.Err() != nil {
			t.Errorf("read %q (%v), want %q", got, c.Err(), want)
		}
		if label := jsonl.NewCursor(data).Label(); label != want {
			t.Errorf("read the label %q, want %q", label, want)
		}
	})
}

func TestLabelsStayRightWhenThereAreTooManyToRemember(t *testing.T) {
	for i := range 5000 {
		want := strings.Repeat("é", i%150) + strconv.Itoa(i%1000)
		line := []byte(`"` + want + `"`)
		got := jsonl.NewCursor(line).Label()
		clear(line) // a reader reuses its buffer
		if got != want {
			t.Fatalf("read %q, want %q", got, want)
		}
	}
}

func TestCursorRejectsMalformedJSON(t *testing.T) {
	for _, data := range []string{``, `{"a":"cut`, `{"a":1`, `{"a":}`, `{"a":1,}`, `{"a" 1}`, `{}{}`, `[1}`, "{}\x00"} {
		c := jsonl.NewCursor([]byte(data))
		c.Value()
		if c.Err() == nil {
			t.Errorf("%q was accepted as valid", data)
		}
	}
}
