package web

import (
	"bytes"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	mdtext "github.com/yuin/goldmark/v2/text"

	"handoff/internal/plumbing/text"
)

// A short text can produce a huge tree, because a table's short rows are padded, and
// many links can share one destination. A text over these limits is shown as plain text.
const (
	maxNesting      = 40
	maxCells        = 20_000
	maxDestinations = 2 * maxTextBytes // in bytes
)

// An element is a node of rendered Markdown. Its children are elements and strings.
type element struct {
	Tag      string `json:"tag"`
	Href     string `json:"href,omitempty"`
	Start    int    `json:"start,omitempty"`
	Children []any  `json:"children,omitempty"`
}

var markdownParser = sync.OnceValue(func() parser.Parser {
	// An address ends at any space or punctuation outside ASCII, such as a Chinese comma.
	const address = `[-\w]+(?:\.[-\w]+)*(?::\d+)?(?:[/?#][!-;=?-~\pL\pN\pM]*)?`
	links := extension.NewLinkifyParser(
		extension.WithURLRegexp(regexp.MustCompile(`^(?:https?|ftp)://`+address)), extension.WithWWWRegexp(regexp.MustCompile(`^www\.`+address)))
	return parser.New(parser.WithParseDelimiterFunc(parseDelimiter),
		parser.WithExtensions(links, extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewTaskListItemParser()))
})

// parseDelimiter reads the asterisks or underscores of emphasis. CommonMark wants a space
// between them and a word if there is punctuation on their other side. Chinese and
// Japanese have no spaces, so next to such text that rule is left out.
func parseDelimiter(block mdtext.Reader, minimum int, processor parser.DelimiterProcessor, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	after, _ := utf8.DecodeRune(bytes.TrimLeft(line, "*_~"))
	if isCJK(block.PrecedingCharacter()) || isCJK(after) {
		return parser.ParseDelimiterSimple(block, minimum, processor, pc)
	}
	return parser.ParseDelimiter(block, minimum, processor, pc)
}

func isCJK(r rune) bool {
	isPunctuation := 0x3000 <= r && r <= 0x303f || 0xff00 <= r && r <= 0xffef
	return isPunctuation || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// markdown returns untrusted Markdown as a tree of harmless elements. HTML in it
// stays text, an image becomes a link, and only http and https links are kept.
func markdown(source string) []any {
	source = text.EscapeControls(source)
	if estimateTableCells(source) <= maxCells {
		c := converter{source: []byte(source)}
		nodes := c.children(markdownParser().Parse(c.source), 0)
		if !c.tooDeep && c.destinations <= maxDestinations {
			return nodes
		}
	}
	return []any{element{Tag: "pre", Children: []any{source}}}
}

// estimateTableCells returns an upper limit on the number of table cells in source.
func estimateTableCells(source string) (cells int) {
	columns := 0
	for line := range strings.Lines(source) {
		switch {
		case strings.Trim(line, " \t\n") == "":
			columns = 0
		case strings.Trim(line, " \t\n>|:-") == "": // it may be the separator under a table's heading
			columns = max(columns, strings.Count(line, "|")+1)
		}
		cells += columns
	}
	return cells
}

type converter struct {
	source       []byte
	tooDeep      bool
	destinations int // the total bytes of link destinations so far
}

func (c *converter) children(parent ast.Node, depth int) (nodes []any) {
	if depth > maxNesting {
		c.tooDeep = true
		return nil
	}
	for n := range parent.Children() {
		nodes = append(nodes, c.convert(n, c.children(n, depth+1))...)
	}
	return nodes
}

func (c *converter) convert(node ast.Node, children []any) []any {
	tag := func(name string, children ...any) []any { return []any{element{Tag: name, Children: children}} }
	switch n := node.(type) {
	case *ast.Text:
		if n.SoftLineBreak() || n.HardLineBreak() { // in a chat, line breaks are intended
			return []any{n.Value.Value(c.source), element{Tag: "br"}}
		}
		return []any{n.Value.Value(c.source)}
	case *ast.RawHTML:
		return []any{n.Value.Str(c.source)}
	case *ast.HTMLBlock:
		return tag("pre", n.Value.Str(c.source))
	case *ast.CodeBlock:
		return tag("pre", n.Value.Str(c.source))
	case *ast.CodeSpan:
		return tag("code", n.Value.Value(c.source))
	case *ast.Link:
		return c.link(n.Destination.Value(c.source), children)
	case *ast.Image:
		return c.link(n.Destination.Value(c.source), append([]any{"Image: "}, children...))
	case *ast.AutoLink:
		return c.link(n.Destination.Value(c.source), []any{n.Label.Value(c.source)})
	case *ast.Heading:
		return tag("h"+strconv.Itoa(min(n.Level+1, 6)), children...) // h1 is for the page's title
	case *ast.List:
		if n.IsOrdered() {
			return []any{element{Tag: "ol", Start: n.Start, Children: children}}
		}
		return tag("ul", children...)
	case *ast.ListItem:
		return tag("li", append(checkbox(n), children...)...)
	case *gfm.TableHeader:
		return tag("thead", tag("tr", children...)...)
	}
	if name := simpleTag(node.Kind()); name != "" {
		return tag(name, children...)
	}
	return children
}

func simpleTag(kind ast.NodeKind) string {
	return map[ast.NodeKind]string{
		ast.KindParagraph: "p", ast.KindEmphasis: "em", ast.KindStrong: "strong", ast.KindBlockquote: "blockquote", ast.KindThematicBreak: "hr",
		gfm.KindStrikethrough: "del", gfm.KindTable: "table", gfm.KindTableBody: "tbody", gfm.KindTableRow: "tr", gfm.KindTableCell: "td",
	}[kind]
}

func checkbox(item *ast.ListItem) []any {
	switch status, ok := extension.TaskStatusOf(item); {
	case !ok:
		return nil
	case status == extension.TaskStatusCompleted:
		return []any{"☑ "}
	}
	return []any{"☐ "}
}

// link returns a link to a web address. Any other destination, such as a file's path,
// is shown as text.
func (c *converter) link(destination string, label []any) []any {
	c.destinations += len(destination)
	if c.destinations > maxDestinations {
		return nil
	}
	if u, err := url.Parse(destination); err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" {
		return []any{element{Tag: "a", Href: destination, Children: label}}
	}
	return append(label, " (", element{Tag: "code", Children: []any{destination}}, ")")
}
