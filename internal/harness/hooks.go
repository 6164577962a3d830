package harness

import (
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// Hooks translates between a harness's hooks and `handoff hook`. It holds no
// rules: those work on the Fact alone, and so are the same in every harness.
type Hooks interface {
	// Decode reads a hook's standard input. What it does not know is a Fact
	// without an Event.
	Decode(input []byte) (Fact, error)
	// Encode returns the standard output that answers fact.
	Encode(fact Fact, answer HookAnswer) ([]byte, error)
}

// A Fact is one thing that a harness reports about a session.
type Fact struct {
	Event   HookEvent `json:"event"`
	Session string    `json:"session_id"`
	Dir     string    `json:"cwd"`
	Origin  Origin    `json:"origin"`

	// Trigger is that of a compaction, if the harness gave it.
	Trigger event.Trigger `json:"trigger"`
	// Compaction names a compaction, so that a replay of it is known. Without a
	// name, a Compacted is believed only after a Compacting.
	Compaction string `json:"compaction_id"`
	// Reply is the agent's last message of a turn; nil if the harness gave none.
	Reply *string `json:"reply"`
	// Continued says that a hook has already made this turn go on.
	Continued bool `json:"continued"`

	// Heard says that an answer's Context reaches the model's very next request.
	Heard bool `json:"-"`
	// Native is the harness's own name for the event.
	Native string `json:"-"`
}

// A HookEvent says what happened.
type HookEvent string

// The events.
const (
	Started    HookEvent = "start"      // a session was begun, resumed or cleared
	Prompted   HookEvent = "prompt"     // a request to the model is about to be made
	Compacting HookEvent = "compacting" // a compaction began, and may yet fail
	Compacted  HookEvent = "compacted"  // a compaction succeeded
	Replied    HookEvent = "reply"      // a turn is about to end
	Limited    HookEvent = "limit"      // a turn ended at the login's usage limit
)

// An Origin says whose session it is.
type Origin string

// The origins. A fork that was reported once is remembered as one.
const (
	MainSession     Origin = "main"
	SubagentSession Origin = "subagent"
	ForkedSession   Origin = "fork"
)

// A HookAnswer is what handoff has to say to a Fact. It is usually nothing.
type HookAnswer struct {
	Context string `json:"context,omitempty"` // for the model's next request
	Steer   string `json:"steer,omitempty"`   // for the model, which is to go on with its turn
	Notice  string `json:"notice,omitempty"`  // for the person; one plain line
}

// PluginHooks is the Hooks of a harness for which handoff ships a plugin. The
// plugin runs `handoff hook HARNESS`, writes one Fact to it as JSON, and closes
// its input. Every fact has session_id, cwd and origin (main, subagent or fork):
//
//	{"event":"start", "session_id":"s1", "cwd":"/src/app", "origin":"main"}
//	{"event":"compacted", …, "trigger":"auto", "compaction_id":"c1"}
//	{"event":"prompt", …}
//	{"event":"reply", …, "reply":"the agent's last message"}
//
// It sends
//
//   - start once for a session that it sees begin or resume, when it can inject;
//   - compacted for a compaction that succeeded, with a trigger of auto or manual,
//     or none if it cannot tell, and an id that a replay would repeat;
//   - prompt before a request to the model, wherever it can inject. It must wait
//     for the end of an earlier compacted call first;
//   - reply when a turn ends, if it can read the reply.
//
// The output is empty or one HookAnswer. The plugin puts {"context":TEXT}, the
// answer to start or prompt, into the next request. It gives {"steer":TEXT}, the
// answer to reply, to the model as a further step of the turn. It takes any
// failure, a missing handoff included, for an empty answer.
type PluginHooks struct{}

// Decode implements Hooks.
func (PluginHooks) Decode(input []byte) (fact Fact, err error) {
	err = jsonl.Decode(input, &fact)
	fact.Heard = fact.Event == Started || fact.Event == Prompted
	return fact, err
}

// Encode implements Hooks.
func (PluginHooks) Encode(_ Fact, answer HookAnswer) ([]byte, error) { return jsonl.Encode(answer) }
