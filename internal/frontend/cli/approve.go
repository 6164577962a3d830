package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
	"handoff/internal/task"
)

func (a *app) approveCommand() *cobra.Command {
	return a.decideCommand("approve RUN [ANSWER...]", "Grant the request, or answer the question, that a run waits on", "approved", true)
}

func (a *app) denyCommand() *cobra.Command {
	return a.decideCommand("deny RUN [REASON...]", "Refuse the request that a run waits on", "denied", false)
}

func (a *app) decideCommand(use, short, done string, allow bool) *cobra.Command {
	return &cobra.Command{
		Use:               use,
		Short:             short,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(_ *cobra.Command, args []string) error {
			request, err := task.Decide(a.Service, args[0], "", event.Answer{Allow: allow, Text: strings.Join(args[1:], " ")})
			if err != nil {
				return err
			}
			return printText(done + " " + text.Line(request.String(), 200))
		},
	}
}

// askOnTerminal shows the requests of r and its later attempts on the terminal,
// and reads the user's answers, until stop is called. It does nothing without a
// terminal. Someone may answer from another terminal first.
func (a *app) askOnTerminal(st *store.Store, r *store.Run) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	if r.Access != access.Ask || !isTerminal(os.Stdin) {
		return stop
	}
	typed := make(chan string)
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			typed <- strings.TrimSpace(lines.Text())
		}
	}()
	go func() {
		var shown *store.Pending
		for tick := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				latest, err := run.Latest(st, r)
				if err != nil {
					continue
				}
				if latest.Pending != nil && (shown == nil || shown.ID != latest.Pending.ID) {
					fmt.Fprint(os.Stderr, "\n", text.EscapeControls(latest.Pending.FullText()), "\n", answerPrompt(latest.Pending.Request))
				}
				shown = latest.Pending
			case line := <-typed:
				// Ignore a line that was typed before a request was shown.
				if shown != nil {
					if _, err := task.Decide(a.Service, r.ID, shown.ID, parseAnswer(shown.Request, line)); err != nil {
						warn(err.Error())
					}
				}
			}
		}
	}()
	return stop
}

func answerPrompt(request event.Request) string {
	if request.Kind == event.Question {
		return "Your answer (nothing declines): "
	}
	return "Allow? [y/N, or a reason to refuse] "
}

func parseAnswer(request event.Request, line string) event.Answer {
	if request.Kind == event.Question {
		if n, err := strconv.Atoi(line); err == nil && n >= 1 && n <= len(request.Options) {
			line = request.Options[n-1]
		}
		return event.Answer{Allow: line != "", Text: line}
	}
	switch strings.ToLower(line) {
	case "y", "yes":
		return event.Answer{Allow: true}
	case "n", "no":
		return event.Answer{}
	}
	return event.Answer{Text: line}
}
