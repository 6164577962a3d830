// Package hook answers the hooks of a harness: it announces pending tickets,
// reminds a model of automatic compactions, moves a session that hit its usage limit,
// and tells a session what was done after its work moved.
//
// A hook runs on every prompt, and must never delay or block an ordinary one. For that
// it reads no transcript, opens no database and starts no process. It does those things
// only at a limit and after a move. If anything goes wrong, it adds nothing to the
// session and ends in time.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
)

// Deadline is how long a hook may take.
const Deadline = 3 * time.Second

// At a limit and after a move, work is given up after slowWork, and the hook may take until
// slowDeadline to say so. A harness waits ten seconds.
const (
	slowWork     = 6 * time.Second
	slowDeadline = 8 * time.Second
)

// Answer reads one hook's input and returns its output, which is usually empty.
// A panic or a missed deadline is returned as an error. After any error the caller
// must exit, because the goroutine that does the work may still be blocked.
func Answer(harnessType string, in io.Reader, deadline time.Duration) ([]byte, error) {
	type result struct {
		out []byte
		err error
	}
	done, timer := make(chan result, 1), time.NewTimer(deadline)
	slowContext := sync.OnceValue(func() context.Context {
		timer.Reset(max(deadline, slowDeadline))
		ctx, cancel := context.WithCancelCause(context.Background())
		time.AfterFunc(slowWork, func() { cancel(context.DeadlineExceeded) })
		return ctx
	})
	began := time.Now()
	go func() {
		var r result
		defer func() {
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("panic: %v", cause)
			}
			done <- r
		}()
		r.out, r.err = answer(harnessType, in, slowContext)
	}()
	select {
	case r := <-done:
		return r.out, r.err
	case <-timer.C:
		return nil, errors.New("gave up after " + time.Since(began).Round(time.Second).String())
	}
}

func answer(harnessType string, in io.Reader, slowContext func() context.Context) ([]byte, error) {
	h := all.Lookup(harnessType)
	if h == nil || h.Hooks == nil {
		return nil, fmt.Errorf("%q is no harness with hooks", harnessType)
	}
	input, err := text.ReadAll(in, jsonl.MaxLine)
	if err != nil {
		return nil, err
	}
	report, err := h.Hooks.Decode(input)
	if err != nil || report.Event == "" || report.Origin != harness.MainSession && report.Origin != harness.ForkedSession {
		return nil, err
	}
	dir, err := home.Find()
	if err != nil {
		return nil, err
	}
	reply, err := newCall(report, h, service.New(dir, func(string) {}), slowContext).answer()
	if reply == (harness.HookAnswer{}) {
		return nil, err
	}
	out, encodeErr := h.Hooks.Encode(report, reply)
	return out, cmp.Or(encodeErr, err)
}
