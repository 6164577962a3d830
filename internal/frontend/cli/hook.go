package cli

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"handoff/internal/frontend/hook"
	"handoff/internal/plumbing/text"
)

const hookName = "hook"

// hookCommand exists for help and completion. Main calls runHook directly.
func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   hookName + " HARNESS",
		Short: "Answer a harness's hook",
		Long: "Read one hook event of a harness from standard input, and answer it: announce pending\n" +
			"tickets, remind the model of an automatic compaction, or move a session that has hit\n" +
			"its usage limit. `handoff init` registers it. It always exits 0.",
		Run: func(_ *cobra.Command, args []string) { runHook(args) },
	}
}

func asksForHelp(args []string) bool {
	return slices.Contains(args, "--help") || slices.Contains(args, "-h")
}

// runHook always returns 0: a harness may block the prompt on any other exit code.
func runHook(args []string) int {
	out, err := hook.Answer(firstArg(args), os.Stdin, hook.Deadline)
	if len(out) > 0 || err != nil {
		signal.Ignore(syscall.SIGPIPE) // the harness may have stopped listening
		_, _ = os.Stdout.Write(out)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "handoff: hook:", text.Line(err.Error(), 500))
	}
	return 0
}
