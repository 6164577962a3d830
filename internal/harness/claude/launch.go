package claude

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

type object = map[string]any

// Open implements harness.Opener.
func (driver) Open(turn harness.Turn) (*exec.Cmd, error) {
	args, err := options(turn)
	if err != nil {
		return nil, err
	}
	// Claude Code refuses the flag to root, whom it then asks about the rest.
	if turn.Access == access.Full && os.Geteuid() != 0 {
		args = append(args, "--dangerously-skip-permissions")
	}
	if turn.Prompt != "" {
		args = append(args, "--", turn.Prompt)
	}
	return turn.Cmd(args...), nil
}

// options returns the arguments that a headless and an interactive turn share.
// The backend's own come first, so that they cannot undo the access level. What
// may be long or secret goes through a file in the scratch folder.
func options(turn harness.Turn) ([]string, error) {
	settings, args, err := backendSettings(turn.Launch)
	if err != nil {
		return nil, err
	}
	route(turn, settings)
	args = append(args, confine(turn, settings)...)
	for _, option := range [][2]string{{"--model", turn.Model}, {"--effort", turn.Effort}, {"--resume", turn.Session}} {
		if option[1] != "" {
			args = append(args, option[:]...)
		}
	}
	if turn.Session != "" && turn.Fork {
		args = append(args, "--fork-session")
	}
	if turn.Session != "" && turn.SystemPrompt != "" {
		args = append(args, "--system-prompt-snapshot", "off") // or the first turn's text would stand
	}
	files := map[string][]byte{"append-system-prompt-file": []byte(turn.SystemPrompt)}
	if files["settings"], err = jsonl.Encode(settings); err != nil {
		return nil, err
	}
	if files["mcp-config"], err = mcpConfig(turn.MCP); err != nil {
		return nil, err
	}
	for _, flag := range slices.Sorted(maps.Keys(files)) {
		if len(files[flag]) == 0 {
			continue
		}
		path := filepath.Join(turn.Scratch, "claude-"+flag)
		if err := os.WriteFile(path, files[flag], 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--"+flag, path)
	}
	return args, nil
}

// backendSettings takes --settings out of the backend's arguments and reads it,
// because Claude Code heeds only one such flag and a turn needs its own.
func backendSettings(launch harness.Launch) (settings object, args []string, err error) {
	settings = object{}
	for i := 0; i < len(launch.Args); i++ {
		value, given := strings.CutPrefix(launch.Args[i], "--settings=")
		if launch.Args[i] == "--settings" && i+1 < len(launch.Args) {
			i++
			value, given = launch.Args[i], true
		}
		if !given {
			args = append(args, launch.Args[i])
			continue
		}
		more, err := readSettings(launch.Dir, value)
		if err != nil {
			return nil, nil, fmt.Errorf("read the backend's --settings: %w", err)
		}
		maps.Copy(settings, more)
	}
	return settings, args, nil
}

// readSettings decodes the value of --settings, which is JSON or the path of a JSON file.
func readSettings(dir, value string) (settings object, err error) {
	if !strings.HasPrefix(strings.TrimSpace(value), "{") {
		value, err = text.ReadFile(harness.Resolve(dir, value), text.MB)
		if err != nil {
			return nil, err
		}
	}
	err = jsonl.Decode([]byte(value), &settings)
	return settings, err
}

// section returns the object under key, which it adds if need be.
func section(settings object, key string) object {
	if _, ok := settings[key].(object); !ok {
		settings[key] = object{}
	}
	return settings[key].(object)
}

// routing lists the variables that choose an endpoint, a key or a model.
func routing() []string {
	return []string{
		"ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_MODEL",
		"ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL",
		"CLAUDE_CODE_SUBAGENT_MODEL",
	}
}

// route puts the backend's variables into settings: the user's settings.json
// beats the environment, and only --settings beats that. A backend with an
// endpoint or a key of its own also blanks every other way to choose them, so
// that no key is sent to an endpoint that it was not meant for.
func route(turn harness.Turn, settings object) {
	env := object{}
	if cmp.Or(turn.Own["ANTHROPIC_BASE_URL"], turn.Own["ANTHROPIC_AUTH_TOKEN"], turn.Own["ANTHROPIC_API_KEY"], turn.Own["CLAUDE_CODE_OAUTH_TOKEN"]) != "" {
		for _, variable := range append(routing(),
			"ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_SMALL_FAST_MODEL", "CLAUDE_CODE_OAUTH_TOKEN",
			"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_VERTEX") {
			env[variable] = ""
		}
		if settings["apiKeyHelper"] == nil {
			settings["apiKeyHelper"] = ""
		}
	}
	// Another maker's endpoint knows none of the models that Claude Code picks for
	// its subagents and chores.
	if turn.Own["ANTHROPIC_BASE_URL"] != "" && turn.Model != "" && !isAnthropic(turn.Model) {
		env["ANTHROPIC_DEFAULT_OPUS_MODEL"] = cmp.Or(turn.ProModel, turn.Model)
		env["ANTHROPIC_DEFAULT_SONNET_MODEL"] = turn.Model
		env["ANTHROPIC_DEFAULT_HAIKU_MODEL"] = turn.Model
	}
	maps.Copy(env, section(settings, "env"))
	for variable, value := range turn.Own {
		env[variable] = value
	}
	if turn.Effort != "" {
		env["CLAUDE_CODE_EFFORT_LEVEL"] = turn.Effort // it beats the flag
	}
	settings["env"] = env
}

func isAnthropic(model string) bool {
	return slices.ContainsFunc([]string{"claude-", "default", "best", "fable", "opus", "sonnet", "haiku"},
		func(family string) bool { return strings.HasPrefix(model, family) })
}
