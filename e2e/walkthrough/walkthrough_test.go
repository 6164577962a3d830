package walkthrough

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/rig"
)

var update = flag.Bool("update", false, "rewrite the output in docs/walkthrough.md")

var (
	// consoleBlock matches a code block of the page whose commands are run.
	consoleBlock = regexp.MustCompile("(?ms)^```console\n.*?^```$")
	// step matches a command in such a block, which a backslash may continue, and its output.
	step = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?:[^$\n].*)?\n)*)`)

	limitLine      = regexp.MustCompile(`You've hit your .*? resets [\d:]+[ap]m`)
	trailingSpaces = regexp.MustCompile(`(?m) +$`)
)

func TestWalkthrough(t *testing.T) {
	path := filepath.Join(rig.RepoRoot(), "docs", "walkthrough.md")
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r := newShop(t)
	current := consoleBlock.ReplaceAllStringFunc(string(page), func(block string) string {
		return step.ReplaceAllStringFunc(block, func(text string) string {
			match := step.FindStringSubmatch(text)
			command, shown := match[1], match[2]
			output := run(t, r, command)
			if !*update && mask(output) != mask(shown) {
				t.Fatalf("$ %s\n%s\nThe page shows:\n%s\nIf the change is right, run `go test ./e2e/walkthrough -update`.", command, output, shown)
			}
			return "$ " + command + "\n" + output
		})
	})

	// This must hold whatever the page shows, so that -update cannot record a day that failed.
	if receipt := r.Run("sh", "receipt.sh"); receipt != "Tea Shop\nTo pay: 8.10\n" {
		t.Fatalf("the receipt is %q after this day:\n%s", receipt, current)
	}
	if left := r.Run("git", "status", "--short") + r.Run("git", "branch", "--list", "handoff/*"); left != "" {
		t.Fatalf("the day left this behind:\n%s", left)
	}
	if *update {
		if err := os.WriteFile(path, []byte(current), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// run runs a command of the page in a terminal, and returns the screen as the page shows it.
func run(t *testing.T, r *rig.Rig, command string) string {
	t.Helper()
	// cat keeps the terminal open, because tmux scrolls the screen when it closes.
	pane := r.Pane(160, 100, "sh", "-c", command+`; echo "[exit code $?]"; exec cat`)
	if strings.HasPrefix(command, "claude ") {
		defer pane.Close()
		return awaitLimit(t, r, pane)
	}
	rig.Eventually(t, command, func() bool { return strings.Contains(pane.Output(), "[exit code ") })
	pane.Await("[exit code ")
	screen, rest, _ := strings.Cut(pane.Screen(), "[exit code ")
	if !strings.HasPrefix(rest, "0]") {
		t.Fatalf("%s failed:\n%s", command, pane.Screen())
	}
	screen = trailingSpaces.ReplaceAllString(screen, "")
	return strings.NewReplacer(r.Home, "/home/you", r.Bin, "/home/you/go/bin").Replace(screen)
}

// awaitLimit waits until Claude Code's own interface has hit its limit and stored that in its
// transcript. It returns the one line of the screen that the page shows.
func awaitLimit(t *testing.T, r *rig.Rig, pane *rig.Pane) string {
	t.Helper()
	rig.Eventually(t, "the limit in Claude Code's transcript", func() bool {
		transcripts, _ := filepath.Glob(filepath.Join(r.Home, ".claude", "projects", "*", "*.jsonl"))
		return slices.ContainsFunc(transcripts, func(path string) bool { return limitLine.MatchString(r.Read(path)) })
	})
	var line string
	rig.Eventually(t, "the limit on Claude Code's screen", func() bool {
		line = limitLine.FindString(pane.Screen())
		return line != ""
	})
	return line + "\n"
}

// varying matches what differs from one day to the next.
var varying = regexp.MustCompile(strings.Join([]string{
	`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`, // a session's id
	`\b[0-9a-f]{7,40}\b`,                            // a commit
	`\bhd-\d{4}`,                                    // the date in an id
	`\b(\d{4}-)?\d\d-\d\d\b`,                        // a date
	`\b\d\d?:\d\d(:\d\d)?([ap]m)?\b|\b\d\d?[ap]m\b`, // a time of day
	`\b(\d+(\.\d+)?(ms|s|m|h))+\b`,                  // a duration
}, "|"))

var padding = regexp.MustCompile(` {2,}`)

// mask hides ids and times, and the widths of columns, which depend on them.
func mask(output string) string {
	return padding.ReplaceAllString(varying.ReplaceAllString(output, "*"), "  ")
}
