package codex

import (
	"errors"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

type opener struct{}

// Open implements harness.Opener.
func (opener) Open(turn harness.Turn) (*exec.Cmd, error) {
	var args []string
	switch {
	case turn.Session != "" && turn.Fork:
		args = []string{"fork"}
	case turn.Session != "":
		args = []string{"resume"}
	}
	args = slices.Concat(args, turn.Args, daemonFlags(turn), []string{"--cd", turn.Dir})
	if turn.Model != "" {
		args = append(args, "--model", turn.Model)
	}
	config, err := interactiveConfig(turn)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		args = append(args, "-c", key+"="+inlineTOML(config[key]))
	}
	switch turn.Access {
	case access.ReadOnly:
		args = append(args, "--ask-for-approval", "never")
	case access.Ask:
		args = append(args, "--sandbox", "read-only", "--ask-for-approval", "on-request")
	case access.Workspace:
		args = append(args, "--sandbox", "workspace-write", "--ask-for-approval", "on-request")
	case access.Full:
		args = append(args, "--sandbox", "danger-full-access", "--ask-for-approval", "never")
	}
	args = append(args, "--")
	if turn.Session != "" {
		args = append(args, turn.Session)
	}
	if turn.Prompt != "" {
		args = append(args, turn.Prompt)
	}
	return turn.Cmd(args...), nil
}

// interactiveConfig returns the options of a turn that have no flag.
func interactiveConfig(turn harness.Turn) (object, error) {
	config := object{}
	turn.MCP = interactiveServers(turn)
	addServers(config, turn)
	if url := turn.BackendEnv[baseURLVar]; strings.ContainsAny(url, "@?") {
		return nil, errors.New(baseURLVar + " may hold a secret, and Codex's interface takes it only as an argument\nPut the key in OPENAI_API_KEY instead.")
	} else if url != "" {
		useBackendProvider(config, turn.Launch, userConfig{})
	}
	if turn.Effort != "" {
		config["model_reasoning_effort"] = turn.Effort
	}
	if turn.SystemPrompt != "" {
		instructions, err := turn.SystemPromptArgument()
		if err != nil {
			return nil, err
		}
		config["developer_instructions"] = instructions
	}
	if turn.Access == access.ReadOnly {
		return config, defineReadOnly(config, turn.TempDir)
	}
	return config, nil
}

// inlineTOML formats a value for -c. Only tables differ from JSON.
func inlineTOML(value any) string {
	table, ok := value.(object)
	if !ok {
		line, _ := jsonl.Encode(value) // strings, booleans and lists of strings
		return strings.TrimSpace(string(line))
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		pairs = append(pairs, inlineTOML(key)+"="+inlineTOML(table[key]))
	}
	return "{" + strings.Join(pairs, ",") + "}"
}
