package codexui

import (
	"errors"
	"slices"
	"strings"

	"handoff/internal/backend"
	"handoff/internal/chat"
	"handoff/internal/plumbing/jsonl"
)

// This file is all that happens to the messages of plain threads.

// A subject is what any request may name.
type subject struct {
	Thread    string `json:"threadId"`
	Ephemeral bool   `json:"ephemeral"`
	Input     input  `json:"input"`
	change    `json:",inline"`
}

// plainState is what adopting a loaded thread needs.
type plainState struct {
	settings settings // as the upstream has them
	pick     string   // the backend that the client shows as its model, if any
}

// pass relays a request that names no adopted thread, unless it adopts one.
func (r *relay) pass(m message, about subject, line []byte) error {
	pick, picked := backendIn(about.model())
	if picked && about.Ephemeral {
		// The terminal interface asks for a title so. It must not go to a model that nobody chose.
		return errors.New("a temporary thread needs one of Codex's own models")
	} else if picked {
		if _, err := backend.Find(r.service(), pick); err != nil {
			return err
		}
	}
	state := r.notePick(m.Method, about)
	namesBackend := chat.NamesBackend(r.service(), about.Input.text())
	if (m.Method == "turn/start" || m.Method == "review/start") && (namesBackend || picked || state.pick != "") {
		return r.adopt(about.Thread, state, m)
	}
	if m.Method == "turn/steer" && namesBackend {
		return errNoSteering
	}
	if picked {
		m.Params, line = withoutModel(m.Params, state.settings), nil
	}
	var amend amendment
	switch m.Method {
	case "initialize":
		r.initialize(m.Params)
	case "account/read": // by now it listens
		if loss := r.loss.Swap(nil); loss != nil {
			r.warn("", (*loss).Error())
		}
	case "thread/start", "thread/resume", "thread/fork":
		amend = func(result jsonl.Raw) jsonl.Raw { return r.opened(result, pick) }
	case "model/list":
		amend = r.addModels
	case "thread/list":
		amend = r.addThreads(jsonl.As[listing](m.Params))
	case "thread/loaded/list":
		amend = r.addLoaded
	case "config/batchWrite", "config/value/write":
		if kept, ok := withoutDefaultModel(m); ok {
			m, line = kept, nil
		}
	}
	r.relay(m, line, amend)
	return nil
}

func (r *relay) initialize(params jsonl.Raw) {
	hello := jsonl.As[struct {
		Client struct {
			Name string `json:"name"`
		} `json:"clientInfo"`
		Capabilities struct {
			Muted []string `json:"optOutNotificationMethods"`
		} `json:"capabilities"`
	}](params)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.terminal, r.muted = hello.Client.Name == "codex-tui", hello.Capabilities.Muted
}

// notePick remembers what a request chooses for its thread, and returns the thread's state.
func (r *relay) notePick(method string, about subject) plainState {
	r.mu.Lock()
	defer r.mu.Unlock()
	state := r.plain[about.Thread]
	if state == nil {
		return plainState{}
	}
	if method == "thread/settings/update" || method == "turn/start" {
		native := state.settings
		state.settings.apply(about.change)
		if model := about.model(); model != "" {
			state.pick, _ = backendIn(model)
		}
		if state.pick != "" {
			state.settings.Model, state.settings.Effort = native.Model, native.Effort
		}
	}
	return *state
}

// opened notes a thread that the upstream has loaded, and gives it the model that was asked for.
func (r *relay) opened(result jsonl.Raw, pick string) jsonl.Raw {
	opening := jsonl.As[opening](result)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.plain[opening.Thread.ID] = (&plainState{opening.settings(), pick})
	if pick == "" {
		return result
	}
	return with(with(result, "model", Model(pick)), "reasoningEffort", nil)
}

// overhear returns a notification or request of the upstream's as the client is to
// hear it, or nil.
func (r *relay) overhear(m message, line []byte) []byte {
	if !strings.HasPrefix(m.Method, "thread/") {
		return line
	}
	about := jsonl.As[struct {
		Thread   string   `json:"threadId"`
		Settings settings `json:"threadSettings"`
	}](m.Params)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch state := r.plain[about.Thread]; {
	case r.adopted[about.Thread] && m.ID == nil:
		return nil
	case m.Method == "thread/closed":
		delete(r.plain, about.Thread)
	case m.Method == "thread/settings/updated" && state != nil:
		state.settings = about.Settings
		if state.pick != "" {
			return with(line, "params", with(m.Params, "threadSettings", about.Settings.on(Model(state.pick))))
		}
	}
	return line
}

// withoutModel returns parameters that leave a thread on the model that it has.
func withoutModel(params jsonl.Raw, native settings) jsonl.Raw {
	return amended(params, func(fields map[string]jsonl.Raw) {
		delete(fields, "model")
		delete(fields, "effort")
		if mode := jsonl.As[*collaboration](fields["collaborationMode"]); mode != nil {
			mode.Settings.Model, mode.Settings.Effort = native.Model, native.Effort
			fields["collaborationMode"] = encode(mode)
		}
	})
}

// withoutDefaultModel takes a backend out of a write to Codex's config, where it would
// break Codex on its own. It reports whether there was one.
func withoutDefaultModel(m message) (message, bool) {
	type edit struct {
		Key   string `json:"keyPath"`
		Value string `json:"value"`
	}
	fields := jsonl.As[map[string]jsonl.Raw](m.Params)
	edits := jsonl.As[[]jsonl.Raw](fields["edits"])
	if m.Method == "config/value/write" {
		edits = []jsonl.Raw{m.Params}
	}
	sets := func(raw jsonl.Raw, keys ...string) bool {
		path := jsonl.As[edit](raw).Key
		return slices.Contains(keys, path[strings.LastIndex(path, ".")+1:])
	}
	if !slices.ContainsFunc(edits, func(raw jsonl.Raw) bool {
		return sets(raw, "model") && isBackend(jsonl.As[edit](raw).Value)
	}) {
		return m, false
	}
	edits = slices.DeleteFunc(edits, func(raw jsonl.Raw) bool { return sets(raw, "model", "model_reasoning_effort") })
	fields["edits"] = encode(edits)
	for _, name := range []string{"keyPath", "value", "mergeStrategy"} {
		delete(fields, name)
	}
	m.Method, m.Params = "config/batchWrite", encode(fields)
	return m, true
}
