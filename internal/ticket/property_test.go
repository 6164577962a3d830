package ticket

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"handoff/internal/plumbing/text"
	"handoff/internal/workspace"
)

// randomSyntax returns random text with pieces that are special in Markdown, YAML or a
// shell.
func randomSyntax(random *rand.Rand, separators ...string) string {
	pieces := []string{"word", "汉字", "---", "```", "~~~", "## Next steps", "# x", `"`, "'", `\`, "a: b", "#", "|", "- x", "1.", "<b>", "✅", "null", "$(x)"}
	s := "w" + fmt.Sprint(random.IntN(1e9))
	for range random.IntN(8) {
		s += separators[random.IntN(len(separators))] + pieces[random.IntN(len(pieces))]
	}
	return s
}

func TestWriteReadRoundTrip(t *testing.T) {
	for seed := range uint64(60) {
		random, project := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		var summary, words []string
		for range 1 + random.IntN(3) { // the later ones merge
			d := &Draft{Language: []text.Language{text.English, text.Chinese}[random.IntN(2)]}
			var next []string
			for range 1 + random.IntN(4) {
				summary, next = append(summary, "⛔ "+randomSyntax(random, " ")), append(next, randomSyntax(random, " "))
				d.Add(Summary, summary[len(summary)-1])
				d.Add(Next, next[len(next)-1])
				content := randomSyntax(random, " ", "\n", "\n\n")
				d.Add(sectionFormats[3+random.IntN(8)].kind, content)
				words = append(words, strings.Fields(content)[0])
			}
			o := options(project, inMergeWindow)
			o.Workspace = workspace.State{Root: project, Head: "abc", Branch: "a---b", Files: []workspace.File{{Path: randomSyntax(random, " ", "\n"), Hash: "0123456789"}}}
			written, _, err := Create(d, o)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			read := must(Read(written.Path))
			body := ParseBody(read.Body)
			drift, known := read.Drift(o.Workspace)
			for claim, holds := range map[string]bool{
				"summary":        slices.Equal(body.Items(Summary), summary),
				"next":           slices.Equal(body.Items(Next), next),
				"description":    read.Description() == "[handoff] "+trimStatusMark(summary[0]),
				"valid":          len(read.Problems()) == 0,
				"rewriting":      body.String() == read.Body,
				"sections":       !slices.ContainsFunc(body, func(s Section) bool { return s.Kind == "" }),
				"nothing lost":   !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(read.Body, word) }),
				"two delimiters": strings.Count(read.frontMatter.String(), "---") == 2,
				"workspace":      known && len(drift) == 0,
			} {
				if !holds {
					t.Fatalf("seed %d: %s:\n%s", seed, claim, read)
				}
			}
		}
	}
}

func TestDriftOfVeryManyFiles(t *testing.T) {
	state := workspace.State{Root: "/a", Head: "abc"}
	for i := range maxRecordedFiles + 1 {
		state.Files = append(state.Files, workspace.File{Path: fmt.Sprint(i), Hash: "1"})
	}
	ticket := &Ticket{frontMatter: frontMatter{"---\n", "---\n"}}
	ticket.recordWorkspace(state)
	same, _ := ticket.Drift(state)
	state.Files[7].Hash = "2"
	if moved, _ := ticket.Drift(state); len(same) != 0 || len(moved) != 1 || len(ticket.String()) > 200 {
		t.Errorf("%q, then %q, from\n%s", same, moved, ticket)
	}
}

func FuzzTicket(f *testing.F) {
	f.Add(sample())
	f.Add("---\nstatus:\n  - '\n---\n### TL;DR\n```\n")
	f.Fuzz(func(t *testing.T, source string) {
		ticket := new(Ticket)
		ticket.frontMatter, ticket.Body = splitFrontMatter(source)
		if ticket.String() != source {
			t.Fatalf("split into %q", ticket)
		}
		_ = ticket.Problems()
		ticket.Drift(workspace.State{Root: "/a"})
		if ticket.frontMatter != nil {
			ticket.frontMatter.set("status", string(Archived))
			again := new(Ticket)
			if again.frontMatter, again.Body = splitFrontMatter(ticket.String()); again.Status() != Archived || again.Body != ticket.Body {
				t.Fatalf("marked as %q", again)
			}
		}
		later := options("/a", inMergeWindow).buildBody(newTestDraft(text.English, "done", "go on"), "handoff/"+sampleName)
		if merged := ParseBody(ParseBody(ticket.Body).merge(later).String()); !slices.Contains(merged.Items(Next), "go on") {
			t.Fatalf("merged into %q", merged)
		}
	})
}
