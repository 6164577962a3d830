package opencode

import (
	"cmp"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/stored"
	"handoff/internal/plumbing/jsonl"
)

// A state is a tool call's input and result.
type state struct {
	Status   string    `json:"status"`
	Input    jsonl.Raw `json:"input"`
	Output   string    `json:"output"`
	Error    string    `json:"error"`
	Time     span      `json:"time"`
	Metadata struct {
		Exit    *int       `json:"exit"`
		Diff    string     `json:"diff"`
		Files   []change   `json:"files"`
		Session string     `json:"sessionId"`
		Answers [][]string `json:"answers"`
	} `json:"metadata"`
}

// A change is what a patch did to one file.
type change struct {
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

func (d *decoder) call(c *stored.Call, s *state) {
	outcome, output := s.outcome(), cmp.Or(s.Error, s.Output)
	done := outcome == event.OK
	switch c.Name {
	case "bash", "shell":
		c.Runs(jsonl.As[input](c.Input).Command)
		c.ExitCode = s.Metadata.Exit
		if done && c.ExitCode == nil {
			outcome = withoutExit(output)
		}
	case "edit", "multiedit", "write":
		c.Edits(jsonl.As[input](c.Input).Path)
		if done {
			output = s.Metadata.Diff
		}
	case "apply_patch", "patch":
		if done && len(s.Metadata.Files) > 0 {
			d.patched(c, s.Metadata.Files)
			return
		}
	case "todowrite":
		if done {
			d.Todos(c.Input)
			return
		}
	case "task":
		d.subagent(s.Metadata.Session)
		if done {
			d.Settle(c, outcome, "")
			d.Report(report(output))
			return
		}
	}
	d.Settle(c, outcome, output)
	if _, words, ok := strings.Cut(s.Error, "with the following feedback: "); ok && outcome == event.NotRun {
		d.Reply(words)
	} else if c.Name == "question" {
		d.Reply(answers(jsonl.As[input](c.Input), s.Metadata.Answers))
	}
}

func (s *state) outcome() event.Outcome {
	switch s.Status {
	case "completed":
		return event.OK
	case "error":
		for _, refusal := range []string{"The user rejected", "The user has specified a rule", "The user dismissed", "Tool execution aborted"} {
			if strings.HasPrefix(strings.TrimPrefix(s.Error, "Error: "), refusal) {
				return event.NotRun
			}
		}
		return event.Failed
	}
	return event.Unknown
}

// withoutExit judges a command that has no exit code by the note after its output.
func withoutExit(output string) event.Outcome {
	switch {
	case strings.Contains(output, "User aborted the command"):
		return event.NotRun
	case strings.Contains(output, "terminated command after exceeding timeout"):
		return event.Failed
	}
	return event.Unknown
}

func (d *decoder) patched(c *stored.Call, changes []change) {
	for _, file := range changes {
		c.Edits(file.Path)
		d.Settle(c, event.OK, cmp.Or(file.Patch, file.Diff))
		if file.MovedTo != "" {
			c.Edits(file.MovedTo)
			d.Settle(c, event.OK, "")
		}
	}
}

// report returns a subagent's words in a task's output.
func report(output string) string {
	if _, result, ok := strings.Cut(output, "<task_result>"); ok {
		output = result
	}
	output, _, _ = strings.Cut(output, "</task_result>")
	output, _, _ = strings.Cut(output, "<task_metadata>")
	return strings.TrimSpace(output)
}

func answers(asked input, given [][]string) string {
	var lines []string
	for i, q := range asked.Questions {
		if i < len(given) && len(given[i]) > 0 {
			lines = append(lines, q.Question+" → "+strings.Join(given[i], "; "))
		}
	}
	return strings.Join(lines, "\n")
}
