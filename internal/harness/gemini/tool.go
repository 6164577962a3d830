package gemini

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/stored"
	"handoff/internal/plumbing/jsonl"
)

// arguments holds those of every tool that has a meaning of its own.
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
	Status  string    // success, error or cancelled; empty if only Parts tell
	Parts   Parts     // what the model was told
	Display jsonl.Raw // what the person was shown
}

// display holds what we read of a Result's Display, where that is an object.
type display struct {
	Diff     string `json:"fileDiff"`
	Content  string `json:"newContent"`
	ExitCode *int   `json:"exitCode"`
}

// Begin tells log of a call.
func Begin(log *stored.Log, f FunctionCall) {
	_ = f.Args.Compact() // a document is indented
	c := stored.NewCall(f.Name, f.Args)
	switch f.Name {
	case "run_shell_command":
		c.Runs(jsonl.As[arguments](f.Args).Command)
	case "write_file", "replace", "edit", "notebook_edit":
		a := jsonl.As[arguments](f.Args)
		c.Edits(cmp.Or(a.Path, a.Notebook))
	case "exit_plan_mode":
		log.Say(event.Plan, jsonl.As[arguments](f.Args).Plan)
	}
	log.Begin(f.ID, c)
}

// End tells log the result of the call with an id, unless it has had one.
func End(log *stored.Log, id string, r Result) {
	c := log.End(id)
	if c == nil {
		return
	}
	outcome, output := r.read()
	var shown display
	if r.Display.Kind() == '{' {
		shown = jsonl.As[display](r.Display)
	}
	switch done := outcome == event.OK; {
	case c.Kind == event.Command && outcome != event.NotRun:
		ran := parseShell(output)
		c.ExitCode, output = cmp.Or(shown.ExitCode, ran.code), ran.output
		if done {
			outcome = ran.outcome
		}
		if outcome == event.OK && c.ExitCode == nil {
			c.ExitCode = new(0)
		}
	case !done:
	case c.Kind == event.Edit:
		output = shown.Diff
		if isPlanFile(c.Path) {
			log.Say(event.Plan, shown.Content)
		}
	case c.Name == "write_todos", c.Name == "todo_write":
		log.Todos(c.Input)
		return
	case slices.Contains([]string{"invoke_agent", "delegate_to_agent", "codebase_investigator", "generalist", "task", "agent"}, c.Name):
		log.Settle(c, outcome, "")
		log.Report(output)
		return
	}
	log.Settle(c, outcome, output)
	log.Reply(reply(c, output))
}

func (r Result) read() (event.Outcome, string) {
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
	if r.Status == "cancelled" || outcome == event.Failed && refused(output) {
		outcome = event.NotRun
	}
	return outcome, output
}

// refused reports whether an error says that its call was stopped or never began.
func refused(message string) bool {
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

// reply returns the person's words in a call's output.
func reply(c *stored.Call, output string) (words string) {
	switch c.Name {
	case "exit_plan_mode":
		_, words, _ = strings.Cut(output, "Plan rejected. User feedback: ")
		words, _, _ = strings.Cut(words, "\n\nThe plan is stored at")
	case "ask_user_question":
		_, words, _ = strings.Cut(output, "User has provided the following answers:")
	case "ask_user":
		given := jsonl.As[struct {
			Answers map[string]string `json:"answers"`
		}]([]byte(output)).Answers
		for i, q := range jsonl.As[arguments](c.Input).Questions {
			if answer := given[strconv.Itoa(i)]; answer != "" {
				words += q.Question + " → " + answer + "\n"
			}
		}
	}
	return strings.TrimSpace(words)
}
