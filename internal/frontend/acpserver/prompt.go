package acpserver

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"

	"handoff/internal/chat"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// A block is one part of a prompt.
type block struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	URI      string `json:"uri"`
	Resource struct {
		URI  string  `json:"uri"`
		Text *string `json:"text"`
	} `json:"resource"`
}

// promptOf returns blocks as text. A mention becomes its path, and what it embeds follows the rest.
func promptOf(blocks []block) (string, error) {
	var said, embedded strings.Builder
	for i, b := range blocks {
		switch b.Type {
		case "text":
			if i > 0 && blocks[i-1].Type == "text" {
				said.WriteString("\n")
			}
			said.WriteString(b.Text)
		case "resource_link", "resource":
			place := b.URI + b.Resource.URI
			if link, err := url.Parse(place); err == nil && link.Scheme == "file" {
				place = strings.TrimSuffix(link.Path+"#"+link.Fragment, "#")
			}
			said.WriteString(text.Code(place))
			if b.Resource.Text != nil {
				embedded.WriteString("\n\n" + text.Code(place) + ":\n" + text.Fence(*b.Resource.Text))
			}
		default:
			return "", refusal.Errorf("a backend takes only text and files, not %q\nSave the attachment, and name its path.", b.Type)
		}
	}
	return said.String() + embedded.String(), nil
}

// A prompting is a session/prompt that has not been answered.
type prompting struct {
	cancel context.CancelFunc
	over   chan struct{} // closed once its run has ended, or cannot begin
}

// prompt takes a session's turn at once, so that a cancellation just behind it finds it.
func (s *server) prompt(p params) jsonrpc.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.prompts[p.Session] != nil || s.ending {
		return func(context.Context) (any, error) {
			return nil, refusal.Errorf("this session is still at work\nWait for it, or cancel it.")
		}
	}
	cancelled, cancel := context.WithCancel(context.Background())
	over := make(chan struct{})
	s.prompts[p.Session] = &prompting{cancel, over}
	return func(connected context.Context) (any, error) {
		defer func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.prompts, p.Session)
			close(over)
		}()
		defer cancel()
		defer context.AfterFunc(connected, cancel)()
		return s.converse(connected, cancelled, p)
	}
}

func (s *server) converse(connected, cancelled context.Context, p params) (any, error) {
	svc := s.fresh()
	turn, err := s.say(connected, svc, p)
	if err != nil {
		return nil, err
	}
	var stopping sync.WaitGroup
	played := make(chan struct{})
	stopping.Go(func() {
		select {
		case <-cancelled.Done():
		case <-played:
		}
		if err := turn.Stop(context.WithoutCancel(connected)); err != nil { // which does nothing to a turn that is over
			svc.Warn(err.Error())
		}
	})
	if turn.ID == turn.Task && !turn.Side {
		s.update(p.Session, "session_info_update", object{"title": text.Line(turn.Title, 80)})
	}
	s.showBackend(svc, p.Session)
	if connected.Err() == nil {
		err = turn.Play(connected, &view{server: s, session: p.Session})
	}
	close(played)
	stopping.Wait()
	if turn.Last.Backend != turn.Backend {
		s.showBackend(svc, p.Session)
	}
	switch {
	case cancelled.Err() != nil || connected.Err() != nil || turn.Last.Status == store.Interrupted:
		return object{"stopReason": "cancelled"}, nil //nolint:nilerr // the protocol has no error for it
	case err != nil:
		return nil, err
	case turn.Last.Status == store.Error:
		return nil, errors.New(turn.Failure())
	}
	used := turn.Used()
	return object{"stopReason": "end_turn", "usage": object{
		"totalTokens": used.Input + used.CacheRead + used.CacheWrite + used.Output, "inputTokens": used.Input, "outputTokens": used.Output,
		"thoughtTokens": used.Reasoning, "cachedReadTokens": used.CacheRead, "cachedWriteTokens": used.CacheWrite,
	}}, nil
}

func (s *server) say(ctx context.Context, svc *service.Service, p params) (*chat.Turn, error) {
	prompt, err := promptOf(p.Prompt)
	if err != nil {
		return nil, err
	}
	s.editing.Lock()
	defer s.editing.Unlock()
	w, err := window(svc, p.Session)
	if err != nil {
		return nil, err
	}
	return w.Send(ctx, svc, task.Request{Prompt: prompt})
}

// cancel stops a session's turn, if it has one. The channel is closed when that is done.
func (s *server) cancel(session string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.prompts[session]; p != nil {
		p.cancel()
		return p.over
	}
	idle := make(chan struct{})
	close(idle)
	return idle
}

// cancelAll leaves no run to wait for a person who has gone.
func (s *server) cancelAll() {
	s.mu.Lock()
	s.ending = true
	var all []*prompting
	for _, p := range s.prompts {
		p.cancel()
		all = append(all, p)
	}
	s.mu.Unlock()
	for _, p := range all {
		<-p.over
	}
}
