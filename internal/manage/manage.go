// Package manage lets the front ends list and change backends, models, accounts and MCP
// servers.
//
// Facts that a harness knows best, such as its models and its login, come from querying
// its program. Queries run in parallel and have a timeout. They run in handoff's own
// folder, so that no project's settings or hooks apply. If a query gets no answer, the
// fact is reported as unknown. Only a person may make changes; a dispatched agent may
// not.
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
	// queryTimeout is how long a harness may take to answer a simple query.
	queryTimeout = 20 * time.Second
	// maxParallelQueries is how many harnesses are queried at the same time.
	maxParallelQueries = 8
)

// A Manager works on the home of a service. It does not see its own changes to the
// config: for that, create a new Manager with the result of Service.Fresh.
type Manager struct{ service *service.Service }

// New returns the manager of a service's home.
func New(s *service.Service) Manager { return Manager{s} }

// query runs call against b's harness, using an account. Tokens are removed from the
// error.
func query[T any](ctx context.Context, m Manager, b backend.Backend, account string, limit time.Duration, call func(context.Context, harness.Launch) (T, error)) (answer T, err error) {
	launch, err := backend.LaunchOn(m.service, b, account, string(m.service.Home))
	if err != nil {
		return answer, err
	}
	lock, err := run.Acquire(m.service.Home, uuid.NewString())
	if err != nil {
		return answer, err
	}
	defer lock.Release()
	launch.TempDir = lock.Dir
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New(b.Harness.Title+" did not answer within "+limit.String()))
	defer cancel()
	answer, err = call(ctx, launch)
	if err == nil {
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

// forEachParallel calls do for every item, several at a time, and starts no more calls
// once ctx has ended. Unlike parallel.Each, it is not limited by the number of CPUs,
// because the calls mostly wait.
func forEachParallel[T any](ctx context.Context, items []T, do func(*T)) {
	var group sync.WaitGroup
	slots := make(chan struct{}, maxParallelQueries)
	for i := range items {
		slots <- struct{}{} // a running call frees its slot when ctx ends
		if ctx.Err() != nil {
			break
		}
		group.Go(func() {
			defer func() { <-slots }()
			do(&items[i])
		})
	}
	group.Wait()
}

// findHarness returns the harness for a type that the user entered.
func findHarness(harnessType string) (*harness.Harness, error) {
	if h := all.Lookup(strings.ToLower(strings.TrimSpace(harnessType))); h != nil {
		return h, nil
	}
	return nil, refusal.Errorf("unknown harness %q\nUse one of %s.", harnessType, harnessTypes(func(h *harness.Harness) bool { return !h.Internal }))
}

// harnessTypes returns the types of the harnesses that match, separated by commas.
func harnessTypes(match func(*harness.Harness) bool) string {
	var names []string
	for _, h := range all.Harnesses() {
		if match(h) {
			names = append(names, h.Type)
		}
	}
	return strings.Join(names, ", ")
}
