package run

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/store"
)

// Events calls emit with each whole event that a run has recorded so far.
func Events(ctx context.Context, st *store.Store, r *store.Run, emit func(event.Event)) error {
	f, err := os.Open(st.Home.Events(r.ID))
	if err != nil {
		return err
	}
	defer f.Close()
	for line, err := range jsonl.Lines(f) {
		if err != nil && !errors.Is(err, jsonl.ErrLongLine) {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var e event.Event
		if jsonl.Decode(line, &e) == nil && !e.Partial {
			emit(e)
		}
	}
	return nil
}

// Replay is Events for any run. One that handoff-cli made has no events, so its
// prompt and its answer are emitted instead.
func Replay(ctx context.Context, st *store.Store, r *store.Run, emit func(event.Event)) error {
	if err := Events(ctx, st, r, emit); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	prompt, err := os.ReadFile(r.PromptPath)
	emit(event.Event{Kind: event.Prompt, Text: string(prompt)})
	if answer, err := Answer(r); err == nil && answer != "" {
		emit(event.Event{Kind: event.Message, Text: answer})
	}
	return err
}

// Answer returns what the agent answered in a run that ended in success.
func Answer(r *store.Run) (string, error) {
	result, err := os.ReadFile(r.ResultPath)
	return string(result[:min(len(result), r.State.AnswerBytes)]), err
}
