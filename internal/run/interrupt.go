package run

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// ErrInterrupted is the error of work that was cancelled, or stopped by a signal.
var ErrInterrupted = errors.New("interrupted")

// Interruptible returns a context that SIGINT and SIGTERM end. From then on they
// no longer end the process, so call it after reading input.
func Interruptible() context.Context {
	ctx, interrupt := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() { <-signals; interrupt(ErrInterrupted) }()
	return ctx
}
