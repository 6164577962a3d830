package web

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// outline writes a tree as tag(children), with its text as it is.
func outline(nodes []any) (s string) {
	for _, node := range nodes {
		if e, ok := node.(element); ok {
			s += strings.TrimSpace(e.Tag+" "+e.Href) + "(" + outline(e.Children) + ")"
		} else {
			s += fmt.Sprint(node)
		}
	}
	return s
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"# A *b* **c** ~~d~~ `<e>`":          "h2(A em(b) strong(c) del(d) code(<e>))",
		"a\nb &lt; \\*":                      "p(abr()b < *)",
		"- [x] a\n- [ ] b":                   "ul(li(☑ p(a))li(☐ p(b)))",
		"|a|\n|-|\n|b|":                      "table(thead(tr(td(a)))tbody(tr(td(b))))",
		"```go\n<a> &amp;\n```":              "pre(<a> &amp;\n)",
		"<script>\nx\n</script>":             "pre(<script>\nx\n</script>)",
		"a <b onclick=x>":                    "p(a <b onclick=x>)",
		"[a](https://example.invalid/b)":     "p(a https://example.invalid/b(a))",
		"![a](https://example.invalid/b)":    "p(a https://example.invalid/b(Image: a))",
		"[a](JavaScript&#58;x)":              "p(a (code(JavaScript:x)))",
		"[a](api/tasks) [b](//c)":            "p(a (code(api/tasks)) b (code(//c)))",
		"**注意：**这里":                          "p(strong(注意：)这里)",
		"请看**“这个”**和*（那个）*吧":                 "p(请看strong(“这个”)和em(（那个）)吧)",
		"**a:**b 变量_a_名":                     "p(**a:**b 变量_a_名)",
		"见 https://example.invalid/a?b=c，谢谢": "p(见 a https://example.invalid/a?b=c(https://example.invalid/a?b=c)，谢谢)",
		"https://example.invalid/维基。好":       "p(a https://example.invalid/维基(https://example.invalid/维基)。好)",
		"www.example.invalid/a）好":            "p(a http://www.example.invalid/a(www.example.invalid/a)）好)",
		"(http://localhost:80/a_(b)).":       "p((a http://localhost:80/a_(b)(http://localhost:80/a_(b))).)",
		"a\x1b[2J":                           `p(a\x1b[2J)`,
	} {
		if got := outline(markdown(source)); got != want {
			t.Errorf("%q became %q, want %q", source, got, want)
		}
	}
}

func TestMarkdownThatWouldGrowIsShownAsWritten(t *testing.T) {
	for name, source := range map[string]string{
		"nesting": strings.Repeat(">", 99) + "a",
		"table":   strings.Repeat("|a", 200) + "|\n" + strings.Repeat("|-", 200) + "|\n" + strings.Repeat("a\n", 200),
		"links":   "[a]: http://a/" + strings.Repeat("b", 1000) + "\n\n" + strings.Repeat("[a] ", 1000),
	} {
		if outline(markdown(source)) != "pre("+source+")" {
			t.Errorf("the %s is rendered", name)
		}
	}
}

func FuzzMarkdownIsHarmless(f *testing.F) {
	f.Add("<a href=x>[a](data:text/html,b) <javascript:x> www.example.invalid a@example.invalid\n\n[c]: vbscript:x\n[c]")
	tags, web := regexp.MustCompile(`^(p|br|hr|pre|code|em|strong|del|blockquote|h[2-6]|[ou]l|li|a|table|thead|tbody|tr|td)$`), regexp.MustCompile(`(?i)^(https?://|$)`)
	f.Fuzz(func(t *testing.T, source string) {
		for nodes := markdown(source); len(nodes) > 0; nodes = nodes[1:] {
			if e, ok := nodes[0].(element); ok {
				nodes = append(nodes, e.Children...)
				if !tags.MatchString(e.Tag) || !web.MatchString(e.Href) {
					t.Errorf("%q has the element %+v", source, e)
				}
			}
		}
	})
}
