package harness

import (
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// Hooks translates between a harness's hooks and `handoff hook`. It contains no rules. The
// rules use only the decoded report, so they are the same for every harness.
type Hooks interface {
	// Decode reads a hook's standard input. For an unknown event, it leaves Event empty.
	Decode(input []byte) (HookReport, error)
	// Encode returns the hook's standard output for an answer to report.
	Encode(report HookReport, answer HookAnswer) ([]byte, error)
}

// A HookReport is one event that a harness's hook reports about a session.
type HookReport struct {
	Event   HookEvent `json:"event"`
	Session string    `json:"session_id"`
	Dir     string    `json:"cwd"`
	Origin  Origin    `json:"origin"`

	// Trigger is the cause of a compaction, if the harness gave it.
	Trigger event.Trigger `json:"trigger"`
	// CompactionID is the id of a compaction, used to detect a repeated report. Without an
	// id, a Compacted event is accepted only after a Compacting event.
	CompactionID string `json:"compaction_id"`
	// Reply is the agent's last message of a turn; nil if the harness gave none.
	Reply *string `json:"reply"`
	// Continued is true if a hook has already made this turn continue.
	Continued bool `json:"continued"`

	// Prompt is the text of a Prompted or Typed event, if the answer can block it.
	Prompt string `json:"prompt"`
	// Automatic is true if the harness sent the prompt by itself, to go on with its work.
	Automatic bool `json:"-"`
	// PlanMode says whether the session may only plan; nil if the harness did not say.
	PlanMode *bool `json:"-"`
	// Model and Transcript are the session's, where the harness gives them.
	Model, Transcript string `json:"-"`
	// HidesLimits is true if the harness never reports UsageLimited. Only its transcript
	// shows a limit.
	HidesLimits bool `json:"-"`

	// AcceptsContext is true if an answer's Context is included in the next request to the model.
	AcceptsContext bool `json:"-"`
	// NativeEvent is the harness's own name for the event.
	NativeEvent string `json:"-"`
}

// A HookEvent says what happened.
type HookEvent string

// The events.
const (
	Started      HookEvent = "start"      // a session was begun, resumed or cleared
	Prompted     HookEvent = "prompt"     // a request to the model is about to be made
	Typed        HookEvent = "typed"      // the person sent a prompt, which will be Prompted unless it is blocked
	Compacting   HookEvent = "compacting" // a compaction began, and may yet fail
	Compacted    HookEvent = "compacted"  // a compaction succeeded
	Replied      HookEvent = "reply"      // a turn is about to end
	UsageLimited HookEvent = "limit"      // a turn ended at the login's usage limit
)

// An Origin says what kind of session a report comes from.
type Origin string

// The origins. Once a session has been reported as a fork, handoff remembers that.
const (
	MainSession     Origin = "main"
	SubagentSession Origin = "subagent"
	ForkedSession   Origin = "fork"
)

// A HookAnswer is handoff's response to a hook. It is usually empty.
type HookAnswer struct {
	Context string `json:"context,omitempty"` // for the model's next request
	Steer   string `json:"steer,omitempty"`   // for the model, which must then continue its turn
	Notice  string `json:"notice,omitempty"`  // for the user; one line of plain text
	Block   string `json:"block,omitempty"`   // for the user, as the reason that the model does not get the prompt
}

// PluginHooks implements Hooks for a harness for which handoff ships a plugin. The plugin
// runs `handoff hook HARNESS`, writes one report to it as JSON, and closes its input.
// Every report has session_id, cwd and origin (main, subagent or fork):
//
//	{"event":"start", "session_id":"s1", "cwd":"/src/app", "origin":"main"}
//	{"event":"compacted", …, "trigger":"auto", "compaction_id":"c1"}
//	{"event":"prompt", …}
//	{"event":"reply", …, "reply":"the agent's last message"}
//	{"event":"failed", …, "error":"the provider's message"}
//	{"event":"typed", …, "prompt":"what the person typed"}
//
// The plugin sends
//
//   - start once when a session begins or resumes, at a point where it can add context;
//   - compacted for a compaction that succeeded, with a trigger of auto or manual,
//     or none if that is unknown, and an id that is the same in a repeated report;
//   - prompt before a request to the model, wherever it can add context. It must
//     first wait for an earlier compacted call to finish;
//   - reply when a turn ends, if it can read the reply;
//   - failed when a turn ends in an error, and typed for each prompt from then until the
//     next turn, if it can keep a prompt from the model.
//
// The output is empty or one HookAnswer. The answer to start or prompt is
// {"context":TEXT}, which the plugin adds to the next request. The answer to reply is
// {"steer":TEXT}, which the plugin sends to the model to continue the turn. The answer to
// failed is {"notice":TEXT}, which it shows. The answer to typed is {"block":TEXT}, which
// it shows instead of sending the prompt. The plugin treats any failure as an empty
// answer, even a missing handoff program.
type PluginHooks struct{}

// Decode implements Hooks.
func (PluginHooks) Decode(input []byte) (report HookReport, err error) {
	err = jsonl.Decode(input, &report)
	report.AcceptsContext = report.Event == Started || report.Event == Prompted
	if report.Event == "failed" {
		problem := ProviderError{Message: jsonl.As[map[string]string](input)["error"]}
		report.Event = ""
		if problem.IsLimit() && problem.Lasting(time.Now()) { // after any other, the harness may try again
			report.Event = UsageLimited
		}
	}
	return report, err
}

// Encode implements Hooks.
func (PluginHooks) Encode(_ HookReport, answer HookAnswer) ([]byte, error) {
	return jsonl.Encode(answer)
}
