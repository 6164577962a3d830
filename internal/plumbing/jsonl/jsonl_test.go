package jsonl

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestLinesSplitOnlyAtNewlines(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	var got []string
	for line, err := range Lines(strings.NewReader("a\u2028b\r\n\n" + long + "\ntorn")) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, string(line))
	}
	if !slices.Equal(got, []string{"a\u2028b", long, "torn"}) {
		t.Errorf("got %.40q", got)
	}
}

func TestLinesSkipALineOverTheLimit(t *testing.T) {
	atLimit := strings.Repeat("x", MaxLine)
	r := io.MultiReader(strings.NewReader(atLimit), strings.NewReader("\ny"), strings.NewReader(atLimit), strings.NewReader("\nend\n"))
	var sizes []int
	for line, err := range Lines(r) {
		if errors.Is(err, ErrLongLine) {
			sizes = append(sizes, -1)
			continue
		}
		sizes = append(sizes, len(line))
	}
	if want := []int{MaxLine, -1, 3}; !slices.Equal(sizes, want) {
		t.Errorf("got sizes %v, want %v", sizes, want)
	}
}

func TestDecodeKeepsARecordWithALoneSurrogate(t *testing.T) {
	var v struct {
		Text string `json:"text"`
	}
	if err := Decode([]byte(`{"text":"cut \ud83d"}`), &v); err != nil || v.Text != "cut \ufffd" {
		t.Errorf("got %q, %v", v.Text, err)
	}
}

func TestAnExitCodeOfAnotherTypeIsNeverZero(t *testing.T) {
	for code, want := range map[string]int{`3`: 3, `3.0`: 3, `"3"`: 3, `"SIGKILL"`: -1, `{}`: -1, `null`: -1, `0.5`: -1} {
		got := As[struct {
			Code *int `json:"code"`
		}](Raw(`{"code":` + code + `}`)).Code
		if (got == nil) != (want < 0) || got != nil && *got != want {
			t.Errorf("%s was read as %v", code, got)
		}
	}
}
