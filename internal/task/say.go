package task

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"handoff/internal/access"
	"handoff/internal/checkpoint"
	"handoff/internal/harness"
	"handoff/internal/store"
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
func parseSwitch(message string) (backend string, h Handover, err error) {
	command, rest := firstWord(message)
	if backend, h.Note = firstWord(rest); backend == "" {
		return "", h, Refuse("%s names no backend\nWrite %[1]s %s.", command, SwitchArguments)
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
// Vetted count.
func (s *Service) Say(w *Window, req Request) (*Turn, error) {
	var warnings []string
	quiet := *s
	quiet.Warn = func(message string) { warnings = append(warnings, message) }
	r, err := quiet.say(w, req)
	if err != nil {
		return nil, err
	}
	w.Task, w.Pick, w.UpdatedAt = r.Task, "", time.Now()
	if err := s.SaveWindow(w); err != nil {
		quiet.warnf("after a restart, task %s will be only in `handoff list`: %v", r.Task, err)
	}
	turns, err := s.Turns(r.Task)
	if err != nil {
		return nil, err
	}
	turn := turns[max(0, slices.IndexFunc(turns, func(t *Turn) bool { return t.ID == r.ID }))]
	turn.typed, turn.warnings = true, warnings
	return turn, nil
}

func (s *Service) say(w *Window, req Request) (r *store.Run, err error) {
	req = Request{Prompt: req.Prompt, Vetted: req.Vetted, Backend: w.Pick, Dir: w.Dir, Attended: true,
		Options: store.Options{Model: req.Model, Effort: req.Effort, Access: w.Access}}
	var t history
	if w.Task != "" {
		if t, err = s.history(w.Task); err != nil {
			return nil, err
		}
		req.Backend = cmp.Or(w.Pick, t.last().Backend)
		if t.worktree() != nil {
			req.Dir = ""
		}
	}
	source := cmp.Or(w.Task, w.Session)
	if IsSwitch(req.Prompt) {
		return s.saySwitch(source, req)
	}
	b, err := s.Backend(req.Backend)
	if err != nil {
		return nil, err
	}
	if _, _, known := b.Harness.SlashCommand(req.Prompt); !known && strings.EqualFold(strings.TrimSpace(req.Prompt), "/compact") {
		return nil, Refuse("%s cannot be told to compact\nFor a fresh session, send @switch %s reanalyze.", b.Harness.Title, b.Name)
	}
	switch {
	case source == "":
		return s.Run(req)
	case t != nil && t.last().Backend == b.Name:
		return s.Resume(source, req)
	}
	req.From = &Handover{Source: source}
	return s.Switch(req)
}

func (s *Service) saySwitch(source string, req Request) (*store.Run, error) {
	backend, h, err := parseSwitch(req.Prompt)
	if err != nil {
		return nil, err
	}
	req.Backend, req.Options = backend, (store.Options{Access: req.Access})
	if source == "" {
		_, rest := firstWord(req.Prompt)
		if _, req.Prompt = firstWord(rest); req.Prompt == "" {
			return nil, Refuse("there is nothing to switch yet\nWrite your request after %s.", backend)
		}
		if h.Mode == checkpoint.Review {
			req.Access = access.ReadOnly
		}
		return s.Run(req)
	}
	if h.Mode == checkpoint.Review {
		req.Access = "" // a review only reads, whatever the window allows
	}
	h.Source, req.From, req.Prompt = source, &h, ""
	return s.Switch(req)
}

// UsableBackends returns the backends that a window offers.
func (s *Service) UsableBackends() ([]Backend, error) {
	backends, err := s.Backends()
	return slices.DeleteFunc(backends, func(b Backend) bool { return b.Usable() != nil }), err
}

// About describes a backend to a person who chooses one.
func (b Backend) About() string {
	return cmp.Or(b.Description, strings.TrimSuffix(b.Harness.Title+", "+b.Model, ", "))
}

// BackendFor returns the backend that runs a harness's own model on the user's own login.
func (s *Service) BackendFor(harnessType, model string) string {
	backend, _ := s.owner(harness.Session{Harness: harnessType, Model: model})
	return cmp.Or(backend, harnessType)
}
