package codexui

import (
	"errors"
	"slices"
	"strings"

	"handoff/internal/backend"
	"handoff/internal/chat"
	"handoff/internal/plumbing/jsonl"
)

// This file has all the handling of native threads' messages.

// commonParams holds the parameters that any request may have.
type commonParams struct {
	Thread    string `json:"threadId"`
	Ephemeral bool   `json:"ephemeral"`
	Input     input  `json:"input"`
	change    `json:",inline"`
}

// nativeState is what handoff must know about a loaded thread to adopt it later.
type nativeState struct {
	settings settings // as the upstream has them
	backend  string   // the backend that the client shows as its model, if any
}

// handleNative handles a request that names no adopted thread. It forwards the request,
// unless the request starts a turn on a backend. Then it adopts the thread.
func (r *relay) handleNative(m message, common commonParams, line []byte) error {
	selected, isSelected := backendIn(common.model())
	if isSelected && common.Ephemeral {
		// The terminal interface uses a temporary thread to generate a title. That request must
		// not go to a model that nobody chose.
		return errors.New("a temporary thread needs one of Codex's own models")
	}
	if isSelected {
		if _, err := backend.Find(r.service(), selected); err != nil {
			return err
		}
	}
	state := r.trackSettings(m.Method, common)
	namesBackend := chat.NamesBackend(r.service(), common.Input.text())
	if (m.Method == "turn/start" || m.Method == "review/start") && (namesBackend || isSelected || state.backend != "") {
		return r.adopt(common.Thread, state, m)
	}
	if m.Method == "turn/steer" && namesBackend {
		return errNoSteering
	}
	if isSelected {
		m.Params, line = withoutModel(m.Params, state.settings), nil
	}
	var edit resultEditor
	switch m.Method {
	case "initialize":
		r.initialize(m.Params)
	case "account/read": // by now the client shows warnings
		if cause := r.upstreamError.Swap(nil); cause != nil {
			r.warn("", (*cause).Error())
		}
	case "thread/start", "thread/resume", "thread/fork":
		edit = func(result jsonl.Raw) jsonl.Raw { return r.trackOpened(result, selected) }
	case "model/list":
		edit = r.addModels
	case "thread/list":
		edit = r.addThreads(jsonl.As[listParams](m.Params))
	case "thread/loaded/list":
		edit = r.addLoaded
	case "config/batchWrite", "config/value/write":
		if kept, ok := withoutDefaultModel(m); ok {
			m, line = kept, nil
		}
	}
	r.forwardRequest(m, line, edit)
	return nil
}

func (r *relay) initialize(params jsonl.Raw) {
	p := jsonl.As[struct {
		Client struct {
			Name string `json:"name"`
		} `json:"clientInfo"`
		Capabilities struct {
			OptedOut []string `json:"optOutNotificationMethods"`
		} `json:"capabilities"`
	}](params)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isTerminal, r.optedOut = p.Client.Name == "codex-tui", p.Capabilities.OptedOut
}

// trackSettings records the settings that a request changes, and returns the thread's
// state.
func (r *relay) trackSettings(method string, common commonParams) nativeState {
	r.mu.Lock()
	defer r.mu.Unlock()
	state := r.native[common.Thread]
	if state == nil {
		return nativeState{}
	}
	if method == "thread/settings/update" || method == "turn/start" {
		native := state.settings
		state.settings.apply(common.change)
		if model := common.model(); model != "" {
			state.backend, _ = backendIn(model)
		}
		if state.backend != "" {
			state.settings.Model, state.settings.Effort = native.Model, native.Effort
		}
	}
	return *state
}

// trackOpened records a thread that the upstream has loaded. If a backend was selected, it
// puts that backend in the result as the model.
func (r *relay) trackOpened(result jsonl.Raw, selected string) jsonl.Raw {
	opened := jsonl.As[openResult](result)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.native[opened.Thread.ID] = &nativeState{opened.settings(), selected}
	if selected == "" {
		return result
	}
	return withField(withField(result, "model", Model(selected)), "reasoningEffort", nil)
}

// filterUpstream returns the line that the client gets for a notification or request from
// the upstream. It returns nil if the client must not get it.
func (r *relay) filterUpstream(m message, line []byte) []byte {
	if !strings.HasPrefix(m.Method, "thread/") {
		return line
	}
	common := jsonl.As[struct {
		Thread   string   `json:"threadId"`
		Settings settings `json:"threadSettings"`
	}](m.Params)
	r.mu.Lock()
	defer r.mu.Unlock()
	state := r.native[common.Thread]
	switch {
	case r.adopted[common.Thread] && m.ID == nil:
		return nil
	case m.Method == "thread/closed":
		delete(r.native, common.Thread)
	case m.Method == "thread/settings/updated" && state != nil:
		state.settings = common.Settings
		if state.backend != "" {
			return withField(line, "params", withField(m.Params, "threadSettings", common.Settings.withModel(Model(state.backend))))
		}
	}
	return line
}

// withoutModel removes the model from a request's parameters, so that the upstream's
// thread keeps its current model.
func withoutModel(params jsonl.Raw, native settings) jsonl.Raw {
	return editObject(params, func(fields map[string]jsonl.Raw) {
		delete(fields, "model")
		delete(fields, "effort")
		if mode := jsonl.As[*collaboration](fields["collaborationMode"]); mode != nil {
			mode.Settings.Model, mode.Settings.Effort = native.Model, native.Effort
			fields["collaborationMode"] = encode(mode)
		}
	})
}

// withoutDefaultModel removes a backend from a write to Codex's config, and reports
// whether there was one. A backend as the default model would break Codex when it runs
// without handoff.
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
