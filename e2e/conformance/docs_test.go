package conformance

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/harness/all"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/harnesses.md")

func TestDocsAreCurrent(t *testing.T) {
	path := filepath.Join(rig.RepoRoot(), "docs", "harnesses.md")
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := string(data)
	for name, table := range map[string]string{"capabilities": capabilityTable(), "access": accessTable()} {
		begin, end := "<!-- "+name+": generated -->\n", "<!-- "+name+": end -->"
		before, rest, _ := strings.Cut(page, begin)
		_, after, found := strings.Cut(rest, end)
		if !found {
			t.Fatalf("%s lacks the marks around its %s table", path, name)
		}
		page = before + begin + table + end + after
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if page != string(data) {
		t.Error("docs/harnesses.md differs from the declarations\nRun `go test ./e2e/conformance -run Docs -update`.")
	}
}

func capabilityTable() string {
	var table strings.Builder
	table.WriteString("| Type | Harness | Program | Tested | Model | Effort | Fork | MCP | Open | Transcripts | Hooks |\n|" + strings.Repeat("---|", 11) + "\n")
	for _, h := range all.Harnesses() {
		if h.Internal {
			continue
		}
		program := "your `command`"
		if len(h.Command) > 0 {
			program = "`" + h.Command[0] + "`"
		}
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s |", h.Type, h.Title, program, map[bool]string{false: "yes", true: "untested"}[h.Untested])
		for _, has := range []bool{!h.FixedModel, h.Effort, h.Forks, h.MCP, h.Opener != nil, h.Transcripts != nil, h.Hooks != nil} {
			table.WriteString(map[bool]string{false: " – |", true: " yes |"}[has])
		}
		table.WriteString("\n")
	}
	return table.String()
}

// accessTable groups the harnesses that have the same confinement, with one set of rows
// for each group.
func accessTable() string {
	var groups []string
	titles := map[string][]string{}
	for _, h := range all.Harnesses() {
		var rows strings.Builder
		for _, level := range access.Levels {
			summary := "Refused: it cannot be enforced."
			if confinement, ok := h.Access[level]; ok {
				summary = confinement.Summary
			}
			fmt.Fprintf(&rows, "| | `%s` | %s |\n", level, summary)
		}
		if h.Internal {
			continue
		}
		if titles[rows.String()] == nil {
			groups = append(groups, rows.String())
		}
		titles[rows.String()] = append(titles[rows.String()], h.Title)
	}
	table := "| Harness | Level | What holds |\n|---|---|---|\n"
	for _, rows := range groups {
		table += "| " + strings.Join(titles[rows], ", ") + rows[1:]
	}
	return table
}
