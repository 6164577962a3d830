package codexui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"handoff/internal/chat"
)

// adopt turns a native thread into a conversation, and starts the turn that m asks for. If
// that turn is refused, the thread stays native.
func (r *relay) adopt(id string, state nativeState, m message) error {
	if state.settings.Cwd == "" {
		return fmt.Errorf("thread not found: %s", id)
	}
	var read struct {
		Thread threadInfo `json:"thread"`
	}
	err := r.callUpstream(r.ctx, "thread/read", object{"threadId": id}, &read)
	switch {
	case err != nil:
		return err
	case read.Thread.Ephemeral:
		return errors.New("a temporary thread cannot leave Codex\nGo back to the main thread first.")
	case read.Thread.Status["type"] == "active":
		return errors.New("Codex is still at work in this thread\nWait for it, or interrupt it.")
	}
	t := &thread{Conversation: &chat.Conversation{Client: clientName, ID: id}, detail: detail{Info: read.Thread, Settings: state.settings}, service: r.service()}
	if read.Thread.Preview != "" {
		var last struct {
			Data []turn `json:"data"`
		}
		if err := r.callUpstream(r.ctx, "thread/turns/list", object{"threadId": id, "limit": 1, "sortDirection": "desc", "itemsView": "notLoaded"}, &last); err != nil {
			return err
		}
		t.Session = id
		if len(last.Data) > 0 {
			t.LastNativeTurn = last.Data[0].ID
		}
	}
	t.NextBackend = state.backend
	if t.NextBackend != "" {
		t.Settings.Model = Model(t.NextBackend)
	} else {
		t.NextBackend = t.backendOf(t.Settings.Model) // after a side task, the thread continues on Codex
	}
	unloaded := false
	err = r.startTurn(t, m, func() {
		unloaded = true
		r.unloadUpstream(r.ctx, id)
	})
	if err != nil && unloaded {
		r.setAdopted(id, false)
		err = errors.Join(err, r.callUpstream(r.ctx, "thread/resume", object{"threadId": id, "excludeTurns": true}, nil))
	}
	return err
}

func (r *relay) setAdopted(id string, adopted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.adopted[id] = adopted
}

// unloadUpstream makes the upstream unload a thread. A session can have only one writer.
// While the upstream has it loaded, a run that returns to Codex could only fork it.
func (r *relay) unloadUpstream(ctx context.Context, id string) {
	r.setAdopted(id, true)
	// An idle thread stays loaded for a long time, unless it is resumed with a delay of 0.
	thread := object{"threadId": id}
	_ = r.callUpstream(ctx, "thread/unsubscribe", thread, nil)
	if r.callUpstream(ctx, "thread/resume", object{"threadId": id, "excludeTurns": true, "config": object{"thread_unload_delay_secs": 0}}, nil) != nil {
		return // the thread has no turns, so it has no session to return to
	}
	_ = r.callUpstream(ctx, "thread/unsubscribe", thread, nil)
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		var loaded struct {
			Data []string `json:"data"`
		}
		if r.callUpstream(ctx, "thread/loaded/list", object{}, &loaded) != nil || !slices.Contains(loaded.Data, id) {
			return
		}
	}
}
