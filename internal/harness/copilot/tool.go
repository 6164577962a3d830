package copilot

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

const (
	// maxBackgroundCommands limits how many background commands are tracked.
	// maxBackgroundOutput limits the bytes of output kept for each.
	maxBackgroundCommands = 64
	maxBackgroundOutput   = 64 << 10
)

// arguments holds the arguments of all tools that get special handling.
type arguments struct {
	Command  string `json:"command"`
	Path     string `json:"path"`
	Shell    string `json:"shellId"`
	Patch    string `json:"input"`
	Question string `json:"question"`
	Todos    string `json:"todos"`
	Mode     string `json:"mode"`
	Summary  string `json:"summary"`
}

// A backgroundCommand is a command that was still running when its tool call returned.
// A later call that reads its shell shows how it ended.
type backgroundCommand struct {
	*transcript.Call
	shell, output string
}

func newCall(tool string, input jsonl.Raw) *transcript.Call {
	c, a := transcript.NewCall(tool, input), jsonl.As[arguments](input)
	switch {
	case tool == "bash", tool == "powershell":
		c.SetCommand(a.Command)
	case tool == "create", tool == "edit", tool == "str_replace", tool == "str_replace_editor" && a.Command != "view":
		c.SetEdit(a.Path)
	}
	return c
}

func (d *decoder) finishCall(c *transcript.Call, p *data) {
	a, output := jsonl.As[arguments](c.Input), p.Result.Content
	switch {
	case p.Error.Code == "rejected" || p.Error.Code == "denied":
		d.EmitResult(c, event.NotRun, p.Error.Message)
	case p.Error.Code == "aborted":
		d.EmitResult(c, event.Unknown, p.Error.Message)
	case c.Kind == event.Command && (p.Success || p.Shell.ExitCode != nil):
		d.handleShellOutput(&backgroundCommand{Call: c}, p)
	case !p.Success:
		d.EmitResult(c, event.Failed, cmp.Or(p.Error.Message, output))
	case c.Kind == event.Edit:
		d.EmitResult(c, event.OK, p.Result.Details)
	case c.Name == "apply_patch" || len(p.Edits) > 0:
		for _, path := range patchedPaths(p, cmp.Or(a.Patch, jsonl.As[string](c.Input))) {
			c.SetEdit(path)
			d.EmitResult(c, event.OK, "")
		}
	case strings.HasSuffix(c.Name, "_bash") || strings.HasSuffix(c.Name, "_powershell"):
		if i := slices.IndexFunc(d.running, func(b *backgroundCommand) bool { return b.shell == a.Shell }); i >= 0 {
			b := d.running[i]
			d.running = slices.Delete(d.running, i, i+1)
			d.handleShellOutput(b, p)
		}
	case c.Name == "task_complete" && !d.Subagent:
		d.emitFinalAnswer(a.Summary)
	case c.Name == "update_todo" && !d.Subagent:
		d.Emit(event.Event{Kind: event.Plan, Todos: parseChecklist(a.Todos)})
	case c.Name == "task" && a.Mode != "background", c.Name == "read_agent":
		d.EmitResult(c, event.OK, "")
		d.EmitSubagentMessage(output)
	default:
		d.EmitResult(c, event.OK, output)
		if _, answer, ok := strings.Cut(output, ": "); ok && c.Name == "ask_user" && strings.HasPrefix(output, "User ") {
			d.EmitReply(strings.TrimPrefix(a.Question+" → "+answer, " → "))
		}
	}
}

// handleShellOutput handles output from a shell. The output ends with a status note,
// which is either like "<shellId: 0 completed with exit code 3>" or says that the
// command is still running.
func (d *decoder) handleShellOutput(b *backgroundCommand, p *data) {
	output, note := p.Result.Content, ""
	if i := strings.LastIndexByte(output, '<'); i >= 0 && strings.HasSuffix(output, ">") {
		if last := output[i : len(output)-1]; strings.Contains(last, "shellId: ") || strings.Contains(last, " exit code ") {
			output, note = output[:i], last
		}
	}
	b.output, b.ExitCode = text.CutMiddle(b.output+output, maxBackgroundOutput), p.Shell.ExitCode
	_, number, _ := strings.Cut(note, " exit code ")
	if code, err := strconv.Atoi(number); err == nil {
		b.ExitCode = cmp.Or(b.ExitCode, &code)
	}
	if _, rest, ok := strings.Cut(note, "shellId: "); ok {
		b.shell, _, _ = strings.Cut(rest, " ")
	}
	if b.ExitCode != nil || b.shell == "" || len(d.running) == maxBackgroundCommands {
		d.EmitResult(b.Call, event.Unknown, b.output)
	} else {
		d.running = append(d.running, b)
	}
}

// patchedPaths returns the files that a call changed. Old versions name them only in
// the patch.
func patchedPaths(p *data, patch string) (paths []string) {
	for _, edit := range p.Edits {
		paths = append(paths, edit.Path)
	}
	for line := range strings.Lines(patch) {
		verb, path, _ := strings.Cut(line, ": ")
		if len(p.Edits) == 0 && slices.Contains([]string{"*** Add File", "*** Update File", "*** Delete File", "*** Move to"}, verb) {
			paths = append(paths, strings.TrimSpace(path))
		}
	}
	return paths
}

// parseChecklist reads the Markdown in which old versions kept their todos.
func parseChecklist(markdown string) (todos []event.Todo) {
	for line := range strings.Lines(markdown) {
		box, title, _ := strings.Cut(strings.TrimLeft(line, "-* \t"), "] ")
		title = strings.TrimSpace(title)
		switch box {
		case "[ ":
			todos = append(todos, event.Todo{Text: title, Status: event.Pending})
		case "[x", "[X":
			todos = append(todos, event.Todo{Text: title, Status: event.Completed})
		}
	}
	return todos
}
