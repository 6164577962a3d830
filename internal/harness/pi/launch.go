package pi

import (
	"cmp"
	_ "embed"
	"errors"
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
var extension []byte

// readTools are the tools that change nothing.
var readTools = []string{"read", "grep", "find", "ls"}

// prepareArgs writes the extension for a turn and returns the turn's flags. The flags
// do not change Pi's settings. A read-only turn gets only readOnlyTools, and the
// extension asks for approval of those that are not in readTools.
func prepareArgs(turn harness.Turn, readOnlyTools []string) ([]string, error) {
	servers, tools := []object{}, slices.Clone(readOnlyTools)
	for _, s := range turn.MCP {
		servers = append(servers, object{"name": s.Name, "command": s.Command, "args": s.Args, "trusted": s.Trusted})
		if s.Trusted {
			tools = append(tools, "mcp__"+s.Name+"__*")
		}
	}
	options, err := jsonl.Encode(object{"access": turn.Access, "systemPrompt": turn.SystemPrompt, "readers": readTools, "tools": readOnlyTools, "servers": servers})
	path := filepath.Join(turn.TempDir, "turn.js")
	if err := errors.Join(err, os.WriteFile(path, extension, 0o600), os.WriteFile(filepath.Join(turn.TempDir, "turn.json"), options, 0o600)); err != nil {
		return nil, err
	}
	args := append(slices.Clone(turn.Args), "--extension", path)
	if turn.Access == access.ReadOnly {
		args = append(args, "--tools", strings.Join(tools, ","))
	}
	if turn.Model != "" {
		args = append(args, "--model", turn.Model)
	}
	if turn.Effort != "" {
		args = append(args, "--thinking", turn.Effort)
	}
	if turn.Session == "" {
		return args, nil
	}
	flag := "--session"
	if turn.Fork {
		flag = "--fork"
	}
	// If the session is not found, pass its id: Pi may use a session folder that we do not know.
	session, _ := transcripts{}.Find(turn.Getenv, turn.Session)
	if session.Path != "" && !turn.Fork {
		err = turn.CheckSameDir(session)
	}
	return append(args, flag, cmp.Or(session.Path, turn.Session)), err
}

type opener struct{}

// Open implements harness.Opener.
func (opener) Open(turn harness.Turn) (*exec.Cmd, error) {
	args, err := prepareArgs(turn, readTools)
	if err != nil {
		return nil, err
	}
	prompt := turn.Prompt
	if strings.IndexAny(prompt, "@-") == 0 {
		prompt = " " + prompt // otherwise Pi reads it as a file or an option
	}
	if prompt != "" {
		args = append(args, prompt)
	}
	return turn.Cmd(args...), nil
}
