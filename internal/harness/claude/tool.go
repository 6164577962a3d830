package claude

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

const (
	// maxInput and maxOutput limit how many bytes of a call's input and output an event
	// keeps.
	maxInput  = 4 << 10
	maxOutput = 64 << 10
)

// A toolInput holds the arguments of the tools for plans, todos and questions.
type toolInput struct {
	Plan      string     `json:"plan"`
	Questions []question `json:"questions"`
	Subject   string     `json:"subject"`
	TaskID    jsonl.Raw  `json:"taskId"` // a string or a number
	Status    string     `json:"status"`
	Todos     []struct {
		Content string           `json:"content"`
		Status  event.TodoStatus `json:"status"`
	} `json:"todos"`
}

type question struct {
	Question string `json:"question"`
	Multiple bool   `json:"multiSelect"`
	Options  []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
}

// A call is one use of a tool.
type call struct {
	event.Event // the event to emit for it, without the outcome
	tool        string
	input       toolInput
	taskID      string // set when it becomes a background task
}

func newCall(tool string, arguments jsonl.Raw, dir string) *call {
	c := &call{tool: tool}
	switch tool {
	case "Bash", "PowerShell":
		c.Kind, c.Text = event.Command, jsonl.NewCursor(arguments).Field("command")
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		path := jsonl.NewCursor(arguments).Field("file_path")
		if path == "" {
			path = jsonl.NewCursor(arguments).Field("notebook_path")
		}
		c.Kind, c.Path = event.Edit, harness.ResolvePath(dir, path)
	case "ExitPlanMode", "exit_plan_mode":
		c.Kind, c.Text = event.Plan, jsonl.As[toolInput](arguments).Plan
	case "TodoWrite", "TaskCreate", "TaskUpdate", "AskUserQuestion":
		c.input = jsonl.As[toolInput](arguments)
		fallthrough
	default:
		c.Kind, c.Tool, c.Text = event.ToolCall, tool, text.CutMiddle(string(arguments), maxInput)
	}
	return c
}

// request returns the permission request for the call.
func (c *call) request() event.Request {
	kind := event.UseTool
	switch c.Kind {
	case event.Command:
		kind = event.RunCommand
	case event.Edit:
		kind = event.EditFile
	case event.Plan:
		kind = event.ConfirmPlan
	}
	return event.Request{Kind: kind, Tool: c.tool, Text: cmp.Or(c.Path, c.Text)}
}

// outcome returns how a call ended, based on its result. The result sets the same error
// flag for a call that failed and one that never ran, and the exit code appears only in
// its text.
func (c *call) outcome(output string, isError bool, d *resultDetail) (event.Outcome, *int) {
	isCommand := c.Kind == event.Command
	if !isError {
		if isCommand && d.ExitCodeMeaning == nil { // a harmless non-zero code, such as grep's 1, is a success with a meaning
			return event.OK, new(0)
		}
		return event.OK, nil
	}
	first, rest, _ := strings.Cut(strings.TrimPrefix(output, "Error: "), "\n")
	if number, ok := strings.CutPrefix(first, "Exit code "); ok && isCommand {
		if containsAny(rest, "[Request interrupted by user", "This command was cut off: ") {
			return event.Unknown, nil
		}
		if code, err := strconv.Atoi(strings.TrimSpace(number)); err == nil {
			return event.Failed, &code
		}
	}
	if hasAnyPrefix(strings.TrimPrefix(first, "<tool_use_error>"), "[Request interrupted", "Interrupted by user") {
		return event.Unknown, nil
	}
	if isNotRunError(first) || isCommand && strings.HasPrefix(first, "<tool_use_error>") {
		return event.NotRun, nil
	}
	return event.Failed, nil
}

// isNotRunError reports whether the first line of an error says that its call was
// refused, cancelled or could not be started.
func isNotRunError(line string) bool {
	return hasAnyPrefix(strings.TrimPrefix(line, "<tool_use_error>"),
		"The user doesn't want to", "User rejected", "[Tool call",
		"Cancelled", "Sibling tool call errored", "Permission to use", "Permission for this", "Claude requested permissions",
		`Working directory "`, "Tool permission request failed", "Auto mode is unavailable", "PreToolUse:", "Hook PreToolUse", refusalPrefix) ||
		containsAny(line, "requires approval", "require approval", "needs approval", "was blocked. For security", "operation blocked by hook", toolDisabledText)
}

// toolDisabledText appears in the result of a call to a tool that the access level
// disabled.
const toolDisabledText = "is disabled for this session"

// diff returns an edit's result as unified hunks.
func (d *resultDetail) diff() string {
	if string(d.Type) == `"create"` { // it has no patch
		added := strings.TrimSuffix(jsonl.As[string](d.Content), "\n")
		return text.CutMiddle(fmt.Sprintf("@@ -0,0 +1,%d @@\n+%s\n", strings.Count(added, "\n")+1, strings.ReplaceAll(added, "\n", "\n+")), maxOutput)
	}
	var b strings.Builder
	for _, h := range jsonl.As[[]struct {
		OldStart int      `json:"oldStart"`
		OldLines int      `json:"oldLines"`
		NewStart int      `json:"newStart"`
		NewLines int      `json:"newLines"`
		Lines    []string `json:"lines"`
	}](d.Patch) {
		fmt.Fprintf(&b, "@@ -%d,%d +%d,%d @@\n%s\n", h.OldStart, h.OldLines, h.NewStart, h.NewLines, strings.Join(h.Lines, "\n"))
	}
	return text.CutMiddle(b.String(), maxOutput)
}

// A todoList rebuilds the agent's to-do list from the calls that change it.
type todoList struct {
	ids   []string
	todos []event.Todo
}

// apply updates the list from c, and reports whether c changes the list.
func (l *todoList) apply(c *call, output string, d *resultDetail) bool {
	switch c.tool {
	case "TodoWrite":
		l.ids, l.todos = make([]string, len(c.input.Todos)), nil
		for _, todo := range c.input.Todos {
			l.todos = append(l.todos, event.Todo{Text: todo.Content, Status: cmp.Or(todo.Status, event.Pending)})
		}
	case "TaskCreate":
		printed, _, _ := strings.Cut(strings.TrimPrefix(output, "Task #"), " ")
		id := cmp.Or(jsonl.As[struct {
			ID string `json:"id"`
		}](d.Task).ID, printed)
		l.remove(slices.Index(l.ids, id)) // a new list counts from 1 again
		l.ids, l.todos = append(l.ids, id), append(l.todos, event.Todo{Text: c.input.Subject, Status: event.Pending})
	case "TaskUpdate":
		i := slices.Index(l.ids, strings.Trim(string(c.input.TaskID), `"`))
		switch {
		case i < 0:
			return false
		case c.input.Status == "deleted":
			l.remove(i)
		default:
			l.todos[i] = event.Todo{Text: cmp.Or(c.input.Subject, l.todos[i].Text), Status: cmp.Or(event.TodoStatus(c.input.Status), l.todos[i].Status)}
		}
	default:
		return false
	}
	return true
}

func (l *todoList) remove(i int) {
	if i >= 0 {
		l.ids, l.todos = slices.Delete(l.ids, i, i+1), slices.Delete(l.todos, i, i+1)
	}
}
