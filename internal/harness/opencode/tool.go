package opencode

import (
	"cmp"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
)

// A toolState is a tool call's input and result.
type toolState struct {
	Status   string    `json:"status"`
	Input    jsonl.Raw `json:"input"`
	Output   string    `json:"output"`
	Error    string    `json:"error"`
	Time     timeRange `json:"time"`
	Metadata struct {
		Exit    *int         `json:"exit"`
		Diff    string       `json:"diff"`
		Files   []fileChange `json:"files"`
		Session string       `json:"sessionId"`
		Answers [][]string   `json:"answers"`
	} `json:"metadata"`
}

// A fileChange is what a patch did to one file.
type fileChange struct {
	Path    string `json:"filePath"`
	MovedTo string `json:"movePath"`
	Diff    string `json:"diff"`
	Patch   string `json:"patch"`
}

type input struct {
	Command   string `json:"command"`
	Path      string `json:"filePath"`
	Questions []struct {
		Question string `json:"question"`
	} `json:"questions"`
}

func (d *decoder) decodeCall(c *transcript.Call, s *toolState) {
	outcome, output := s.outcome(), cmp.Or(s.Error, s.Output)
	done := outcome == event.OK
	switch c.Name {
	case "bash", "shell":
		c.SetCommand(jsonl.As[input](c.Input).Command)
		c.ExitCode = s.Metadata.Exit
		if done && c.ExitCode == nil {
			outcome = outcomeFromOutput(output)
		}
	case "edit", "multiedit", "write":
		c.SetEdit(jsonl.As[input](c.Input).Path)
		if done {
			output = s.Metadata.Diff
		}
	case "apply_patch", "patch":
		if done && len(s.Metadata.Files) > 0 {
			d.emitPatch(c, s.Metadata.Files)
			return
		}
	case "todowrite":
		if done {
			d.EmitTodos(c.Input)
			return
		}
	case "task":
		d.readSubagent(s.Metadata.Session)
		if done {
			d.EmitResult(c, outcome, "")
			d.EmitSubagentMessage(taskResult(output))
			return
		}
	}
	d.EmitResult(c, outcome, output)
	if _, feedback, ok := strings.Cut(s.Error, "with the following feedback: "); ok && outcome == event.NotRun {
		d.EmitReply(feedback)
	} else if c.Name == "question" {
		d.EmitReply(formatAnswers(jsonl.As[input](c.Input), s.Metadata.Answers))
	}
}

func (s *toolState) outcome() event.Outcome {
	switch s.Status {
	case "completed":
		return event.OK
	case "error":
		if strings.Contains(s.Error, "Tool execution aborted") {
			return event.Unknown
		}
		for _, prefix := range []string{"The user rejected", "The user has specified a rule", "The user dismissed"} {
			if strings.HasPrefix(strings.TrimPrefix(s.Error, "Error: "), prefix) {
				return event.NotRun
			}
		}
		return event.Failed
	}
	return event.Unknown
}

// outcomeFromOutput returns the outcome of a command that has no exit code, from the
// note that OpenCode adds to its output.
func outcomeFromOutput(output string) event.Outcome {
	if strings.Contains(output, "terminated command after exceeding timeout") {
		return event.Failed
	}
	return event.Unknown
}

func (d *decoder) emitPatch(c *transcript.Call, changes []fileChange) {
	for _, file := range changes {
		c.SetEdit(file.Path)
		d.EmitResult(c, event.OK, cmp.Or(file.Patch, file.Diff))
		if file.MovedTo != "" {
			c.SetEdit(file.MovedTo)
			d.EmitResult(c, event.OK, "")
		}
	}
}

// taskResult returns the subagent's final message from a task's output.
func taskResult(output string) string {
	if _, result, ok := strings.Cut(output, "<task_result>"); ok {
		output = result
	}
	output, _, _ = strings.Cut(output, "</task_result>")
	output, _, _ = strings.Cut(output, "<task_metadata>")
	return strings.TrimSpace(output)
}

func formatAnswers(in input, chosen [][]string) string {
	var lines []string
	for i, q := range in.Questions {
		if i < len(chosen) && len(chosen[i]) > 0 {
			lines = append(lines, q.Question+" → "+strings.Join(chosen[i], "; "))
		}
	}
	return strings.Join(lines, "\n")
}
