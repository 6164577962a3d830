package dsh

import (
	"slices"
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

const (
	// maxInput and maxOutput limit the bytes of a call's input and output in an event.
	maxInput  = 4 << 10
	maxOutput = 64 << 10
)

// callEvent returns a tool call as an event without an outcome.
func callEvent(id, tool, arguments, dir string) event.Event {
	in := jsonl.As[struct {
		Command  string `json:"command"`
		FilePath string `json:"file_path"`
		Path     string `json:"path"`
		Plan     string `json:"plan"`
	}]([]byte(arguments))
	switch {
	case tool == "bash", tool == "pwsh":
		return event.Event{Kind: event.Command, ID: id, Text: in.Command}
	case tool == "write", tool == "edit":
		return event.Event{Kind: event.Edit, ID: id, Path: harness.ResolvePath(dir, in.FilePath)}
	case tool == "str_replace_editor" && in.Command != "view":
		return event.Event{Kind: event.Edit, ID: id, Path: harness.ResolvePath(dir, in.Path)}
	case tool == "exit_plan_mode" && in.Plan != "":
		return event.Event{Kind: event.Plan, ID: id, Text: in.Plan}
	}
	return event.Event{Kind: event.ToolCall, ID: id, Tool: tool, Text: text.CutMiddle(arguments, maxInput)}
}

// resultEvents returns the events for a finished call. code is the result's error code, if any.
func resultEvents(call event.Event, result block, code string) []event.Event {
	output := result.Content.textOfType("text")
	call.Output = text.CutMiddle(output, maxOutput)
	switch {
	case call.Outcome == event.NotRun, result.IsError && strings.HasPrefix(output, "Error: Refused: "): // refused by the user or by turn.js
		call.Outcome = event.NotRun
	case code == "TOOL_OUTCOME_UNKNOWN", code == "ABORTED": // after a crash, or stopped while it ran
		call.Outcome = event.Unknown
	case result.IsError && (call.Kind == event.Command && code != "TOOL_TIMEOUT" || code == "ABORTED_BEFORE_DISPATCH" || code == "TOOL_NOT_STARTED"):
		call.Outcome = event.NotRun // DSH does not set isError for a command that ran, even if it failed
	case result.IsError:
		call.Outcome = event.Failed
	case call.Kind == event.Command:
		call.Outcome, call.ExitCode = exitStatus(output)
		trimExitMarker(&call)
	default:
		call.Outcome = event.OK
	}
	if answers := userAnswers(call.Tool, output); answers != "" {
		return []event.Event{call, {Kind: event.Prompt, Reply: true, Text: answers}}
	}
	return []event.Event{call}
}

// trimExitMarker removes the last line of a failed command's output, which is the
// marker that exitStatus parsed.
func trimExitMarker(command *event.Event) {
	if command.Outcome == event.Failed && command.ExitCode != nil {
		output := strings.TrimRight(command.Output, "\n")
		command.Output = output[:max(strings.LastIndexByte(output, '\n'), 0)]
	}
}

// exitStatus returns a command's outcome and exit code. DSH ends the output of a
// failed command with a marker, such as "[exit code: 2]".
func exitStatus(output string) (event.Outcome, *int) {
	last := output[strings.LastIndexByte(output, '\n')+1:]
	for _, marker := range []string{"[exit code: ", "[shell exited: code "} {
		if rest, ok := strings.CutPrefix(last, marker); ok {
			if code, err := strconv.Atoi(strings.TrimSuffix(rest, "]")); err == nil && code != 0 {
				return event.Failed, &code
			}
		}
	}
	switch {
	case strings.HasPrefix(output, "started background job "):
		return event.Unknown, nil
	case strings.HasPrefix(last, "[killed by signal"), strings.HasPrefix(last, "[timed out after"), strings.HasPrefix(output, "Your command timed out"):
		return event.Failed, nil
	}
	return event.OK, new(0)
}

// An answer is the user's reply to one question.
type answer struct {
	ID       string   `json:"id"`
	Selected []string `json:"selected"`
	Custom   string   `json:"custom,omitempty"`
}

// userAnswers returns the user's answers from the result of a question tool.
func userAnswers(tool, output string) string {
	if tool != "ask_user_question" {
		return ""
	}
	var texts []string
	for _, a := range jsonl.As[map[string][]answer]([]byte(output))["answers"] {
		texts = append(append(texts, a.Selected...), a.Custom)
	}
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "\n")
}
