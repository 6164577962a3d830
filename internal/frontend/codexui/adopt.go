package codexui

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"handoff/internal/chat"
)

// adopt makes a plain thread a window, with the turn that m starts. If that turn is
// refused, the thread stays as it was.
func (r *relay) adopt(id string, state plainState, m message) error {
	if state.settings.Cwd == "" {
		return fmt.Errorf("thread not found: %s", id)
	}
	var read struct {
		Thread summary `json:"thread"`
	}
	switch err := r.consult("thread/read", object{"threadId": id}, &read); {
	case err != nil:
		return err
	case read.Thread.Ephemeral:
		return errors.New("a temporary thread cannot leave Codex\nGo back to the main thread first.")
	case read.Thread.Status["type"] == "active":
		return errors.New("Codex is still at work in this thread\nWait for it, or interrupt it.")
	}
	t := &thread{Conversation: &chat.Conversation{Client: door, ID: id}, detail: detail{Summary: read.Thread, Settings: state.settings}, service: r.service()}
	if read.Thread.Preview != "" {
		var last struct {
			Data []turn `json:"data"`
		}
		if err := r.consult("thread/turns/list", object{"threadId": id, "limit": 1, "sortDirection": "desc", "itemsView": "notLoaded"}, &last); err != nil {
			return err
		}
		t.Session = id
		if len(last.Data) > 0 {
			t.LastPlainTurn = last.Data[0].ID
		}
	}
	t.NextBackend = state.pick
	if t.NextBackend != "" {
		t.Settings.Model = Model(t.NextBackend)
	} else {
		t.NextBackend = t.backendOf(t.Settings.Model) // after a side task, the thread continues on Codex
	}
	released := false
	err := r.startTurn(t, m, func() { released = true; r.release(id) })
	if err != nil && released {
		r.setAdopted(id, false)
		err = errors.Join(err, r.consult("thread/resume", object{"threadId": id, "excludeTurns": true}, nil))
	}
	return err
}

func (r *relay) setAdopted(id string, adopted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.adopted[id] = adopted
}

// release has the upstream unload a thread. A session has one writer, so until then
// a run that goes back to Codex could only fork it.
func (r *relay) release(id string) {
	r.setAdopted(id, true)
	// An idle thread stays loaded for a long while, unless it was resumed with no such delay.
	thread := object{"threadId": id}
	_ = r.consult("thread/unsubscribe", thread, nil)
	if r.consult("thread/resume", object{"threadId": id, "excludeTurns": true, "config": object{"thread_unload_delay_secs": 0}}, nil) != nil {
		return // it has no turn, and so no session to go back to
	}
	_ = r.consult("thread/unsubscribe", thread, nil)
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		var loaded struct {
			Data []string `json:"data"`
		}
		if r.consult("thread/loaded/list", object{}, &loaded) != nil || !slices.Contains(loaded.Data, id) {
			return
		}
	}
}
