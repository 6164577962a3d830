// Package cli is the command line: one file per command, the wiring between
// them, and the one place where errors become exit codes.
package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/supervisor"
)

// An app holds the state that all commands share.
type app struct {
	*service.Service
	verbose bool
	// stderrFooter is printed last on standard error, after any error message.
	stderrFooter string
}

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	if firstArg(args) == hookName && !asksForHelp(args) {
		return runHook(args[1:]) // skip building the commands, to save time
	}
	a := new(app)
	root := a.root()
	root.SetArgs(joinTextArgs(args))
	code := exitCode(a.explainSandbox(root.Execute()))
	fmt.Fprint(os.Stderr, a.stderrFooter)
	return code
}

// Commands returns the tree of commands, for generating documentation.
func Commands() *cobra.Command {
	root := new(app).root()
	root.InitDefaultCompletionCmd()
	return root
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "handoff",
		Short: "Move work between coding agents without retelling it",
		Long: "handoff moves work between coding agents without anyone retelling it.\n" +
			"To see it work with no account and no agent, run `handoff demo`.",
		Version:                    version(),
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
		PersistentPreRunE:          func(*cobra.Command, []string) error { return a.initService() },
	}
	root.SetVersionTemplate("handoff {{.Version}}\n")
	root.SetFlagErrorFunc(badUsage)
	root.PersistentFlags().BoolVar(&a.verbose, "verbose", false, "also show how the agent is started")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Delegate",
		a.runCommand(),
		a.resumeCommand(),
		a.retryCommand(),
		a.forkCommand(),
		a.newCommand(),
		a.openCommand(),
		a.launchCommand(),
	)
	group("Watch",
		a.statusCommand(),
		a.listCommand(),
		a.showCommand(),
		a.tailCommand(),
		a.waitCommand(),
		a.cancelCommand(),
		a.approveCommand(),
		a.denyCommand(),
		a.diffCommand(),
		a.compareCommand(),
		a.applyCommand(),
		a.landCommand(),
		a.discardCommand(),
		a.pruneCommand(),
		a.usageCommand(),
		a.webCommand(),
	)
	group("Switch",
		a.searchCommand(),
		a.sessionsCommand(),
		a.briefCommand(),
		a.switchCommand(),
		a.checkpointCommand(),
	)
	group("Carry over",
		a.ticketCommand(),
		a.exportCommand(),
		a.importCommand(),
	)
	group("Set up",
		a.initCommand(),
		a.uninstallCommand(),
		a.doctorCommand(),
		a.skillsCommand(),
		a.backendsCommand(),
		a.modelsCommand(),
		a.accountsCommand(),
		a.mcpCommand(),
		a.envCommand(),
		demoCommand(),
	)
	group("For other programs",
		hookCommand(),
		a.codexCommand(),
		a.serveCommand(),
	)
	root.SetCompletionCommandGroupID("Set up")
	root.AddCommand(a.superviseCommand(), execServerCommand(), a.emptyTrashCommand(), a.notifyCommand())
	refuseBadUsage(root)
	root.RunE = a.runWithoutCommand
	return root
}

func (a *app) initService() error {
	dir, err := home.Find()
	a.Service = service.New(dir, warn)
	a.Inform = func(message string) { fmt.Fprintln(os.Stderr, "handoff:", text.EscapeControls(message)) }
	return err
}

func (a *app) superviseCommand() *cobra.Command {
	var orphan bool
	var watched string
	cmd := &cobra.Command{
		Use:    supervisor.Command,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if orphan {
				return supervisor.Orphan(a.Home)
			}
			if watched != "" {
				return supervisor.Watch(a.Home, watched, os.Stdout)
			}
			return supervisor.Main(a.Home, os.Stdin, os.Stdout)
		},
	}
	cmd.Flags().BoolVar(&orphan, supervisor.OrphanFlag, false, "start the supervisor as a process without a parent")
	cmd.Flags().StringVar(&watched, run.WatchFlag, "", "go on with this `RUN`, which is on a host")
	return cmd
}
