package jsonl_test

import (
	"fmt"
	"strings"
	"testing"

	"handoff/internal/jsonl"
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
	taken := 0
	skipped, err := jsonl.ParseAhead(strings.NewReader(file.String()), parse, func(record *[]byte) {
		if string(*record) != line(taken) {
			t.Errorf("record %d is %.40s", taken, *record)
		}
		taken++
	})
	if taken != count || skipped != count || err != nil {
		t.Errorf("took %d and skipped %d: %v", taken, skipped, err)
	}
}
