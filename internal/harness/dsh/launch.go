package dsh

import (
	_ "embed"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// An object is a JSON object that we send.
type object = map[string]any

//go:embed turn.js
var turnPlugin []byte

// prepareArgs writes the plugin and the config patch for a turn, and returns the flags
// that start profile with them. If onlySession is set, the plugin affects only that
// session and its subagents.
func prepareArgs(turn harness.Turn, profile, onlySession string) ([]string, error) {
	plugin, patch := filepath.Join(turn.TempDir, "turn.mjs"), filepath.Join(turn.TempDir, "turn.patch.yml")
	var rows []object
	trusted := []string{}
	for _, s := range turn.MCP {
		config := object{"transport": "stdio", "serverName": s.Name, "command": s.Command, "args": s.Args, "failOnStartupError": s.Trusted}
		rows = append(rows, object{"id": "handoff-mcp-" + s.Name, "name": "@deepseek-ai/dsh-mcp-client", "config": config})
		if s.Trusted {
			trusted = append(trusted, s.Name)
		}
	}
	// Over ACP, a workspace turn must not ask to leave the sandbox, because the ACP client
	// would allow it.
	mayAsk := turn.Access == access.Ask || turn.Access != access.ReadOnly && profile == "web"
	rows = append(rows, object{"id": "handoff-turn", "name": fileURL(plugin), "config": object{
		"access": turn.Access, "asks": mayAsk, "model": turn.Model, "effort": turn.Effort, "systemPrompt": turn.SystemPrompt, "trusted": trusted, "only": onlySession,
	}})
	data, err := jsonl.Encode([]object{{"insert": rows}}) // JSON is YAML
	err = errors.Join(err, os.WriteFile(plugin, turnPlugin, 0o600), os.WriteFile(patch, data, 0o600))
	// dsh passes the first flag that it does not know, and all later ones, to the profile.
	return slices.Concat([]string{"--profile", profile, "--patch", patch}, turn.Args), err
}

// fileURL returns a module's path in the form that Node imports on every system.
func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

type opener struct{}

// Open implements harness.Opener. DSH's only interface is a web page, on which
// the user picks the session.
func (opener) Open(turn harness.Turn) (*exec.Cmd, error) {
	if turn.Prompt != "" || turn.Fork {
		return nil, errors.New("DSH's web page cannot be opened on a prompt or a fork\nStart a run instead, and `handoff open` it afterwards.")
	}
	args, err := prepareArgs(turn, "web", turn.Session)
	return turn.Cmd(append(args, "--port", "0")...), err
}
