package ticket

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// timeLayout is local time with no zone, the only form that rpiv-loop reads.
const timeLayout = "2006-01-02T15:04:05"

// A frontMatter is the lines of a ticket's front matter, including the line endings and
// both "---" delimiters.
//
// It is parsed line by line, as rpiv-loop does. A YAML parser would reject lines such as
// `description: [handoff] one: two`.
type frontMatter []string

// splitFrontMatter splits source into front matter and body. f is nil if there is no front
// matter.
func splitFrontMatter(source string) (f frontMatter, body string) {
	opened, size := false, 0
	for line := range strings.Lines(source) {
		f, size = append(f, line), size+len(line)
		switch trimmed := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); {
		case trimmed == "---" && opened:
			return f, source[size:]
		case trimmed == "---":
			opened = true
		case trimmed != "" && !opened:
			return nil, source
		}
	}
	return nil, source
}

// find returns the range of lines that hold a key, and its value as written.
func (f frontMatter) find(key string) (from, to int, value string) {
	for i, line := range f {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !strings.EqualFold(strings.TrimRight(name, " \t"), key) {
			continue
		}
		parts := []string{strings.TrimSpace(value)}
		for to = i + 1; to < len(f)-1 && isContinuationLine(f[to]); to++ {
			parts = append(parts, strings.TrimSpace(f[to]))
		}
		return i, to, strings.TrimSpace(strings.Join(parts, " "))
	}
	return len(f) - 1, len(f) - 1, ""
}

func isContinuationLine(line string) bool {
	return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") || strings.HasPrefix(line, "- ")
}

// get returns a key's value without quotes or comment. Null is empty.
func (f frontMatter) get(key string) string {
	_, _, value := f.find(key)
	if value == "" {
		return ""
	}
	last := strings.LastIndexByte(value, value[0])
	switch {
	case value[0] == '"' && last > 0:
		if s, err := strconv.Unquote(value[:last+1]); err == nil {
			return s
		}
		return value[1:last] // typed without escapes
	case value[0] == '\'' && last > 0:
		return strings.ReplaceAll(value[1:last], "''", "'")
	case value[0] == '>' || value[0] == '|':
		_, value, _ = strings.Cut(value, " ")
		return value
	}
	for _, comment := range []string{" #", "\t#"} {
		value, _, _ = strings.Cut(value, comment)
	}
	value = strings.TrimSpace(value)
	if value == "~" || strings.EqualFold(value, "null") {
		return ""
	}
	return value
}

func (f frontMatter) time(key string) time.Time {
	value := strings.Replace(strings.ToUpper(f.get(key)), " ", "T", 1)
	for _, layout := range []string{timeLayout, time.RFC3339, timeLayout + "Z0700", timeLayout + " Z07:00", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			return t
		}
	}
	return time.Time{}
}

// set sets a key to value, without quoting it. A new key is added at the end.
func (f *frontMatter) set(key, value string) {
	end := "\n"
	if strings.HasSuffix((*f)[0], "\r\n") {
		end = "\r\n"
	}
	from, to, _ := f.find(key)
	*f = slices.Replace(*f, from, to, key+": "+value+end)
}

func (f *frontMatter) remove(key string) {
	from, to, _ := f.find(key)
	*f = slices.Delete(*f, from, to)
}

func (f frontMatter) String() string { return strings.Join(f, "") }

// quoteYAML returns s as a quoted YAML string. It escapes `---`, because rpiv-loop would
// read that as the end of the front matter.
func quoteYAML(s string) string {
	return strings.ReplaceAll(strconv.Quote(s), "---", `-\u002d\u002d`)
}

func formatTime(t time.Time) string { return t.Local().Format(timeLayout) }
