package copilot

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/stored"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

const (
	// maxRunning bounds the commands that are followed in the background, and
	// maxPolled the bytes that are kept of what each has printed.
	maxRunning = 64
	maxPolled  = 64 << 10
)

// arguments holds those of every tool that has a meaning of its own.
type arguments struct {
	Command  string `json:"command"`
	Path     string `json:"path"`
	Shell    string `json:"shellId"`
	Patch    string `json:"input"`
	Question string `json:"question"`
	Todos    string `json:"todos"`
	Mode     string `json:"mode"`
}

// A background command has outlived its call. Reading its shell tells its end.
type background struct {
	*stored.Call
	shell, output string
}

func newCall(tool string, input jsonl.Raw) *stored.Call {
	c, a := stored.NewCall(tool, input), jsonl.As[arguments](input)
	switch {
	case tool == "bash", tool == "powershell":
		c.Runs(a.Command)
	case tool == "create", tool == "edit", tool == "str_replace", tool == "str_replace_editor" && a.Command != "view":
		c.Edits(a.Path)
	}
	return c
}

func (d *decoder) complete(c *stored.Call, p *data) {
	a, output := jsonl.As[arguments](c.Input), p.Result.Content
	switch {
	case p.Error.Code == "rejected" || p.Error.Code == "denied" || p.Error.Code == "aborted":
		d.Settle(c, event.NotRun, p.Error.Message)
	case c.Kind == event.Command && (p.Success || p.Shell.ExitCode != nil):
		d.follow(&background{Call: c}, p)
	case !p.Success:
		d.Settle(c, event.Failed, cmp.Or(p.Error.Message, output))
	case c.Kind == event.Edit:
		d.Settle(c, event.OK, p.Result.Details)
	case c.Name == "apply_patch" || len(p.Edits) > 0:
		for _, path := range patched(p, cmp.Or(a.Patch, jsonl.As[string](c.Input))) {
			c.Edits(path)
			d.Settle(c, event.OK, "")
		}
	case strings.HasSuffix(c.Name, "_bash") || strings.HasSuffix(c.Name, "_powershell"):
		if i := slices.IndexFunc(d.running, func(b *background) bool { return b.shell == a.Shell }); i >= 0 {
			b := d.running[i]
			d.running = slices.Delete(d.running, i, i+1)
			d.follow(b, p)
		}
	case c.Name == "update_todo" && !d.Subagent:
		d.Tell(event.Event{Kind: event.Plan, Todos: checklist(a.Todos)})
	case c.Name == "task" && a.Mode != "background", c.Name == "read_agent":
		d.Settle(c, event.OK, "")
		d.Report(output)
	default:
		d.Settle(c, event.OK, output)
		if _, answer, ok := strings.Cut(output, ": "); ok && c.Name == "ask_user" && strings.HasPrefix(output, "User ") {
			d.Reply(strings.TrimPrefix(a.Question+" → "+answer, " → "))
		}
	}
}

// follow takes what a shell printed, which ends with a note on how it stands:
// "<shellId: 0 completed with exit code 3>", or that it is still at work.
func (d *decoder) follow(b *background, p *data) {
	output, note := p.Result.Content, ""
	if i := strings.LastIndexByte(output, '<'); i >= 0 && strings.HasSuffix(output, ">") {
		if last := output[i : len(output)-1]; strings.Contains(last, "shellId: ") || strings.Contains(last, " exit code ") {
			output, note = output[:i], last
		}
	}
	b.output, b.ExitCode = text.CutMiddle(b.output+output, maxPolled), p.Shell.ExitCode
	_, number, _ := strings.Cut(note, " exit code ")
	if code, err := strconv.Atoi(number); err == nil {
		b.ExitCode = cmp.Or(b.ExitCode, &code)
	}
	if _, rest, ok := strings.Cut(note, "shellId: "); ok {
		b.shell, _, _ = strings.Cut(rest, " ")
	}
	if b.ExitCode != nil || b.shell == "" || len(d.running) == maxRunning {
		d.Settle(b.Call, event.Unknown, b.output)
	} else {
		d.running = append(d.running, b)
	}
}

// patched returns the files that a call changed. Old versions name them only in
// the patch.
func patched(p *data, patch string) (paths []string) {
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

// checklist reads the Markdown in which old versions kept their todos.
func checklist(markdown string) (todos []event.Todo) {
	for line := range strings.Lines(markdown) {
		box, words, _ := strings.Cut(strings.TrimLeft(line, "-* \t"), "] ")
		words = strings.TrimSpace(words)
		switch box {
		case "[ ":
			todos = append(todos, event.Todo{Text: words, Status: event.Pending})
		case "[x", "[X":
			todos = append(todos, event.Todo{Text: words, Status: event.Completed})
		}
	}
	return todos
}
