package chat

import (
	"cmp"
	"strings"
	"unicode"

	"handoff/internal/backend"
	"handoff/internal/checkpoint"
	"handoff/internal/handover"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
)

// SwitchArguments is what follows @switch or /switch in a message.
const SwitchArguments = "BACKEND [mode] [note]"

// An Action is what sending a message does.
type Action string

// The actions.
const (
	NewTask  Action = "new_task"
	FollowUp Action = "follow_up"
	Switch   Action = "switch"
	SideTask Action = "side_task" // a separate task that is briefed on this conversation
)

// A Route says what a message does, and which backend gets it.
type Route struct {
	Action  Action `json:"action"`
	Backend string `json:"backend"`
	// Explicit is true if the message itself names the backend.
	Explicit bool `json:"explicit"`

	prompt string          // the message without its command
	mode   checkpoint.Mode // from @switch
	note   string          // from @switch
}

// routeState is what routing needs to know about the conversation.
type routeState struct {
	current    string // the backend of the task's last run; empty if there is no task
	selected   string // the backend that the person selected, if any
	hasHistory bool   // there is a task, or a session that was started outside handoff
	onHost     bool   // the work is on another machine, which has backends of its own
}

// A backendFinder returns the backend with a name, or the default backend for "".
type backendFinder func(name string) (backend.Backend, error)

func finder(s *service.Service) backendFinder {
	return func(name string) (backend.Backend, error) { return backend.Find(s, name) }
}

// findSelected finds a backend that the person has selected, or named in a switch. A host
// checks the name itself. A mention is always looked up here, since any word may follow an @.
func (state routeState) findSelected(name string, find backendFinder) (backend.Backend, error) {
	if state.onHost {
		return backend.OnHost(name), nil
	}
	return find(name)
}

// route decides what a message does. It has no side effects.
func route(message string, state routeState, find backendFinder) (Route, error) {
	if IsSwitch(message) {
		return routeSwitch(message, state, find)
	}
	b, prompt, mentioned := parseMention(message, find)
	if mentioned && prompt == "" {
		return Route{}, refusal.Errorf("@%s has nothing to do\nWrite the request after its name.", b.Name)
	}
	if !mentioned {
		selected, err := state.findSelected(cmp.Or(state.selected, state.current), find)
		if err != nil {
			return Route{}, err
		}
		b, prompt = selected, message
	}
	if _, _, known := b.Harness.SlashCommand(prompt); !known && !state.onHost && strings.EqualFold(strings.TrimSpace(prompt), "/compact") {
		return Route{}, refusal.Errorf("%s cannot be told to compact\nFor a fresh session, send @switch %s reanalyze.", b.Harness.Title, b.Name)
	}
	r := Route{Backend: b.Name, Explicit: mentioned, prompt: prompt}
	switch {
	case !state.hasHistory:
		r.Action = NewTask
	case mentioned:
		r.Action = SideTask
	case b.Name == state.current:
		r.Action = FollowUp
	default:
		r.Action = Switch
	}
	return r, nil
}

// routeSwitch routes "@switch BACKEND [mode] [note]". If there is nothing to switch
// yet, the words after BACKEND start a new task on that backend.
func routeSwitch(message string, state routeState, find backendFinder) (Route, error) {
	name, options, err := parseSwitch(message)
	if err != nil {
		return Route{}, err
	}
	b, err := state.findSelected(name, find)
	if err != nil {
		return Route{}, err
	}
	if state.hasHistory {
		return Route{Action: Switch, Backend: b.Name, Explicit: true, mode: options.Mode, note: options.Note}, nil
	}
	_, arguments := firstWord(message)
	_, prompt := firstWord(arguments)
	if prompt == "" {
		return Route{}, refusal.Errorf("there is nothing to switch yet\nWrite your request after %s.", name)
	}
	return Route{Action: NewTask, Backend: b.Name, Explicit: true, prompt: prompt, mode: options.Mode}, nil
}

// parseSwitch returns the backend, mode and note of a message for which IsSwitch is true.
func parseSwitch(message string) (name string, options handover.Options, err error) {
	command, arguments := firstWord(message)
	name, options.Note = firstWord(arguments)
	name = trimSeparator(name)
	if name == "" {
		return "", options, refusal.Errorf("%s names no backend\nWrite %[1]s %s.", command, SwitchArguments)
	}
	word, rest := firstWord(options.Note)
	if mode, err := checkpoint.ParseMode(trimSeparator(word)); err == nil {
		options.Mode, options.Note = mode, rest
	}
	return name, options, nil
}

// NamesBackend reports whether a message starts with @switch, /switch or @backend.
// Only handoff understands such a message, so it must not go directly to a harness.
func NamesBackend(s *service.Service, message string) bool {
	_, _, mentioned := parseMention(message, finder(s))
	return mentioned || IsSwitch(message)
}

// IsSwitch reports whether a message starts with @switch or /switch.
func IsSwitch(message string) bool {
	word, _ := firstWord(message)
	return strings.EqualFold(word, "@switch") || strings.EqualFold(word, "/switch")
}

// parseMention splits "@backend request". If the word after the @ is not a backend,
// the message is ordinary text and ok is false.
func parseMention(message string, find backendFinder) (b backend.Backend, request string, ok bool) {
	word, request := firstWord(message)
	name, ok := strings.CutPrefix(trimSeparator(word), "@")
	if !ok || name == "" {
		return b, "", false
	}
	b, err := find(name)
	return b, request, err == nil
}

func firstWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	if end := strings.IndexFunc(s, unicode.IsSpace); end >= 0 {
		return s[:end], strings.TrimSpace(s[end:])
	}
	return s, ""
}

// trimSeparator removes the punctuation from "codex," or "review:".
func trimSeparator(word string) string { return strings.TrimRight(word, ",:") }
