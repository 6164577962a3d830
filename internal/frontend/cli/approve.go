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

// askOnTerminal puts the requests of r's dispatch to the person at the terminal,
// if there is one, until stop is called. Another terminal may answer first.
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
				if now, err := run.Latest(st, r); err == nil {
					if now.Pending != nil && (shown == nil || shown.ID != now.Pending.ID) {
						fmt.Fprint(os.Stderr, "\n", text.EscapeControls(now.Pending.Whole()), "\n", howToAnswer(now.Pending.Request))
					}
					shown = now.Pending
				}
			case line := <-typed:
				// What is typed before a request is shown answers nothing.
				if shown != nil {
					if _, err := task.Decide(a.Service, r.ID, shown.ID, readAnswer(shown.Request, line)); err != nil {
						warn(err.Error())
					}
				}
			}
		}
	}()
	return stop
}

func howToAnswer(request event.Request) string {
	if request.Kind == event.Question {
		return "Your answer (nothing declines): "
	}
	return "Allow? [y/N, or a reason to refuse] "
}

func readAnswer(request event.Request, line string) event.Answer {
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
