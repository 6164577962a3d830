package promises

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"handoff/e2e/rig"
	"handoff/internal/frontend/cli"
)

func TestThePageOfCommandsIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Commands\n\n<!-- Generated from the commands' help by `go test ./e2e/promises -update`. -->\n\n" +
		"Data goes to standard output, and progress and warnings to standard error. The exit code is 0 for success, 1 for failure, 2 for bad usage\n" +
		"and 130 for an interruption. `--verbose` also shows how an agent is started. RUN, BACKEND and the other words are in\n" +
		"[Delegating](delegating.md#words), and SOURCE in [Switching](switching.md#sources).\n")
	root := cli.Commands()
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", group.ID)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describe(&page, cmd)
			}
		}
	}
	path := filepath.Join(rig.RepoRoot(), "docs", "commands.md")
	if *update {
		must(0, os.WriteFile(path, []byte(page.String()), 0o600))
	} else if string(must(os.ReadFile(path))) != page.String() {
		t.Error("docs/commands.md differs from the commands' help\nRun `go test ./e2e/promises -update`.")
	}
}

func describe(page *strings.Builder, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	about := cmd.Long
	if about == "" || cmd.Name() == "completion" {
		about = cmd.Short + "."
	}
	fmt.Fprintf(page, "\n### %s\n\n%s\n\n```\n%s\n", cmd.CommandPath(), about, strings.TrimSuffix(cmd.UseLine(), " [flags]"))
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = cmd.Flags().SortFlags
	cmd.LocalFlags().VisitAll(flags.AddFlag)
	page.WriteString(flags.FlagUsages())
	if cmd.Example != "" {
		page.WriteString("\n" + cmd.Example + "\n")
	}
	page.WriteString("```\n")
	for _, sub := range cmd.Commands() {
		if cmd.Name() != "completion" {
			describe(page, sub)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, heading, unspoken := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\pL\d -]`)
	for _, page := range slices.Concat(must(filepath.Glob(rig.RepoRoot()+"/*.md")), must(filepath.Glob(rig.RepoRoot()+"/docs/*.md"))) {
		for _, m := range link.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			data, err := os.ReadFile(target)
			if err != nil || m[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(data), -1), func(h []string) bool {
				return strings.ReplaceAll(unspoken.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			}) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), m[0][1:])
			}
		}
	}
}
