package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/access"
	"handoff/internal/manage"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
)

func (a *app) manager() manage.Manager { return manage.New(a.Service) }

// commandWithList returns a command with a `list` subcommand. Both do the same thing.
func commandWithList(use, short string, configure func(*cobra.Command)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	list := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List them (the default)", Args: cobra.NoArgs}
	configure(cmd)
	configure(list)
	cmd.AddCommand(list)
	return cmd
}

func (a *app) backendsCommand() *cobra.Command {
	var asJSON bool
	cmd := commandWithList("backends", "Show, add and remove backends", func(cmd *cobra.Command) {
		cmd.RunE = func(*cobra.Command, []string) error { return a.backends(asJSON) }
		jsonFlag(cmd, &asJSON)
	})
	cmd.AddCommand(a.backendsAddCommand(), &cobra.Command{
		Use:               "remove BACKEND",
		Short:             "Take a backend out of the config",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeBackends,
		RunE: func(_ *cobra.Command, args []string) error {
			return printIfOK(a.manager().RemoveBackend(args[0]), "Removed backend %s.", args[0])
		},
	})
	return cmd
}

// printIfOK returns err if it is not nil. Otherwise it prints the message.
func printIfOK(err error, format string, args ...any) error {
	if err != nil {
		return err
	}
	return printText(fmt.Sprintf(format, args...))
}

func (a *app) backends(asJSON bool) error {
	backends, err := a.manager().Backends(run.Interruptible())
	if err != nil {
		return err
	}
	if asJSON {
		return printJSONList(backends)
	}
	rows := [][]string{{"BACKEND", "HARNESS", "VERSION", "LOGGED IN", "ACCOUNT", "MODEL", "NOTES"}}
	var problems, harnesses string
	for i, b := range backends {
		version := cmp.Or(b.Version, "unknown")
		if !b.Installed {
			version = "not installed"
		}
		rows = append(rows, []string{b.Name, b.Harness, version, describeLogin(b.Login), cmp.Or(b.Account, "-"), cmp.Or(b.Model, "-"), backendNotes(b)})
		if b.Problem != "" {
			problems += fmt.Sprintf("\n%s: %s\n", b.Name, strings.ReplaceAll(b.Problem, "\n", "\n  "))
		}
		if !slices.ContainsFunc(backends[:i], func(earlier manage.Backend) bool { return earlier.Harness == b.Harness }) {
			harnesses += describeHarness(b)
		}
	}
	return printIfOK(printTable(rows), "%s", problems+harnesses)
}

func describeLogin(login manage.Login) string {
	switch {
	case login.LoggedIn == nil:
		return "unknown"
	case !*login.LoggedIn:
		return "no"
	case login.Method == "":
		return "yes"
	}
	return "yes (" + login.Method + ")"
}

func backendNotes(b manage.Backend) string {
	var notes []string
	if b.Default {
		notes = append(notes, "default")
	}
	if !b.Configured {
		notes = append(notes, "not in the config")
	}
	if b.Untested {
		notes = append(notes, "untested")
	}
	return strings.Join(notes, ", ")
}

func describeHarness(b manage.Backend) string {
	s := fmt.Sprintf("\n%s: %s\n", b.Title, strings.Join(b.Capabilities, ", "))
	for _, level := range access.Levels {
		s += fmt.Sprintf("  %-9s  %s\n", level, cmp.Or(b.Access[level].Summary, "Refused: it cannot enforce this."))
	}
	return s
}

func (a *app) backendsAddCommand() *cobra.Command {
	var b manage.NewBackend
	var env []string
	var inherit bool
	cmd := &cobra.Command{
		Use:   "add NAME [-- COMMAND ARGS...]",
		Short: "Add a backend to the config",
		Example: `  handoff backends add kimi --url https://api.moonshot.ai/anthropic --key-env KIMI_API_KEY --model kimi-k2
  handoff backends add mine --type acp -- my-agent --acp`,
		Args: nameThenCommand,
		RunE: func(_ *cobra.Command, args []string) error {
			b.Name, b.Command, b.Env = args[0], args[1:], map[string]string{}
			for _, entry := range env {
				name, value, ok := strings.Cut(entry, "=")
				b.Env[name] = value
				if !ok {
					return refusal.Errorf("--env takes NAME=VALUE\nTo pass on a variable of yours, give 'NAME=${NAME}'.")
				}
			}
			if inherit {
				b.InheritEnv = &inherit
			}
			if isTerminal(os.Stdin) && isTerminal(os.Stderr) {
				b.AskLogin = askLogin
			}
			return printIfOK(a.manager().AddBackend(b), "Added backend %s to %s.", b.Name, home.Abbreviate(a.Home.Config()))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&b.Type, "type", "", "its `HARNESS` (default: as in the config)")
	flags.StringVar(&b.Model, "model", "", "its `MODEL`")
	flags.StringVar(&b.ProModel, "pro-model", "", "its `MODEL` for --pro")
	flags.StringVar(&b.URL, "url", "", "the `URL` of another server that speaks the harness's protocol")
	flags.StringVar(&b.KeyVariable, "key-env", "", "the `VARIABLE` of yours that holds its key")
	flags.BoolVar(&b.Login, "login", false, "send your own login to that server, in place of a key")
	flags.BoolVar(&inherit, "inherit-env", false, "take the server, the key and the models from your shell")
	flags.StringArrayVar(&env, "env", nil, "a variable for the harness, as `NAME=VALUE`; may be repeated")
	flags.StringVar(&b.Account, "account", "", "the `ACCOUNT` of its new tasks")
	flags.Var(parsedFlag[access.Level]{&b.Access, "LEVEL", access.Parse}, "access", "its access, unless a run gives another")
	flags.StringVar(&b.Description, "description", "", "a `TEXT` that says what it is for")
	return cmd
}

func askLogin(harnessTitle, host string) bool {
	fmt.Fprintf(os.Stderr, "This backend has no key. Send your %s login to %s? [y/N] ", harnessTitle, host)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer means no
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

// nameThenCommand accepts one name, and a command only after --.
func nameThenCommand(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); dash == 1 || dash < 0 && len(args) == 1 {
		return nil
	}
	return errors.New("give one name, and put -- before a command")
}
