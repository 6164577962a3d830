package jsonl_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"handoff/internal/plumbing/jsonl"
)

func TestParseAheadKeepsOrderAndLines(t *testing.T) {
	const count = 3000
	line := func(n int) string {
		return fmt.Sprintf(`{"n":%d,"s":%q}`, n, strings.Repeat("x", []int{0, 300, 700 << 10}[min(n%2, 1)+n%1000/999]))
	}
	var file strings.Builder
	for n := range count {
		file.WriteString(`{"cut":"` + line(n) + "\n")
	}
	file.WriteString("{}\nnever read\n")
	parse := func(record *[]byte, line []byte) error {
		if string(line) == "{}" {
			return jsonl.Stop
		}
		c := jsonl.NewCursor(line)
		*record = c.Value()
		return c.Err()
	}
	handled := 0
	skipped, err := jsonl.ParseParallel(strings.NewReader(file.String()), parse, func(record *[]byte) {
		if string(*record) != line(handled) {
			t.Errorf("record %d is %.40s", handled, *record)
		}
		handled++
	})
	if handled != count || skipped != count || err != nil {
		t.Errorf("took %d and skipped %d: %v", handled, skipped, err)
	}
}

func TestParseAheadMatchesRecords(t *testing.T) {
	pieces := []string{"{\"a\":1}\n", "{\"b\":{}}\r\n", `{"cut":"`, `{"c":2}`, "\n", "\x00"}
	validate := func(line []byte) error {
		if string(line) == `{"stop":1}` {
			return jsonl.Stop
		}
		return jsonl.Decode(line, new(struct{}))
	}
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var file []string
		for range rng.IntN(3000) + 1 {
			file = append(file, pieces[rng.IntN(len(pieces))])
		}
		if seed%3 == 0 {
			file[rng.IntN(len(file))] = `{"stop":1}`
		}
		open := func() io.Reader {
			end := []error{io.EOF, io.ErrUnexpectedEOF}[seed%2]
			return io.MultiReader(strings.NewReader(strings.Join(file, "")), iotest.ErrReader(end))
		}
		var want, got []string
		wantSkipped, wantErr := jsonl.Records(open(), func(line []byte) error {
			err := validate(line)
			if err == nil {
				want = append(want, string(line))
			}
			return err
		})
		skipped, err := jsonl.ParseParallel(open(), func(record *string, line []byte) error {
			*record = string(line)
			return validate(line)
		}, func(record *string) { got = append(got, *record) })
		if !slices.Equal(got, want) || skipped != wantSkipped || !errors.Is(err, wantErr) {
			t.Fatalf("seed %d: %d records, %d skipped, %v; want %d, %d, %v", seed, len(got), skipped, err, len(want), wantSkipped, wantErr)
		}
	}
}
