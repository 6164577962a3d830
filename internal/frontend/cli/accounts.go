package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/harness"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/setup"
)

type accountsOptions struct {
	harness                string
	asJSON, withKey, purge bool
}

func (a *app) accountsCommand() *cobra.Command {
	var o accountsOptions
	cmd := commandWithList("accounts", "Keep several logins of a harness apart", func(cmd *cobra.Command) {
		cmd.RunE = func(*cobra.Command, []string) error { return a.accounts(o) }
		jsonFlag(cmd, &o.asJSON)
	})
	cmd.PersistentFlags().StringVar(&o.harness, "harness", "", "the `HARNESS`, where the name leaves it open")
	sub := func(verb, short string, do func(name string, o accountsOptions) error) *cobra.Command {
		sub := &cobra.Command{Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1)}
		sub.RunE = func(_ *cobra.Command, args []string) error { return do(args[0], o) }
		cmd.AddCommand(sub)
		return sub
	}
	sub("add", "Make an account, with a folder of its own", a.addAccount)
	sub("use", "Give new tasks this account; `default` is your own login", a.useAccount)
	sub("login", "Log an account in, by the harness's own login", a.logIn).
		Flags().BoolVar(&o.withKey, "api-key", false, "let the harness read an API key from standard input")
	sub("logout", "Log an account out", a.logOut)
	sub("remove", "Take an account off the list", a.removeAccount).
		Flags().BoolVar(&o.purge, "purge", false, "also delete its folder, with its login and sessions")
	return cmd
}

func (a *app) accounts(o accountsOptions) error {
	accounts, err := a.manager().Accounts(run.Interruptible(), o.harness)
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return printJSONList(accounts)
	case len(accounts) == 0:
		return printText("(no harness that keeps accounts is installed)")
	}
	rows := [][]string{{"", "HARNESS", "ACCOUNT", "NAME", "LOGGED IN", "5 HOURS", "7 DAYS"}}
	for _, account := range accounts {
		rows = append(rows, []string{defaultMark(account.InUse), account.Harness, account.ID, account.Name, describeLogin(account.Login), describeWindow(account.FiveHour), describeWindow(account.SevenDay)})
		if account.Problem != "" {
			warn(fmt.Sprintf("%s's account %s: %s", account.Harness, account.ID, account.Problem))
		}
	}
	return printTable(rows)
}

func describeWindow(w *harness.UsageWindow) string {
	switch {
	case w == nil:
		return "unknown"
	case w.ResetsAt.IsZero():
		return fmt.Sprintf("%.0f%% used", w.UsedPercent)
	}
	return fmt.Sprintf("%.0f%% used, resets %s", w.UsedPercent, text.FormatTime(w.ResetsAt))
}

func (a *app) addAccount(name string, o accountsOptions) error {
	added, hints, err := setup.AddAccount(run.Interruptible(), a.Service, o.harness, name)
	err = printIfOK(err, "Added account %s to %s.\nLog it in with `handoff accounts login %[1]s --harness %[2]s`.", added.ID, added.Harness)
	for _, hint := range hints {
		err = printIfOK(err, "%s", hint)
	}
	return err
}

func (a *app) useAccount(name string, o accountsOptions) error {
	used, err := a.manager().UseAccount(o.harness, name)
	for _, account := range used {
		err = printIfOK(err, "New tasks on %s use account %s.", account.Harness, account.ID)
	}
	return err
}

func standardStreams() harness.Streams {
	return harness.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
}

func (a *app) logIn(name string, o accountsOptions) error {
	return a.manager().LogIn(run.Interruptible(), o.harness, name, o.withKey, standardStreams())
}

func (a *app) logOut(name string, o accountsOptions) error {
	return a.manager().LogOut(run.Interruptible(), o.harness, name, standardStreams())
}

func (a *app) removeAccount(name string, o accountsOptions) error {
	folder, err := setup.RemoveAccount(run.Interruptible(), a.Service, o.harness, name, o.purge)
	if o.purge {
		return printIfOK(err, "Removed account %s and %s.", name, home.Abbreviate(folder))
	}
	return printIfOK(err, "Removed account %s. Its login and sessions stay in %s; --purge deletes them.", name, home.Abbreviate(folder))
}
