package gemini

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
)

// arguments holds the arguments of all tools that get special handling.
type arguments struct {
	Command   string `json:"command"`
	Path      string `json:"file_path"`
	Notebook  string `json:"notebook_path"`
	Plan      string `json:"plan"`
	Questions []struct {
		Question string `json:"question"`
	} `json:"questions"`
}

// A Result is how a call ended.
type Result struct {
	Status  string    // success, error or cancelled; if empty, the outcome is taken from Parts
	Parts   Parts     // the result sent to the model
	Display jsonl.Raw // the result shown to the user
}

// display holds the fields that we read from Result.Display when it is an object.
type display struct {
	Diff     string `json:"fileDiff"`
	Content  string `json:"newContent"`
	ExitCode *int   `json:"exitCode"`
}

// StartCall adds f to the pending calls of em.
func StartCall(em *transcript.Emitter, f FunctionCall) {
	_ = f.Args.Compact() // the old format is indented
	c := transcript.NewCall(f.Name, f.Args)
	switch f.Name {
	case "run_shell_command":
		c.SetCommand(jsonl.As[arguments](f.Args).Command)
	case "write_file", "replace", "edit", "notebook_edit":
		a := jsonl.As[arguments](f.Args)
		c.SetEdit(cmp.Or(a.Path, a.Notebook))
	case "exit_plan_mode":
		em.EmitText(event.Plan, jsonl.As[arguments](f.Args).Plan)
	}
	em.AddCall(f.ID, c)
}

// FinishCall emits the result of the call with an id. It does nothing if the call is not pending.
func FinishCall(em *transcript.Emitter, id string, r Result) {
	c := em.RemoveCall(id)
	if c == nil {
		return
	}
	outcome, output := r.outcomeAndOutput()
	var shown display
	if r.Display.Kind() == '{' {
		shown = jsonl.As[display](r.Display)
	}
	switch done := outcome == event.OK; {
	case c.Kind == event.Command && outcome != event.NotRun:
		shell := parseShell(output)
		c.ExitCode, output = cmp.Or(shown.ExitCode, shell.code), shell.output
		if done {
			outcome = shell.outcome
		}
		if outcome == event.OK && c.ExitCode == nil {
			c.ExitCode = new(0)
		}
	case !done:
	case c.Kind == event.Edit:
		output = shown.Diff
		if isPlanFile(c.Path) {
			em.EmitText(event.Plan, shown.Content)
		}
	case c.Name == "complete_task": // with which a subagent gives its final answer
		em.EmitText(event.Message, cmp.Or(jsonl.NewCursor(c.Input).Field("result"), string(c.Input)))
		return
	case c.Name == "write_todos", c.Name == "todo_write":
		em.EmitTodos(c.Input)
		return
	case slices.Contains([]string{"invoke_agent", "delegate_to_agent", "codebase_investigator", "generalist", "task", "agent"}, c.Name):
		em.EmitResult(c, outcome, "")
		em.EmitSubagentMessage(output)
		return
	}
	em.EmitResult(c, outcome, output)
	em.EmitReply(userReply(c, output))
}

func (r Result) outcomeAndOutput() (event.Outcome, string) {
	outcome, output := event.OK, r.Parts.Text()
	for _, part := range r.Parts {
		if part.Response != nil {
			output = cmp.Or(part.Response.Body.Error, part.Response.Body.Output)
			if part.Response.Body.Error != "" {
				outcome = event.Failed
			}
			break
		}
	}
	if inner, ok := strings.CutPrefix(output, "<untrusted_context>\n"); ok {
		output = strings.TrimSuffix(inner, "\n</untrusted_context>")
	}
	if r.Status == "error" {
		outcome = event.Failed
	}
	if r.Status == "cancelled" || outcome == event.Failed && wasRefused(output) {
		outcome = event.NotRun
	}
	return outcome, output
}

// wasRefused reports whether an error says that its call was stopped or never began.
func wasRefused(message string) bool {
	first, _, _ := strings.Cut(message, "\n")
	return !strings.HasPrefix(first, "Command: ") && !strings.HasPrefix(first, "Output: ") && slices.ContainsFunc([]string{
		"canceled by the user", "[Operation Cancelled]", "denied by policy", "requires user confirmation", "permission was declined", "not found in registry",
	}, func(phrase string) bool { return strings.Contains(first, phrase) })
}

// isPlanFile reports whether path is where plan mode keeps its document.
func isPlanFile(path string) bool {
	path = strings.ReplaceAll(path, `\`, "/")
	return strings.Contains(path, "/.gemini/tmp/") && strings.Contains(path, "/plans/")
}

// userReply returns the user's answer or feedback from a call's output.
func userReply(c *transcript.Call, output string) (reply string) {
	switch c.Name {
	case "exit_plan_mode":
		_, reply, _ = strings.Cut(output, "Plan rejected. User feedback: ")
		reply, _, _ = strings.Cut(reply, "\n\nThe plan is stored at")
	case "ask_user_question":
		_, reply, _ = strings.Cut(output, "User has provided the following answers:")
	case "ask_user":
		answers := jsonl.As[struct {
			Answers map[string]string `json:"answers"`
		}]([]byte(output)).Answers
		for i, q := range jsonl.As[arguments](c.Input).Questions {
			if answer := answers[strconv.Itoa(i)]; answer != "" {
				reply += q.Question + " → " + answer + "\n"
			}
		}
	}
	return strings.TrimSpace(reply)
}
