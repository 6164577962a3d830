package ticket

import (
	"slices"
	"strings"

	"handoff/internal/plumbing/text"
)

// A Section is a heading and its text, including subsections. The text before the first
// heading is a section with an empty heading.
type Section struct {
	Kind    Kind   `json:"kind"`
	Heading string `json:"heading"`
	Text    string `json:"text"`
}

// A Body is the sections of a ticket, in order.
type Body []Section

// ParseBody splits Markdown into sections. It splits at the level of the first required
// heading, which is usually level 2.
func ParseBody(source string) Body {
	var (
		body   = Body{{}}
		level  = sectionLevel(source)
		fences text.FenceTracker
		from   int
		offset int
	)
	for line := range strings.Lines(source) {
		if depth, title := parseHeading(line); !fences.InCode(line) && depth > 0 && (depth == level || depth < level && len(body) > 1) {
			body[len(body)-1].Text = trimBlank(source[from:offset])
			body, from = append(body, Section{Heading: title}), offset+len(line)
		}
		offset += len(line)
	}
	body[len(body)-1].Text = trimBlank(source[from:])
	if body[0].Text == "" {
		body = body[1:]
	}
	// A heading such as "Next steps for ops" counts as Next steps only if the ticket has no
	// other section of that kind.
	for _, wantExact := range []bool{true, false} {
		for i, s := range body {
			if kind, exact := classifyHeading(s.Heading); kind != "" && exact == wantExact && (exact || body.index(kind) < 0) {
				body[i].Kind = kind
			}
		}
	}
	return body
}

func sectionLevel(source string) int {
	var fences text.FenceTracker
	for line := range strings.Lines(source) {
		if depth, title := parseHeading(line); !fences.InCode(line) && depth > 0 {
			if kind, exact := classifyHeading(title); exact && kind.sortOrder() <= Next.sortOrder() {
				return depth
			}
		}
	}
	return 2
}

// parseHeading returns the level and title of a Markdown heading. The level is 0 for any
// other line.
func parseHeading(line string) (level int, title string) {
	rest := strings.TrimLeft(line, "#")
	level, title = len(line)-len(rest), strings.TrimSpace(rest)
	if level > 6 || title == "" || level == 1 && strings.HasPrefix(rest, title) { // "#12" is a number
		return 0, ""
	}
	return level, title
}

// trimBlank drops the blank lines around s, but not its first line's indent.
func trimBlank(s string) string {
	s = strings.TrimRight(s, " \t\r\n")
	blank := s[:len(s)-len(strings.TrimLeft(s, " \t\r\n"))]
	return s[strings.LastIndexByte(blank, '\n')+1:]
}

// nestMarkdown makes source safe to put inside a section. Headings with fewer than level
// "#" signs become level 3, so that they do not end the section. An open code fence is
// closed, so that it does not include the next section.
func nestMarkdown(source string, level int) string {
	var b strings.Builder
	var fences text.FenceTracker
	for line := range strings.Lines(source) {
		if depth, title := parseHeading(line); !fences.InCode(line) && depth > 0 && depth < level {
			line = "### " + title + "\n"
		}
		b.WriteString(line)
	}
	return trimBlank(trimBlank(b.String()) + "\n" + fences.Open)
}

func (b Body) index(kind Kind) int {
	return slices.IndexFunc(b, func(s Section) bool { return s.Kind == kind })
}

// Text returns the text of all the sections of a kind.
func (b Body) Text(kind Kind) string {
	var parts []string
	for _, s := range b {
		if s.Kind == kind {
			parts = append(parts, s.Text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// String returns the body as Markdown.
func (b Body) String() string {
	var out strings.Builder
	for _, s := range b {
		level := 1 // before the first section, headings such as the title keep their level
		if s.Heading != "" {
			out.WriteString("\n## " + s.Heading + "\n")
			level = 3
		}
		if content := nestMarkdown(s.Text, level); content != "" {
			out.WriteString("\n" + content + "\n")
		}
	}
	return out.String()
}
