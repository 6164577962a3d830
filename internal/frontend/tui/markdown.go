package tui

import (
	"fmt"
	"strings"
	"sync"

	"charm.land/lipgloss/v2"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"handoff/internal/plumbing/text"
)

var markdownParser = sync.OnceValue(func() parser.Parser { return parser.New() })

// markdown returns s as styled lines. HTML and links are shown, never followed.
func markdown(s string, t theme, width int) []string {
	p := markdownRenderer{[]byte(s), t}
	return p.blocks(markdownParser().Parse(p.source), width, false)
}

type markdownRenderer struct {
	source []byte
	theme  theme
}

func (p markdownRenderer) blocks(parent ast.Node, width int, tight bool) (lines []string) {
	for node := range parent.Children() {
		if len(lines) > 0 && !tight {
			lines = append(lines, "")
		}
		lines = append(lines, p.block(node, width)...)
	}
	return lines
}

func (p markdownRenderer) block(node ast.Node, width int) []string {
	switch node := node.(type) {
	case *ast.Heading:
		return p.paragraph(node, p.theme.title(), width)
	case *ast.ThematicBreak:
		return []string{p.theme.faint().Render(strings.Repeat("─", max(width, 1)))}
	case *ast.CodeBlock:
		return p.withLeftBar(wrap(text.EscapeControls(node.Value.Str(p.source)), width-2))
	case *ast.HTMLBlock:
		return paint(p.theme.faint(), wrap(text.EscapeControls(node.Value.Str(p.source)), width))
	case *ast.Blockquote:
		return p.withLeftBar(p.blocks(node, width-2, false))
	case *ast.List:
		var lines []string
		number := node.Start
		for item := range node.Children() {
			mark := "• "
			if node.IsOrdered() {
				mark, number = fmt.Sprintf("%d. ", number), number+1
			}
			lines = append(lines, hang(p.theme.accent().Render(mark), p.blocks(item, width-lipgloss.Width(mark), node.IsTight))...)
		}
		return lines
	}
	return p.paragraph(node, lipgloss.NewStyle(), width)
}

// withLeftBar puts a vertical bar before each line.
func (p markdownRenderer) withLeftBar(lines []string) []string {
	for i, line := range lines {
		lines[i] = p.theme.faint().Render("│ ") + line
	}
	return lines
}

func (p markdownRenderer) paragraph(node ast.Node, style lipgloss.Style, width int) []string {
	return strings.Split(lipgloss.Wrap(p.inline(node, style), max(width, 2), ""), "\n")
}

func (p markdownRenderer) inline(parent ast.Node, style lipgloss.Style) string {
	var b strings.Builder
	// An entity such as &#27; decodes to a control character, so escape after decoding.
	write := func(style lipgloss.Style, s string) {
		b.WriteString(strings.Join(paint(style, strings.Split(text.EscapeControls(s), "\n")), "\n"))
	}
	for node := range parent.Children() {
		switch node := node.(type) {
		case *ast.Text:
			// Agents break lines to lay out tables and lists, so breaks are kept.
			write(style, node.Value.Value(p.source))
			if node.SoftLineBreak() || node.HardLineBreak() {
				b.WriteByte('\n')
			}
		case *ast.CodeSpan:
			write(p.theme.warn(), node.Value.Value(p.source))
		case *ast.RawHTML:
			write(style, node.Value.Value(p.source))
		case *ast.AutoLink:
			write(p.theme.accent(), node.Destination.Value(p.source))
		case *ast.Link:
			b.WriteString(p.inline(node, style))
			write(p.theme.faint(), " ("+node.Destination.Value(p.source)+")")
		case *ast.Strong:
			b.WriteString(p.inline(node, style.Bold(true)))
		default:
			b.WriteString(p.inline(node, style.Italic(true)))
		}
	}
	return b.String()
}
