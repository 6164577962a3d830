package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/manage"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
)

func (a *app) serverCommands() []*cobra.Command {
	var sel manage.Selection
	var asJSON bool
	sub := func(use, short string, accepts cobra.PositionalArgs, do func(name string, command []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: accepts, RunE: func(_ *cobra.Command, args []string) (err error) {
			if sel.Dir, err = os.Getwd(); err != nil {
				return err
			}
			return do(firstArg(args), args[min(len(args), 1):])
		}}
		cmd.Flags().StringVar(&sel.Harness, "harness", "", "only for this `HARNESS`")
		cmd.Flags().BoolVar(&sel.Project, "project", false, "only for this project")
		return cmd
	}
	enable := func(enabled bool, verb string) func(string, []string) error {
		return func(name string, _ []string) error {
			scope, err := a.manager().EnableServer(name, enabled, sel)
			return printIfOK(err, "%s %s for %s.", verb, name, scope)
		}
	}
	add := sub("add NAME -- COMMAND [ARGS...]", "Give a stdio server to the sessions that handoff starts", nameThenCommand, func(name string, command []string) error {
		scope, err := a.manager().AddServer(name, command, sel)
		return printIfOK(err, "Added %s for %s.", name, scope)
	})
	add.Example = "  handoff mcp add browser -- npx -y @playwright/mcp\n  handoff mcp add schema --project -- ./tools/schema-server"
	list := sub("list", "List the servers of this folder's sessions", cobra.NoArgs, func(string, []string) error {
		servers, err := a.manager().Servers(sel)
		return printServers(servers, err, asJSON, printServerList)
	})
	list.Aliases = []string{"ls"}
	show := sub("show NAME", "Show a server, and what each harness made of it", cobra.ExactArgs(1), func(name string, _ []string) error {
		servers, err := a.manager().Server(name, sel)
		return printServers(servers, err, asJSON, printServerDetails)
	})
	jsonFlag(list, &asJSON)
	jsonFlag(show, &asJSON)
	return []*cobra.Command{add, list, show,
		sub("enable NAME", "Give a disabled server to sessions again", cobra.ExactArgs(1), enable(true, "Enabled")),
		sub("disable NAME", "Keep a server from sessions", cobra.ExactArgs(1), enable(false, "Disabled")),
		sub("remove NAME", "Forget a server", cobra.ExactArgs(1), func(name string, _ []string) error {
			scope, err := a.manager().RemoveServer(name, sel)
			return printIfOK(err, "Removed the entry %s for %s.", name, scope)
		}),
	}
}

func printServers(servers []manage.Server, err error, asJSON bool, asText func([]manage.Server) error) error {
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSONList(servers)
	case len(servers) == 0:
		return printText("(no MCP servers)")
	}
	return asText(servers)
}

func printServerList(servers []manage.Server) error {
	rows := [][]string{{"SERVER", "HARNESS", "PROJECT", "COMMAND", "STATUS"}}
	for _, s := range servers {
		rows = append(rows, []string{s.Name, cmp.Or(s.Harness, "all"), cmp.Or(home.Abbreviate(s.Project), "all"), text.Line(serverCommandLine(s), 50), summarizeServer(s)})
	}
	return printTable(rows)
}

func serverCommandLine(s manage.Server) string {
	return text.ShellLine(slices.Concat([]string{s.Command}, s.Args))
}

// summarizeServer groups the harnesses by status.
func summarizeServer(s manage.Server) string {
	switch {
	case !s.Enabled:
		return "disabled"
	case s.Overridden:
		return "overridden"
	}
	var groups []string
	for _, entry := range s.Statuses {
		label := string(entry.Status) + ": "
		if i := slices.IndexFunc(groups, func(group string) bool { return strings.HasPrefix(group, label) }); i >= 0 {
			groups[i] += ", " + entry.Harness
		} else {
			groups = append(groups, label+entry.Harness)
		}
	}
	return cmp.Or(strings.Join(groups, "; "), "configured")
}

func printServerDetails(servers []manage.Server) error {
	var rows [][]string
	for i, s := range servers {
		if i > 0 {
			rows = append(rows, []string{"", ""})
		}
		rows = append(rows, []string{"Server", s.Name}, []string{"For", s.Scope.String()}, []string{"Command", serverCommandLine(s)})
		if len(s.Statuses) == 0 {
			rows = append(rows, []string{"Status", summarizeServer(s)})
		}
		for _, entry := range s.Statuses {
			status := string(entry.Status)
			if entry.Run != "" {
				status += " in " + entry.Run
			}
			if detail := cmp.Or(entry.Problem, strings.Join(entry.Tools, ", ")); detail != "" {
				status = fmt.Sprintf("%s: %s", status, detail)
			}
			rows = append(rows, []string{"On " + entry.Harness, status})
		}
	}
	return printTable(rows)
}
