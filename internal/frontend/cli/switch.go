package cli

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/backend"
	"handoff/internal/handover"
	"handoff/internal/plumbing/heap"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
	"handoff/internal/task"
)

type switchOptions struct {
	dispatchOptions
	dry, open bool
}

func (a *app) switchCommand() *cobra.Command {
	var o switchOptions
	o.From = new(handover.Options)
	cmd := &cobra.Command{
		Use:   "switch BACKEND [WORDS... | FILE | -]",
		Short: "Move a session or task to another agent, with nothing retold",
		Long: `Move a session or task to another agent, through a redacted checkpoint. No model
is involved, so it works when the first agent can no longer answer. Going back to
a backend resumes its own session, and tells it only what has happened since.

` + sourceHelp,
		Example: `  handoff switch codex
  handoff switch opus --mode review --note 'Look hard at the locking'
  handoff switch codex --host dev`,
		Args: func(cmd *cobra.Command, args []string) error {
			if o.Host != "" { // the backend may stay the same
				return nil
			}
			return cobra.MinimumNArgs(1)(cmd, args)
		},
		ValidArgsFunction: a.completeBackends,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Backend = firstArg(args)
			if err := readOptionalPrompt(cmd, args[min(1, len(args)):], &o.Request); err != nil {
				return err
			}
			return a.switchTo(cmd.Context(), &o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.From.Source, "from", "", "the `SOURCE` to move")
	flags.StringVar(&o.From.Note, "note", "", "a `NOTE` for the target")
	briefFlags(cmd, o.From)
	flags.BoolVar(&o.dry, "dry-run", false, "only print what would be sent")
	flags.BoolVar(&o.open, "open", false, "start the target's own interface on the brief")
	flags.BoolVar(&o.Unasked, "unasked", false, "a hook starts this for on_limit")
	flags.Lookup("unasked").Hidden = true
	dispatchFlags(cmd, &o.dispatchOptions)
	return cmd
}

// readOptionalPrompt uses words as the prompt. If the only word is a file's path
// or -, it reads the prompt from that file or from standard input.
func readOptionalPrompt(cmd *cobra.Command, words []string, req *task.Request) error {
	if len(words) == 0 {
		return nil
	}
	info, err := os.Stat(words[0])
	if cmd.Flags().Changed("text") || len(words) == 1 && (words[0] == "-" || err == nil && !info.IsDir()) {
		return readPrompt(cmd, words, req)
	}
	req.Prompt = strings.Join(words, " ")
	return nil
}

func (a *app) switchTo(ctx context.Context, o *switchOptions) error {
	heap.SetMinimum(readingHeap)
	if !o.dry && !o.open {
		return a.dispatch(&o.dispatchOptions, func(ctx context.Context) (*store.Run, error) { return task.Switch(ctx, a.Service, o.Request) })
	}
	if err := a.readContext(&o.dispatchOptions); err != nil {
		return err
	}
	if o.dry {
		b, err := task.PreviewSwitch(ctx, a.Service, o.Request)
		if err != nil {
			return err
		}
		return printText(b.Text)
	}
	if o.detach || o.Worktree || o.Base != "" || o.Setup != "" || o.Timeout > 0 || o.Fallback != nil || o.WaitForReset ||
		o.Check != "" || o.CheckTimeout > 0 || o.Attempts > 1 || o.Escalate != "" || o.Review != "" || o.Land {
		return refusal.Errorf("--open leaves the agent to you, so there is nothing to detach, isolate, time, fail over, check, review or land\nLeave out either.")
	}
	if !hasTerminal() {
		return a.refuseWithoutTerminal(ctx, o)
	}
	return a.runInteractive(task.OpenSwitch(ctx, a.Service, o.Request))
}

// hasTerminal reports whether a harness's interface would have a terminal. Git Bash's gives a
// Windows program pipes, and not a console.
func hasTerminal() bool {
	return isTerminal(os.Stdin) && isTerminal(os.Stdout) || runtime.GOOS == "windows" && os.Getenv("TERM_PROGRAM") == "mintty"
}

// refuseWithoutTerminal returns the commands to run instead of `switch --open`. They name the
// source, which in another terminal would not be the calling agent's session.
func (a *app) refuseWithoutTerminal(ctx context.Context, o *switchOptions) error {
	if _, err := backend.Find(a.Service, o.Backend); err != nil {
		return err
	}
	src, err := handover.FindSource(ctx, a.Service, o.From.Source)
	if err != nil {
		return err
	}
	command := slices.Concat([]string{"handoff"}, os.Args[1:])
	open := slices.IndexFunc(command, func(arg string) bool { return arg == "--open" || strings.HasPrefix(arg, "--open=") })
	switch {
	case o.From.Source != "":
	case src.Session != nil:
		command = slices.Insert(command, open+1, "--from", src.Session.ID)
	default:
		command = slices.Insert(command, open+1, "--from", src.Task.ID())
	}
	unattended := slices.Concat(command[:open], command[open+1:])
	return refusal.Errorf("--open needs a terminal, and this command has none\nIn a terminal, run: %s\nOr let the agent work by itself: %s",
		text.ShellLine(command), text.ShellLine(unattended))
}
