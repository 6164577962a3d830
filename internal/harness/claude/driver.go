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
	// followUpWait is how long a finished background task may take to start a new turn.
	followUpWait = time.Second
	// exitWait is how long the process may stay silent after its last result.
	exitWait = 5 * time.Second
	// transcriptWait is how long a failed request may take to reach the transcript.
	transcriptWait = time.Second
	// backgroundTimeout is how long a turn waits for its background commands after the
	// answer. They may be servers that never exit.
	backgroundTimeout = 10 * time.Minute
	// maxOverloadRetries limits the retries while the model is overloaded. Together they
	// take about a minute.
	maxOverloadRetries = 5
	continuePrompt     = "The model was briefly unavailable. Continue where you left off."
)

type driver struct{}

// Drive implements harness.Driver.
func (driver) Drive(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	// Claude Code would let both processes write to the session, and later lose the work of
	// one.
	if turn.Session != "" && !turn.Fork && inUse(turn.Getenv, turn.Session) {
		failure := &event.Failure{Kind: event.Other, Message: "another Claude Code has session " + turn.Session + " open", Next: "Close it there, or fork it."}
		return "", fmt.Errorf("%w: %w", harness.ErrSessionInUse, failure)
	}
	args, err := buildArgs(turn)
	if err != nil {
		return "", err
	}
	args = slices.Concat([]string{"-p"}, args, []string{
		"--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--include-partial-messages", "--permission-prompt-tool", "stdio",
	})
	turn.PriorUsage.Cost = costBefore(ctx, turn)
	if turn.Session == "" || turn.Fork {
		turn.Session = uuid.NewString()
		args = append(args, "--session-id", turn.Session)
	}
	process, err := harness.Start(ctx, turn.Launch, args, watcher)
	if err != nil {
		return "", err
	}
	c := &turnRunner{process: process, stream: newStream(turn, harness.MarkStopped(ctx, watcher)), requests: newRequestHandler(ctx, turn, process, watcher)}
	c.timer = time.NewTimer(harness.StartTimeout)
	answer, err := c.run(turn.Prompt)
	c.requests.close()
	process.Close()
	c.stream.close()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return answer, err
}

// A turnRunner reads the process's output and decides when the turn is over. A result
// message is not enough for that. A background task, or a notification left from the
// previous turn, has its own result, and the process can also hang after the last result.
type turnRunner struct {
	process  *harness.Process
	stream   *stream
	requests *requestHandler

	timer           *time.Timer
	onTimeout       func() (over bool) // nil until there has been a result
	overloadRetries int
	recheck         <-chan time.Time // fires when the transcript should explain the latest retry
}

func (c *turnRunner) run(prompt string) (string, error) {
	c.send(prompt, false)
	defer c.timer.Stop()
	for {
		select {
		case line, open := <-c.process.Lines:
			if !open && c.stream.result == nil {
				return "", c.process.ExitError()
			}
			if !open {
				return c.stream.outcome()
			}
			if err := c.handleLine(line); err != nil {
				c.process.Stop()
				return "", err
			}
		case <-c.recheck:
			if err := c.stream.checkRetry(); err != nil {
				c.process.Stop()
				return "", err
			}
		case <-c.timer.C:
			if c.onTimeout == nil {
				c.process.Stop()
				return "", harness.WrapStartTimeout(&event.Failure{Kind: event.Timeout, Message: harness.ErrStartTimeout.Error() + "\n" + c.process.ExtraOutput(), Next: "Check that `claude -p hello` works in this folder."})
			}
			if c.onTimeout() {
				c.process.Stop()
				return c.stream.outcome()
			}
		}
	}
}

func (c *turnRunner) handleLine(line []byte) error {
	f, err := c.stream.read(line)
	if f.Subtype == "api_retry" {
		c.recheck = time.After(transcriptWait)
	}
	switch {
	case f.Type == "control_request" || f.Type == "control_cancel_request":
		c.timer.Stop()
		c.requests.handle(f)
	case f.Type == "result", f.Subtype == "background_tasks_changed" && c.stream.result != nil:
		c.afterResult()
	case c.stream.result == nil:
		c.timer.Stop()
	}
	return err
}

// afterResult chooses what to wait for after a result.
func (c *turnRunner) afterResult() {
	s := c.stream
	switch {
	case s.gaveUpEarly() && c.overloadRetries < maxOverloadRetries:
		c.overloadRetries++
		c.setTimeout(time.Second<<c.overloadRetries, func() bool {
			c.send(continuePrompt, true)
			c.setTimeout(harness.StartTimeout, func() bool { return true })
			return false
		})
	case s.result.failed() && !s.resultIsEarly:
		c.finish()
	case slices.ContainsFunc(s.tasks, func(t backgroundTask) bool { return t.Type == "local_agent" }):
		c.timer.Stop()
	case len(s.tasks) > 0:
		c.setTimeout(backgroundTimeout, func() bool {
			s.emitText(event.Error, "stopped the background commands that were still running 10 minutes after the answer")
			return true
		})
	case s.resultIsEarly || s.hadTasks:
		c.setTimeout(followUpWait, c.finish)
	default:
		c.finish()
	}
}

// finish closes the process's input, which makes it exit when its work is done.
func (c *turnRunner) finish() bool {
	c.process.CloseStdin()
	c.setTimeout(exitWait, func() bool { return true })
	return false
}

// setTimeout makes do run after d, unless the agent starts new work first.
func (c *turnRunner) setTimeout(d time.Duration, do func() (over bool)) {
	c.onTimeout = do
	c.timer.Reset(d)
}

// send writes a prompt in the background, because a long prompt fills the pipe and blocks
// until it is read.
func (c *turnRunner) send(prompt string, synthetic bool) {
	message := object{"type": "user", "message": object{"role": "user", "content": prompt}}
	if synthetic {
		message["isSynthetic"] = true // so that the transcript does not show it as the user's prompt
	}
	go c.process.Send(message) //nolint:errcheck // strings always encode
}
