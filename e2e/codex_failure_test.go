package e2e

import (
	"errors"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/event"
)

func TestCodexFailures(t *testing.T) {
	reset := time.Now().Add(50 * time.Hour).Truncate(time.Minute)
	for name, c := range map[string]struct {
		reply model.Reply
		kind  event.ErrorKind
	}{
		"bad key":     {model.Reply{Status: 401}, event.Auth},
		"no balance":  {model.Reply{Status: 402}, event.Billing},
		"rate limit":  {model.Reply{Status: 429}, event.Quota},
		"usage limit": {model.Reply{Limit: reset}, event.Quota},
		"broken":      {model.Reply{Status: 500}, event.Overloaded},
		"unavailable": {model.Reply{Status: 503}, event.Overloaded},
		"too long":    {model.Reply{Status: 200, Code: "context_length_exceeded"}, event.Context},
		"dropped":     {model.Reply{Drop: true}, event.Network},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, model.Always(c.reply)).Codex()
			r.Write(codexConfig(r), r.Read(codexConfig(r))+"request_max_retries = 0\nstream_max_retries = 1\n")
			_, err := driveCodex(t.Context(), t, r, r.Turn("codex", "hello"), new(rig.Watcher))
			if failure, ok := errors.AsType[*event.Failure](err); !ok || failure.Kind != c.kind || !failure.ResetAt.Equal(c.reply.Limit) {
				t.Errorf("got %#v, want %s", err, c.kind)
			}
		})
	}
}

func TestCodexReportsADeadEndpoint(t *testing.T) {
	r, gone := rig.New(t, model.Rules()).Codex(), httptest.NewServer(nil)
	gone.Close()
	turn := r.Turn("codex", "hello")
	turn.BackendEnv = map[string]string{"OPENAI_BASE_URL": gone.URL}
	_, err := driveCodex(t.Context(), t, r, turn, new(rig.Watcher))
	if failure, ok := errors.AsType[*event.Failure](err); !ok || failure.Kind != event.Network {
		t.Errorf("got %#v", err)
	}
}

func TestCodexOutlivesAShortOutage(t *testing.T) {
	var failures atomic.Int32
	r := rig.New(t, func(request model.Request) model.Reply {
		switch {
		case len(request.Results) == 0:
			return model.Reply{Shell: "true"}
		case failures.Add(1) == 1:
			return model.Reply{Status: 503}
		}
		return model.Reply{Say: "Back."}
	}).Codex()
	r.Write(codexConfig(r), r.Read(codexConfig(r))+"request_max_retries = 0\nstream_max_retries = 0\n")
	if answer := finishCodex(t, r, r.Turn("codex", "hello"), new(rig.Watcher)); answer != "Back." {
		t.Errorf("answer = %q", answer)
	}
}
