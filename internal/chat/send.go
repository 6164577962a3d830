package chat

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/checkpoint"
	"handoff/internal/handover"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// SwitchArguments is what follows @switch or /switch in a message.
const SwitchArguments = "BACKEND [mode] [note]"

// IsSwitch reports whether a message is @switch or /switch.
func IsSwitch(message string) bool {
	word, _ := firstWord(message)
	return strings.EqualFold(word, "@switch") || strings.EqualFold(word, "/switch")
}

func firstWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	if end := strings.IndexFunc(s, unicode.IsSpace); end >= 0 {
		return s[:end], strings.TrimSpace(s[end:])
	}
	return s, ""
}

// parseSwitch reads a message for which IsSwitch holds.
func parseSwitch(message string) (backend string, h handover.Options, err error) {
	command, rest := firstWord(message)
	if backend, h.Note = firstWord(rest); backend == "" {
		return "", h, refusal.Errorf("%s names no backend\nWrite %[1]s %s.", command, SwitchArguments)
	}
	word, rest := firstWord(h.Note)
	if mode, err := checkpoint.ParseMode(strings.TrimRight(word, ",:")); err == nil {
		h.Mode, h.Note = mode, rest
	}
	return strings.TrimRight(backend, ",:"), h, nil
}

// Say dispatches a message typed into a window, and saves the window. The message
// begins the window's task or follows it up; it switches the task if it is @switch,
// or if another backend has been picked. Of req, only Prompt, Model, Effort and
// OnValidated count.
func Say(ctx context.Context, s *service.Service, w *Conversation, req task.Request) (*Turn, error) {
	var warnings []string
	quiet := *s
	quiet.Warn = func(message string) { warnings = append(warnings, message) }
	r, err := say(ctx, &quiet, w, req)
	if err != nil {
		return nil, err
	}
	w.Task, w.NextBackend, w.UpdatedAt = r.Task, "", time.Now()
	if err := Save(s, w); err != nil {
		quiet.Warnf("after a restart, task %s will be only in `handoff list`: %v", r.Task, err)
	}
	turns, err := Turns(s, r.Task)
	if err != nil {
		return nil, err
	}
	turn := turns[max(0, slices.IndexFunc(turns, func(t *Turn) bool { return t.ID == r.ID }))]
	turn.typed, turn.warnings = true, warnings
	return turn, nil
}

func say(ctx context.Context, s *service.Service, w *Conversation, req task.Request) (r *store.Run, err error) {
	req = task.Request{Prompt: req.Prompt, OnValidated: req.OnValidated, Backend: w.NextBackend, Dir: w.Dir, Attended: true,
		Options: store.Options{Model: req.Model, Effort: req.Effort, Access: w.Access}}
	var t store.Task
	if w.Task != "" {
		if t, err = s.Runs().Task(w.Task); err != nil {
			return nil, err
		}
		req.Backend = cmp.Or(w.NextBackend, t.Last().Backend)
		if t.Worktree() != nil {
			req.Dir = ""
		}
	}
	source := cmp.Or(w.Task, w.Session)
	if IsSwitch(req.Prompt) {
		return saySwitch(ctx, s, source, req)
	}
	b, err := backend.Find(s, req.Backend)
	if err != nil {
		return nil, err
	}
	if _, _, known := b.Harness.SlashCommand(req.Prompt); !known && strings.EqualFold(strings.TrimSpace(req.Prompt), "/compact") {
		return nil, refusal.Errorf("%s cannot be told to compact\nFor a fresh session, send @switch %s reanalyze.", b.Harness.Title, b.Name)
	}
	switch {
	case source == "":
		return task.Run(ctx, s, req)
	case t != nil && t.Last().Backend == b.Name:
		return task.Resume(ctx, s, source, req)
	}
	req.From = &handover.Options{Source: source}
	return task.Switch(ctx, s, req)
}

func saySwitch(ctx context.Context, s *service.Service, source string, req task.Request) (*store.Run, error) {
	backend, h, err := parseSwitch(req.Prompt)
	if err != nil {
		return nil, err
	}
	req.Backend, req.Options = backend, (store.Options{Access: req.Access})
	if source == "" {
		_, rest := firstWord(req.Prompt)
		if _, req.Prompt = firstWord(rest); req.Prompt == "" {
			return nil, refusal.Errorf("there is nothing to switch yet\nWrite your request after %s.", backend)
		}
		if h.Mode == checkpoint.Review {
			req.Access = access.ReadOnly
		}
		return task.Run(ctx, s, req)
	}
	if h.Mode == checkpoint.Review {
		req.Access = "" // a review only reads, whatever the window allows
	}
	h.Source, req.From, req.Prompt = source, &h, ""
	return task.Switch(ctx, s, req)
}

// Send dispatches a message typed into a conversation: a follow-up to the task
// that a selector names, or for "" a new task. A message that starts with @backend
// goes to that backend instead, as a side task that is briefed on this one.
func Send(ctx context.Context, s *service.Service, selector string, req task.Request) (*store.Run, error) {
	b, prompt, mentioned := mention(s, req.Prompt)
	if mentioned {
		if b.Name != req.Backend {
			req.Options = store.Options{Access: req.Access} // the rest was chosen for another
		}
		req.Backend, req.Prompt = b.Name, prompt
	}
	switch {
	case mentioned && prompt == "":
		return nil, refusal.Errorf("@%s has nothing to do\nWrite the request after its name.", b.Name)
	case selector == "":
		return task.Run(ctx, s, req)
	case !mentioned:
		return task.Resume(ctx, s, selector, req)
	}
	t, err := s.Runs().Task(selector)
	if err != nil {
		return nil, err
	}
	req.From, req.Beside = &handover.Options{Source: t.Last().ID}, t.Last().ID
	req.Dir, req.Access = t.Last().Cwd, cmp.Or(req.Access, t.Last().Access)
	return task.Run(ctx, s, req)
}

// mention parts "@backend request". Any other word after the @ is plain text.
func mention(s *service.Service, message string) (b backend.Backend, request string, ok bool) {
	word, request := firstWord(message)
	name, ok := strings.CutPrefix(word, "@")
	name = strings.TrimRight(name, ",:")
	if !ok || name == "" {
		return b, "", false
	}
	b, err := backend.Find(s, name)
	return b, request, err == nil
}
