package ticket

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/plumbing/text"
)

// A Draft is the content of a ticket that has not been written yet.
type Draft struct {
	Language text.Language
	Read     []string // further files for the next session to read
	body     Body
}

// Has reports whether the draft has a section of a kind.
func (d *Draft) Has(kind Kind) bool { return d.body.Text(kind) != "" }

// Load adds a Markdown text's sections. Its front matter is left out.
func (d *Draft) Load(source string) {
	_, source = splitFrontMatter(source)
	d.body = append(d.body, ParseBody(source)...)
}

// Add adds text to a section. A single line is formatted to suit the section: as a list
// item, a subsection, or a table row with cells separated by "|". Several lines, or a line
// that already has markup, are treated as Markdown.
func (d *Draft) Add(kind Kind, s string) {
	s = trimBlank(strings.ReplaceAll(s, "\r\n", "\n"))
	if s == "" {
		return
	}
	if kind != Start && !strings.Contains(s, "\n") {
		s = d.formatLine(kind, strings.TrimSpace(s))
	}
	if i := d.body.index(kind); i >= 0 {
		d.body[i].Text = appendMarkdown(d.body[i].Text, nestMarkdown(s, 3))
	} else {
		d.body = append(d.body, Section{Kind: kind, Heading: kind.heading(d.Language), Text: nestMarkdown(s, 3)})
	}
}

func (d *Draft) formatLine(kind Kind, line string) string {
	f := sectionFormats[kind.sortOrder()]
	item, _ := cutListMarker(line)
	depth, _ := parseHeading(line)
	switch {
	case kind == Summary && trimStatusMark(item) == item:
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

// buildBody returns the draft's sections in order, with their headings, after applying
// clean to their text. path is the ticket's path relative to project, and root the top of
// project's repository, or "".
func (d *Draft) buildBody(project, root, path string, clean func(string) string, now time.Time) Body {
	body, read := slices.Clone(d.body), slices.Clone(d.Read)
	for i, s := range body {
		body[i].Heading, body[i].Text = clean(s.Heading), clean(s.Text)
		if s.Kind == State && s.Heading == State.heading(d.Language) {
			body[i].Heading += now.Local().Format(" (2006-01-02 15:04)")
		}
	}
	for i, file := range read {
		read[i] = clean(relativeInside(project, file))
	}
	if i := body.index(Start); i >= 0 {
		body[i].Text = forAnyClone(rewriteStartSection(body[i].Text, path, read, d.Language), project, root, path)
	} else {
		prompt := forAnyClone(startPrompt(project, path, read, body.Items(Next), d.Language), project, root, path)
		body = append(body, Section{Kind: Start, Heading: Start.heading(d.Language), Text: text.Fence(prompt)})
	}
	slices.SortStableFunc(body, func(a, b Section) int { return a.sortOrder() - b.sortOrder() })
	return body.translated(d.Language)
}

func (s Section) sortOrder() int {
	if s.Heading == "" {
		return -1
	}
	return s.Kind.sortOrder()
}

// translated changes the standard headings to lang. A heading with extra words, such as
// that of a state snapshot, is not changed.
func (b Body) translated(lang text.Language) Body {
	for i, s := range b {
		if _, exact := classifyHeading(s.Heading); exact && s.Kind != State {
			b[i].Heading = s.Kind.heading(lang)
		}
	}
	return b
}
