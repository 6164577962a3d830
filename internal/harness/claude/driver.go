package claude

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"handoff/internal/event"
	"handoff/internal/harness"
)

const (
	// settle is how long a finished background task may take to begin a new turn.
	settle = time.Second
	// linger is how long the process may stay silent after its last result.
	linger = 5 * time.Second
	// backgroundLimit is how long a turn that has answered waits for its background
	// commands, which may be servers that never end.
	backgroundLimit = 10 * time.Minute
	// maxNudges bounds the attempts to outlast an overload: about a minute in all.
	maxNudges = 5
	nudge     = "The model was briefly unavailable. Continue where you left off."
)

type driver struct{}

// Drive implements harness.Driver.
func (driver) Drive(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	// Claude Code would let both processes write, and later forget the work of one.
	if turn.Session != "" && !turn.Fork && inUse(turn.Getenv, turn.Session) {
		failure := &event.Failure{Kind: event.Other, Message: "another Claude Code has session " + turn.Session + " open", Next: "Close it there, or fork it."}
		return "", fmt.Errorf("%w: %w", harness.ErrSessionInUse, failure)
	}
	args, err := options(turn)
	if err != nil {
		return "", err
	}
	args = slices.Concat([]string{"-p"}, args, []string{
		"--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--include-partial-messages", "--permission-prompt-tool", "stdio",
	})
	turn.Spent.Cost = costBefore(turn)
	if turn.Session == "" || turn.Fork {
		turn.Session = uuid.NewString()
		args = append(args, "--session-id", turn.Session)
	}
	process, err := harness.Start(ctx, turn.Launch, args, watcher)
	if err != nil {
		return "", err
	}
	c := &conversation{process: process, stream: newStream(turn, watcher), requests: newRequests(ctx, turn, process, watcher)}
	c.timer = time.NewTimer(harness.StartLimit)
	answer, err := c.run(turn.Prompt)
	c.requests.close()
	process.Close()
	c.stream.close()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return answer, err
}

// A conversation decides when a turn is over. A result does not settle that: a
// background task, or a notice left by the last turn, has a result of its own,
// and the process can also hang after the last one.
type conversation struct {
	process  *harness.Process
	stream   *stream
	requests *requests

	timer  *time.Timer
	onTime func() (over bool) // nil until there has been a result
	nudges int
}

func (c *conversation) run(prompt string) (string, error) {
	c.send(prompt, false)
	defer c.timer.Stop()
	for {
		select {
		case line, open := <-c.process.Lines:
			if !open && c.stream.result == nil {
				return "", c.process.Exit()
			}
			if !open {
				return c.stream.outcome()
			}
			if err := c.hear(line); err != nil {
				c.process.Stop()
				return "", err
			}
		case <-c.timer.C:
			if c.onTime == nil {
				c.process.Stop()
				return "", harness.WrapStartTimeout(&event.Failure{Kind: event.Timeout, Message: harness.ErrSilent.Error() + "\n" + c.process.Noise(), Next: "Check that `claude -p hello` works in this folder."})
			}
			if c.onTime() {
				c.process.Stop()
				return c.stream.outcome()
			}
		}
	}
}

func (c *conversation) hear(line []byte) error {
	f, err := c.stream.read(line)
	switch {
	case f.Type == "control_request" || f.Type == "control_cancel_request":
		c.timer.Stop()
		c.requests.handle(f)
	case f.Type == "result", f.Subtype == "background_tasks_changed" && c.stream.result != nil:
		c.rest()
	case c.stream.result == nil:
		c.timer.Stop()
	}
	return err
}

// rest chooses what to wait for after a result.
func (c *conversation) rest() {
	s := c.stream
	switch {
	case s.gaveUpEarly() && c.nudges < maxNudges:
		c.nudges++
		c.after(time.Second<<c.nudges, func() bool {
			c.send(nudge, true)
			c.after(harness.StartLimit, func() bool { return true })
			return false
		})
	case s.result.failed() && !s.early:
		c.finish()
	case slices.ContainsFunc(s.tasks, func(t task) bool { return t.Type == "local_agent" }):
		c.timer.Stop()
	case len(s.tasks) > 0:
		c.after(backgroundLimit, func() bool {
			s.say(event.Error, "stopped the background commands that were still running 10 minutes after the answer")
			return true
		})
	case s.early || s.hadTasks:
		c.after(settle, c.finish)
	default:
		c.finish()
	}
}

// finish closes the process's input, on which it ends once its work is done.
func (c *conversation) finish() bool {
	c.process.EndInput()
	c.after(linger, func() bool { return true })
	return false
}

// after sets what happens if nothing begins within d.
func (c *conversation) after(d time.Duration, do func() (over bool)) {
	c.onTime = do
	c.timer.Reset(d)
}

// send does not wait, since a long prompt fills the pipe until it is read.
func (c *conversation) send(prompt string, ours bool) {
	message := object{"type": "user", "message": object{"role": "user", "content": prompt}}
	if ours {
		message["isSynthetic"] = true // the transcript does not count it as the person's
	}
	go c.process.Send(message) //nolint:errcheck // strings always encode
}
