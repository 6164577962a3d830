package chat

import (
	"context"
	"crypto/sha256"
	"fmt"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// Digest identifies the text of a switch's preview.
func Digest(preview task.Preview) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(preview.Text)))
}

// SwitchAsShown is task.Switch for a person who has seen its preview. It refuses if the
// brief no longer has the Digest shown, unless that is empty. See Once for req.MessageID.
func SwitchAsShown(ctx context.Context, s *service.Service, req task.Request, shown string) (*store.Run, error) {
	return Once(s, req.MessageID, func() (*store.Run, error) {
		if shown == "" {
			return task.Switch(ctx, s, req)
		}
		now, err := task.PreviewSwitch(ctx, s.Fresh(func(string) {}), req) // the switch gives the same warnings
		if err != nil {
			return nil, err
		}
		if Digest(now) != shown {
			return nil, refusal.Errorf("the work has moved on since that preview, so nothing was sent\nRead the new preview, and switch again.")
		}
		return task.Switch(ctx, s, req)
	})
}
