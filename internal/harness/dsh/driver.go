package dsh

import (
	"context"
	"time"

	"handoff/internal/harness"
)

type driver struct{ startLimit time.Duration }

// Drive implements harness.Driver.
func (d driver) Drive(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	if session, err := (transcripts{}).Find(turn.Getenv, turn.Session); err == nil {
		if err := turn.SameFolder(session); err != nil {
			return "", err
		}
	}
	return d.driveWeb(ctx, turn, watcher)
}
