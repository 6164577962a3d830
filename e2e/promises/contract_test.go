package promises

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"handoff/e2e/rig"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/frontend/cli"
	"handoff/internal/harness"
	"handoff/internal/store"
)

var update = flag.Bool("update", false, "add what is new to the contract, and rewrite docs/commands.md")

const contractFile = "testdata/contract.txt"

// A contract is a set of lines, each naming one thing that scripts may rely on.
type contract map[string]bool

func TestNothingIsTakenFromTheContract(t *testing.T) {
	now := contract{}
	now.addCommand(cli.Commands())
	now.addOutputs(t)
	// These types have optional fields, which real output may omit.
	for name, value := range map[string]any{"run": store.Run{}, "event": event.Event{}, "checkpoint": checkpoint.Checkpoint{}, "report": checkpoint.Report{}, "hook input": harness.HookReport{}} {
		now.addType(name+": ", reflect.TypeOf(value))
	}

	promised := contract{}
	for line := range strings.Lines(string(must(os.ReadFile(contractFile)))) {
		line = strings.TrimSpace(line)
		promised[line] = true
		if !now[line] {
			t.Errorf("gone, though released: %s", line)
		}
	}
	before := len(promised)
	maps.Copy(promised, now)
	if *update {
		must(0, os.WriteFile(contractFile, []byte(strings.Join(slices.Sorted(maps.Keys(promised)), "\n")+"\n"), 0o600))
	} else if len(promised) > before {
		t.Error("the contract lacks what is new\nRun `go test ./e2e/promises -update`.")
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (s contract) addCommand(cmd *cobra.Command) {
	path := cmd.CommandPath()
	s[path] = true
	for _, alias := range cmd.Aliases {
		s[cmd.Parent().CommandPath()+" "+alias] = true
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		s[path+" --"+f.Name] = true
		if f.Shorthand != "" {
			s[path+" -"+f.Shorthand] = true
		}
	})
	for _, sub := range cmd.Commands() {
		s.addCommand(sub)
	}
}

func (s contract) addType(prefix string, t reflect.Type) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			s.addType(prefix, field.Type)
		case name != "" && name != "-":
			s[prefix+"."+name] = true
			s.addType(prefix+"."+name, field.Type)
		}
	}
}

func (s contract) addValue(prefix string, value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			s.addValue(prefix+"[]", element)
		}
	case map[string]any:
		for name, field := range value {
			s[prefix+"."+name] = true
			s.addValue(prefix+"."+name, field)
		}
	}
}

// addOutputs adds the fields that each command really prints, and the MCP tools.
func (s contract) addOutputs(t *testing.T) {
	r := rig.New(t, nil).WithAgents()
	r.Config(r.Read(r.Home+"/.handoff/config.yaml") + "  script: {type: scripted}\n")
	r.Write("skill.md", "---\nname: review\ndescription: Review.\n---\n")
	r.Run("handoff", "skills", "add", "skill.md")
	r.Run("handoff", "mcp", "add", "docs", "--", "true", "x")
	r.Run("handoff", "run", "--backend", "codex", "--text", "Hello")
	r.Run("handoff", "run", "--backend", "script", "--worktree", "--text", "write a.txt a\nrun make test\ntodo Finish")
	r.Write(filepath.Join(r.Show().Worktree, "by-hand.txt"), "uncommitted\n")
	id := strings.Fields(r.Run("handoff", "checkpoint", "create", "2"))[0]
	const ticket = "TICKET"
	for _, line := range []string{
		"env", "doctor", "list", "show", "wait 2", "diff 2", "apply 2", "usage", "sessions", "brief 2",
		"checkpoint create 2", "checkpoint list", "checkpoint show ID", "checkpoint verify ID",
		"ticket create --summary Begun --next Finish", "ticket list", "ticket show", "ticket check", "ticket consume", "ticket reopen " + ticket,
		"backends", "models codex", "accounts list", "skills list", "mcp list", "mcp show docs", "land 2 --onto other", "prune --older-than 0s --dry-run",
	} {
		name := strings.TrimSpace(r.Run("sh", "-c", "ls handoff/archive 2>/dev/null; true"))
		out, _ := r.Command("handoff", strings.Fields(strings.NewReplacer("ID", id, ticket, name).Replace(line)+" --json")...).Output() // doctor finds problems, and so exits with an error
		var value any
		if err := json.Unmarshal(out, &value); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
		cmd, _, _ := cli.Commands().Find(strings.Fields(line))
		s.addValue(cmd.CommandPath()+" --json: ", value)
	}

	server := r.Command("handoff", "mcp", "serve", "--checkpoint", id)
	server.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n")
	var reply struct {
		Result struct {
			Tools []struct {
				Name        string
				InputSchema struct{ Properties map[string]any }
			}
		}
	}
	must(0, json.Unmarshal(must(server.Output()), &reply))
	for _, tool := range reply.Result.Tools {
		for argument := range tool.InputSchema.Properties {
			s["mcp tool "+tool.Name+": ."+argument] = true
		}
	}
}
