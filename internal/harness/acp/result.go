package acp

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// This file finds out how a call ended. The protocol has no field for an exit code, and
// most agents report a command as completed even if it failed. Every known field is tried
// for every agent, so an agent that is derived from another works too.

func (c *call) outcome(kind event.Kind) (event.Outcome, *int) {
	switch code := c.exitCode(); {
	case c.refused, c.Status == "failed" && strings.HasPrefix(c.output(), ompDenial):
		return event.NotRun, nil
	case c.Status != "completed" && c.Status != "failed":
		return event.Unknown, nil
	case kind == event.Command && code != nil && (*code != 0 || c.Status == "completed"):
		if *code != 0 {
			return event.Failed, code
		}
		return event.OK, code
	case c.Status == "failed":
		return event.Failed, nil
	case kind == event.Command:
		return event.Unknown, nil
	}
	return event.OK, nil
}

func (c *call) exitCode() *int {
	result := jsonl.As[map[string]jsonl.Raw](c.RawOutput)
	code := cmp.Or(
		jsonl.As[*int](result["exitCode"]),             // Qwen Code
		jsonl.As[*int](result["exit_code"]),            // Grok
		jsonField[*int](result["metadata"], "exit"),    // OpenCode
		jsonField[*int](result["details"], "exitCode"), // Oh My Pi, OpenClaw
	)
	for _, part := range jsonl.As[[]jsonl.Raw](result["contents"]) { // Copilot
		code = cmp.Or(code, jsonField[*int](part, "exitCode"))
	}
	if code == nil && jsonField[float64](result["details"], "wallTimeMs") > 0 {
		return new(0) // Oh My Pi omits code 0, and reports a duration only for a command that it waited for
	}
	return code
}

// jsonField decodes one field of a JSON object into a T, ignoring the parts that do not
// match T.
func jsonField[T any](object jsonl.Raw, name string) T {
	return jsonl.As[T](jsonl.As[map[string]jsonl.Raw](object)[name])
}

// output returns the text of c's result.
func (c *call) output() string {
	var parts []string
	for _, part := range c.Content {
		// Oh My Pi echoes the command, and repeats the output without its last newline.
		line := part.Block.Text
		if line != "" && line != "$ "+c.command() && !slices.ContainsFunc(parts, func(seen string) bool { return strings.TrimSpace(seen) == line }) {
			parts = append(parts, line)
		}
	}
	return cmp.Or(strings.Join(parts, "\n"), jsonl.As[string](c.RawOutput), jsonField[string](c.RawOutput, "message"))
}

// commandOutput returns a command's own output, without the agent's notes on it.
func (c *call) commandOutput() string {
	if jsonField[string](c.RawOutput, "type") == "shell_result" { // Qwen Code
		return jsonField[string](c.RawOutput, "output")
	}
	notes := []string{"<shellId: ", "Command exited with code ", "(Command exited with code ", "Wall time: "}
	output := c.output()
	for {
		start := strings.LastIndexByte(output, '\n') + 1
		if !slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(output[start:], note) }) {
			return output
		}
		output = strings.TrimRight(output[:start], "\n")
	}
}
