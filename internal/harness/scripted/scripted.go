// Package scripted is an agent that follows a script instead of a model. It lets
// `handoff demo` and quick tests use the real code paths without an account.
//
// The script is the backend's variable SCRIPT, or else the prompt. A line "---"
// separates the turns of a session, and the last part is reused for all later turns.
// Every other line is one step. Unknown steps are ignored:
//
//	say TEXT          a message; the last is the answer
//	think TEXT        reasoning
//	echo              the prompt, as a message
//	todo A | +B       a todo list, in which B is done
//	write PATH TEXT   write a file; \n in TEXT is a newline
//	run LINE          run a shell command
//	ask TEXT          ask the user a question, and repeat the answer
//	fail KIND TEXT    end the turn in failure
//	limit DURATION    hit a usage limit, which resets after that long
//	chatter N         N messages
//	if PATH WORD STEP a step that is taken only if the file has the word
package scripted

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
)

// Harness declares the scripted agent.
func Harness() *harness.Harness {
	return &harness.Harness{
		Type: "scripted", Title: "the scripted agent", Internal: true, Forks: true, Effort: true, Driver: driver{},
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Sandboxed: true, Summary: "Refuses every write and command."},
			access.Ask:       {Summary: "Asks before every write and command."},
			access.Workspace: {Summary: "Not confined."},
			access.Full:      {Summary: "Not confined."},
		},
	}
}

type driver struct{}

func (driver) Drive(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	if turn.Session == "" || turn.Fork {
		turn.Session = uuid.NewString()
	}
	watcher.Session(turn.Session, "script")
	defer watcher.Emit(event.Event{Kind: event.Usage, Usage: &event.Tokens{Input: int64(len(turn.Prompt)), Output: 10, Turns: 1}})

	parts := strings.Split(cmp.Or(turn.Getenv("SCRIPT"), turn.Prompt), "\n---\n")
	p := interpreter{Turn: turn, watcher: watcher}
	for line := range strings.Lines(parts[min(int(turn.PriorUsage.Turns), len(parts)-1)]) {
		step, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if err := p.runStep(ctx, step, rest); err != nil {
			return "", err
		}
		if err := context.Cause(ctx); err != nil {
			return "", err
		}
	}
	return cmp.Or(p.answer, "Done."), nil
}

type interpreter struct {
	harness.Turn
	watcher harness.Watcher
	answer  string
}

func (p *interpreter) runStep(ctx context.Context, step, rest string) error {
	switch step {
	case "say":
		p.emitMessage(strings.ReplaceAll(rest, `\n`, "\n"))
	case "think":
		p.watcher.Emit(event.Event{Kind: event.Reasoning, Text: rest})
	case "echo":
		p.emitMessage(p.Prompt)
	case "todo":
		p.emitTodos(rest)
	case "write":
		path, content, _ := strings.Cut(rest, " ")
		return p.write(ctx, path, strings.ReplaceAll(content, `\n`, "\n"))
	case "run":
		return p.run(ctx, rest)
	case "ask":
		answer, err := p.watcher.Ask(ctx, event.Request{Kind: event.Question, Text: rest})
		p.emitMessage(answer.Text)
		return err
	case "fail":
		kind, message, _ := strings.Cut(rest, " ")
		return &event.Failure{Kind: event.ErrorKind(kind), Message: message}
	case "limit":
		wait, err := time.ParseDuration(rest)
		if err != nil {
			return err
		}
		return &event.Failure{Kind: event.Quota, Message: "You've hit your usage limit.", ResetAt: time.Now().Add(wait)}
	case "if":
		words := append(strings.SplitN(rest, " ", 4), "", "", "")
		if content, _ := os.ReadFile(filepath.Join(p.Dir, words[0])); strings.Contains(string(content), words[1]) {
			return p.runStep(ctx, words[2], words[3])
		}
	case "chatter":
		n, err := strconv.Atoi(rest)
		for i := range n {
			p.emitMessage(fmt.Sprintf("message %d of %d", i+1, n))
		}
		return err
	}
	return nil
}

func (p *interpreter) emitMessage(message string) {
	p.answer = message
	p.watcher.Log([]byte(strconv.Quote(message)))
	p.watcher.Emit(event.Event{Kind: event.Message, Text: message})
}

func (p *interpreter) emitTodos(list string) {
	var todos []event.Todo
	for item := range strings.SplitSeq(list, "|") {
		todo := event.Todo{Text: strings.TrimSpace(item), Status: event.Pending}
		if rest, done := strings.CutPrefix(todo.Text, "+"); done {
			todo = event.Todo{Text: rest, Status: event.Completed}
		}
		todos = append(todos, todo)
	}
	p.watcher.Emit(event.Event{Kind: event.Plan, Todos: todos})
}

func (p *interpreter) permitted(ctx context.Context, kind event.RequestKind, what string) (bool, error) {
	if p.Access.Exceeds(access.Ask) {
		return true, nil
	}
	answer, err := p.watcher.Ask(ctx, event.Request{Kind: kind, Text: what})
	return answer.Allow, err
}

func (p *interpreter) write(ctx context.Context, path, content string) error {
	if ok, err := p.permitted(ctx, event.EditFile, path); !ok {
		return err
	}
	if err := os.WriteFile(filepath.Join(p.Dir, path), []byte(content+"\n"), 0o644); err != nil {
		return err
	}
	diff := fmt.Sprintf("@@ -0,0 +1,%d @@\n+%s\n", strings.Count(content, "\n")+1, strings.ReplaceAll(content, "\n", "\n+"))
	p.watcher.Emit(event.Event{Kind: event.Edit, Path: path, Diff: diff, Outcome: event.OK})
	return nil
}

func (p *interpreter) run(ctx context.Context, line string) error {
	if ok, err := p.permitted(ctx, event.RunCommand, line); !ok {
		return err
	}
	_, err := harness.RunShell(ctx, p.Launch, event.Event{Text: line}, p.watcher)
	return err
}
