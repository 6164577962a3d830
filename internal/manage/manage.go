// Package manage is what the front doors call to see and change backends, models,
// accounts and MCP servers.
//
// Whatever a harness knows best, such as its models and its login, is asked of
// its program. Such questions run side by side and in bounded time, in handoff's
// own folder, where no project's settings or hooks apply. One that goes
// unanswered leaves its answer unknown. Only a person may change anything.
package manage

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"handoff/internal/backend"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/redact"
	"handoff/internal/run"
	"handoff/internal/service"
)

const (
	// askLimit is how long a harness may take to answer a quick question.
	askLimit = 20 * time.Second
	// maxAsked is how many harnesses are questioned at once.
	maxAsked = 8
)

// A Manager works on the home of a service. After a change to the config, take a
// Fresh service to see it.
type Manager struct{ service *service.Service }

// New returns the manager of a service's home.
func New(s *service.Service) Manager { return Manager{s} }

// ask puts a question to b's harness, on an account. Its error holds no token.
func ask[T any](ctx context.Context, m Manager, b backend.Backend, account string, limit time.Duration, question func(context.Context, harness.Launch) (T, error)) (answer T, err error) {
	launch, err := backend.LaunchOn(m.service, b, account, string(m.service.Home))
	if err != nil {
		return answer, err
	}
	hold, err := run.Acquire(m.service.Home, uuid.NewString())
	if err != nil {
		return answer, err
	}
	defer hold.Release()
	launch.TempDir = hold.Dir
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New(b.Harness.Title+" did not answer within "+limit.String()))
	defer cancel()
	if answer, err = question(ctx, launch); err == nil {
		return answer, nil
	}
	if ctx.Err() != nil {
		return answer, context.Cause(ctx)
	}
	if scrubbed := redact.NewScrubber(b.Secrets()).String(err.Error()); scrubbed != err.Error() {
		err = errors.New(scrubbed)
	}
	return answer, err
}

// each calls do on every item, several at once. Unlike parallel.Each it is not
// bound by the processors, since the work is waiting.
func each[T any](items []T, do func(*T)) {
	var group sync.WaitGroup
	slots := make(chan struct{}, maxAsked)
	for i := range items {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			do(&items[i])
		})
	}
	group.Wait()
}

// lookUp returns the harness of a type that the person typed.
func lookUp(harnessType string) (*harness.Harness, error) {
	if h := all.Lookup(strings.ToLower(strings.TrimSpace(harnessType))); h != nil {
		return h, nil
	}
	return nil, refusal.Errorf("unknown harness %q\nUse one of %s.", harnessType, types(func(h *harness.Harness) bool { return !h.Internal }))
}

// types lists the harnesses that match.
func types(match func(*harness.Harness) bool) string {
	var names []string
	for _, h := range all.Harnesses() {
		if match(h) {
			names = append(names, h.Type)
		}
	}
	return strings.Join(names, ", ")
}
