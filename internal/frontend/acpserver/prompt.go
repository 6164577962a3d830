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

// promptOf converts blocks to text. A mentioned file becomes its path. Embedded contents
// come after the message.
func promptOf(blocks []block) (string, error) {
	var message, embedded strings.Builder
	for i, b := range blocks {
		switch b.Type {
		case "text":
			if i > 0 && blocks[i-1].Type == "text" {
				message.WriteString("\n")
			}
			message.WriteString(b.Text)
		case "resource_link", "resource":
			location := b.URI + b.Resource.URI
			if link, err := url.Parse(location); err == nil && link.Scheme == "file" {
				location = strings.TrimSuffix(link.Path+"#"+link.Fragment, "#")
			}
			message.WriteString(text.Code(location))
			if b.Resource.Text != nil {
				embedded.WriteString("\n\n" + text.Code(location) + ":\n" + text.Fence(*b.Resource.Text))
			}
		default:
			return "", refusal.Errorf("a backend takes only text and files, not %q\nSave the attachment, and name its path.", b.Type)
		}
	}
	return message.String() + embedded.String(), nil
}

// An activePrompt is a session/prompt request that has not been answered yet.
type activePrompt struct {
	cancel context.CancelFunc
	done   chan struct{} // closed when its run has ended, or has failed to start
}

// prompt registers the prompt before it returns, so that a session/cancel that comes right
// after it finds the prompt.
func (s *server) prompt(p params) jsonrpc.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.prompts[p.Session] != nil || s.closing {
		return func(context.Context) (any, error) {
			return nil, refusal.Errorf("this session is still at work\nWait for it, or cancel it.")
		}
	}
	cancelled, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	s.prompts[p.Session] = &activePrompt{cancel, done}
	return func(connected context.Context) (any, error) {
		defer func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.prompts, p.Session)
			close(done)
		}()
		defer cancel()
		defer context.AfterFunc(connected, cancel)()
		return s.runTurn(connected, cancelled, p)
	}
}

func (s *server) runTurn(connected, cancelled context.Context, p params) (any, error) {
	svc := s.freshService()
	turn, err := s.sendMessage(connected, svc, p)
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
		if err := turn.Stop(context.WithoutCancel(connected)); err != nil { // Stop does nothing if the turn has ended
			svc.Warn(err.Error())
		}
	})
	if turn.ID == turn.Task && !turn.Side {
		s.update(p.Session, "session_info_update", object{"title": text.Line(turn.Title, 80)})
	}
	s.sendBackend(svc, p.Session)
	if connected.Err() == nil {
		err = turn.Play(connected, &view{server: s, session: p.Session})
	}
	close(played)
	stopping.Wait()
	if turn.Last.Backend != turn.Backend {
		s.sendBackend(svc, p.Session)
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

func (s *server) sendMessage(ctx context.Context, svc *service.Service, p params) (*chat.Turn, error) {
	prompt, err := promptOf(p.Prompt)
	if err != nil {
		return nil, err
	}
	s.conversationMu.Lock()
	defer s.conversationMu.Unlock()
	c, err := openSession(svc, p.Session)
	if err != nil {
		return nil, err
	}
	return c.Send(ctx, svc, task.Request{Prompt: prompt, EditorServers: s.serversOf(p.Session)})
}

// cancel stops a session's turn, if it has one. The channel is closed when that is done.
func (s *server) cancel(session string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.prompts[session]; p != nil {
		p.cancel()
		return p.done
	}
	idle := make(chan struct{})
	close(idle)
	return idle
}

// cancelAll stops every turn and waits for it. Otherwise a run could wait for an answer
// from a person who has left.
func (s *server) cancelAll() {
	s.mu.Lock()
	s.closing = true
	var all []*activePrompt
	for _, p := range s.prompts {
		p.cancel()
		all = append(all, p)
	}
	s.mu.Unlock()
	for _, p := range all {
		<-p.done
	}
}
