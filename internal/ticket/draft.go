package ticket

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/plumbing/text"
)

// A Draft is what a new ticket is to say.
type Draft struct {
	Language text.Language
	Read     []string // further files for the next session to read
	body     Body
}

// Has reports whether the draft has a section of a kind.
func (d *Draft) Has(kind Kind) bool { return d.body.Text(kind) != "" }

// Load adds a Markdown text's sections. Its front matter is left out.
func (d *Draft) Load(source string) {
	_, source = splitFront(source)
	d.body = append(d.body, ParseBody(source)...)
}

// Add adds text to a section. One line becomes what the section holds: an item,
// a subsection, or a table's row with its cells parted by "|". Several lines,
// or one that is marked up already, are taken for Markdown.
func (d *Draft) Add(kind Kind, s string) {
	s = trimBlank(strings.ReplaceAll(s, "\r\n", "\n"))
	if s == "" {
		return
	}
	if kind != Start && !strings.Contains(s, "\n") {
		s = d.markUp(kind, strings.TrimSpace(s))
	}
	if i := d.body.index(kind); i >= 0 {
		d.body[i].Text = join(d.body[i].Text, contained(s, 3))
	} else {
		d.body = append(d.body, Section{Kind: kind, Heading: kind.heading(d.Language), Text: contained(s, 3)})
	}
}

func (d *Draft) markUp(kind Kind, line string) string {
	f := forms[kind.rank()]
	item, _ := listItem(line)
	depth, _ := heading(line)
	switch {
	case kind == Summary && unmarked(item) == item:
		return "- " + Done + " " + item
	case kind == Next:
		return fmt.Sprintf("%d. %s", len(d.body.Items(Next))+1, item)
	case kind == Questions && depth == 0:
		return "### " + item
	case kind == Questions:
		return line
	case f.englishColumns != "":
		columns := d.Language.Pick(f.englishColumns, f.chineseColumns)
		n := strings.Count(columns, "|") + 1
		cells := append(strings.SplitN(strings.Trim(item, "|"), "|", n), make([]string, n)...)[:n]
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), "|", `\|`)
		}
		return "| " + columns + " |\n" + strings.Repeat("|---", n) + "|\n| " + strings.Join(cells, " | ") + " |"
	}
	return "- " + item
}

// compose returns the draft's sections, cleaned, headed and in order, for a
// ticket at path, which is relative to project.
func (d *Draft) compose(project, path string, clean func(string) string, now time.Time) Body {
	body, read := slices.Clone(d.body), slices.Clone(d.Read)
	for i, s := range body {
		body[i].Heading, body[i].Text = clean(s.Heading), clean(s.Text)
		if s.Kind == State && s.Heading == State.heading(d.Language) {
			body[i].Heading += now.Local().Format(" (2006-01-02 15:04)")
		}
	}
	for i, file := range read {
		read[i] = clean(file)
	}
	if i := body.index(Start); i >= 0 {
		body[i].Text = adopt(body[i].Text, path, read, d.Language)
	} else {
		prompt := startPrompt(project, path, read, body.Items(Next), d.Language)
		body = append(body, Section{Kind: Start, Heading: Start.heading(d.Language), Text: text.Fence(prompt)})
	}
	slices.SortStableFunc(body, func(a, b Section) int { return a.rank() - b.rank() })
	return body.translated(d.Language)
}

func (s Section) rank() int {
	if s.Heading == "" {
		return -1
	}
	return s.Kind.rank()
}

// translated gives the format's own headings in a language. One with words of
// its own, such as a snapshot's, stays.
func (b Body) translated(lang text.Language) Body {
	for i, s := range b {
		if _, exact := classify(s.Heading); exact && s.Kind != State {
			b[i].Heading = s.Kind.heading(lang)
		}
	}
	return b
}
