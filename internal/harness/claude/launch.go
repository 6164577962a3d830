package claude

import (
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
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
)

type object = map[string]any

// Open implements harness.Opener.
func (driver) Open(turn harness.Turn) (*exec.Cmd, error) {
	args, err := buildArgs(turn)
	if err != nil {
		return nil, err
	}
	// Claude Code rejects this flag for root. Root is instead asked about anything that the
	// rules do not allow.
	if turn.Access == access.Full && os.Geteuid() != 0 {
		args = append(args, "--dangerously-skip-permissions")
	}
	if turn.Title != "" && turn.Session == "" && proc.FitsArguments(turn.Command[0], turn.Title) {
		args = append(args, "--name="+harness.Title(turn.Title))
	}
	if turn.Prompt != "" {
		args = append(args, "--", turn.Prompt)
	}
	return turn.Cmd(args...), nil
}

// buildArgs returns the arguments that headless and interactive turns share. The backend's
// arguments come first, so that they cannot override the access level. Values that may be
// long or secret are passed in temporary files.
func buildArgs(turn harness.Turn) ([]string, error) {
	settings, args, err := backendSettings(turn.Launch)
	if err != nil {
		return nil, err
	}
	applyBackendEnv(turn, settings)
	args = append(args, applyAccess(turn, settings)...)
	for _, option := range [][2]string{{"--model", turn.Model}, {"--effort", turn.Effort}, {"--resume", turn.Session}} {
		if option[1] != "" {
			args = append(args, option[:]...)
		}
	}
	if turn.Session != "" && turn.Fork {
		args = append(args, "--fork-session")
	}
	if turn.Session != "" && turn.SystemPrompt != "" && !harness.IsOlder(turn.Version, snapshotFlagVersion) {
		args = append(args, "--system-prompt-snapshot", "off") // otherwise the first turn's system prompt is reused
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
		path := filepath.Join(turn.TempDir, "claude-"+flag)
		if err := os.WriteFile(path, files[flag], 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--"+flag, path)
	}
	return args, nil
}

// backendSettings removes --settings from the backend's arguments and reads it. Claude
// Code uses only one such flag, and the turn needs to pass its own.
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
		value, err = text.ReadFile(harness.ResolvePath(dir, value), text.MB)
		if err != nil {
			return nil, err
		}
	}
	err = jsonl.Decode([]byte(value), &settings)
	return settings, err
}

// ensureObject returns the object under key, and creates it if it is missing.
func ensureObject(settings object, key string) object {
	if _, ok := settings[key].(object); !ok {
		settings[key] = object{}
	}
	return settings[key].(object)
}
