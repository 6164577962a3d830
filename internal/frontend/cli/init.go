package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/access"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/setup"
)

func (a *app) initCommand() *cobra.Command {
	var yes, notify bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Install handoff's skills and hooks into the agents on PATH",
		Long: `Install handoff's skills and hooks into the agents on PATH, and write a config if
there is none. It shows its plan first, and never overwrites what you edited. Run
it again after changing your backends or installing another agent.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o := setup.Options{Allow: map[string]bool{}, Trust: map[string]bool{}, Notify: notify}
			for _, h := range setup.Targets() {
				o.Allow[h.Type], _ = cmd.Flags().GetBool(h.AllowFlag())
				o.Trust[h.Type], _ = cmd.Flags().GetBool(h.TrustFlag())
			}
			return a.install(cmd, o, yes)
		},
	}
	yesFlag(cmd, &yes)
	cmd.Flags().BoolVar(&notify, "notify", false, "show a desktop notification when a task ends or needs you")
	for _, h := range setup.Targets() {
		if h.Sandbox != nil {
			cmd.Flags().Bool(h.AllowFlag(), false, "let "+h.Title+" run \"handoff launch\" outside its sandbox")
		}
		if h.NeedsTrust() {
			cmd.Flags().Bool(h.TrustFlag(), false, "have "+h.Title+" trust handoff's hooks, and no others")
		}
	}
	return cmd
}

func yesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "carry out the plan without asking")
}

// runWithoutCommand runs init if there is no config yet and the user is at a
// terminal. Otherwise it prints help, or refuses an unknown command.
func (a *app) runWithoutCommand(cmd *cobra.Command, args []string) error {
	if _, err := os.Lstat(a.Home.Config()); err == nil || len(args) > 0 || !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return needsSubcommand(cmd, args)
	}
	fmt.Print("handoff has no config yet, so this is `handoff init`. For the other commands, see `handoff --help`.\n\n")
	return a.install(cmd, setup.Options{}, false)
}

func (a *app) install(cmd *cobra.Command, o setup.Options, yes bool) error {
	plan, err := setup.PlanInit(a.Service, o)
	if err != nil {
		return err
	}
	if len(plan.Grants) > 0 {
		if err := access.PersonOnly("give permissions"); err != nil {
			return err
		}
	}
	if err := confirmAndApply(cmd, plan, yes, "handoff is set up. Restart any open agent; `handoff doctor` checks the rest.", "Everything is up to date."); err != nil {
		return err
	}
	for _, hint := range plan.Hints {
		fmt.Println(text.EscapeControls(hint))
	}
	return nil
}

// confirmAndApply shows a plan and applies it if the user agrees. It then prints
// message, or unchangedMessage if the plan changes nothing.
func confirmAndApply(cmd *cobra.Command, plan *setup.Plan, yes bool, message, unchangedMessage string) error {
	var rows [][]string
	for _, step := range plan.Steps {
		if step.Action != setup.Unchanged {
			rows = append(rows, []string{string(step.Action), home.Abbreviate(step.Path), strings.Trim(step.What+": "+step.Note, ": ")})
		}
	}
	if err := printTable(rows); err != nil {
		return err
	}
	for _, grant := range plan.Grants {
		fmt.Print("\n", text.EscapeControls(grant), "\n")
	}
	if len(rows)+len(plan.Grants) > 0 {
		fmt.Println()
	}
	switch {
	case !slices.ContainsFunc(plan.Steps, setup.Step.Changes):
		message = unchangedMessage
	case yes:
	case !isTerminal(os.Stdin):
		return errors.New("nothing was changed, since there is no terminal to ask on\nAdd -y to carry out this plan.")
	default:
		fmt.Fprint(os.Stderr, "Go ahead? [y/N] ")
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer = strings.ToLower(strings.TrimSpace(answer))
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was changed")
		}
	}
	if err := plan.Apply(cmd.Context()); err != nil {
		return err
	}
	return printText(message)
}
