package task

import (
	"strings"
	"unicode/utf8"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/brief"
	"handoff/internal/handover"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
)

// MaxPrompt is the size in bytes of the longest prompt.
const MaxPrompt = 8 * text.MB

// A Request is what the user asked of a run. What it leaves out comes from the
// task's earlier runs, and then from the backend.
type Request struct {
	Prompt string
	// PromptFile is where Prompt was read from. A file that Reserve named gives
	// the run its id.
	PromptFile string
	Backend    string
	// Host names the machine that does the work, or is config.LocalHost. By default a task
	// stays where it is.
	Host string
	Dir  string
	Slug string
	store.Options
	// MaxAccess lowers the run's access to this level, if it is set.
	MaxAccess access.Level
	// From briefs the run on earlier work, and Reference is a chat from elsewhere.
	From      *handover.Options
	Reference brief.Reference
	// Worktree keeps the task's changes apart from the user's files, on a branch. Base
	// does too, and starts that from a commit instead of from the user's files.
	Worktree bool
	Base     string
	// After names the tasks whose work a new task waits for, and starts from.
	After []string
	// NoProjectDefaults keeps the run from getting any command that it did not name.
	NoProjectDefaults bool
	// Attended means that a person is watching, and can answer the agent's questions.
	Attended bool
	// Unasked marks a switch that a usage limit started. The person is notified of it.
	Unasked bool
	// MessageID, if it is set, is stored with the run, so that a repeated message can be recognised.
	MessageID string
	// EditorServers are MCP servers for this run alone.
	EditorServers []store.EditorServer
	// Background keeps the run going if the caller is stopped with all its descendants.
	Background bool
	// Beside makes the run a side task, asked for after the run with this id.
	Beside string
	store.Policy
	// Feedback, if it is set, is why the task's work was rejected.
	Feedback *store.Feedback
	// OnValidated, if it is set, is called once the request is accepted, before its run begins.
	OnValidated func()
}

func checkPrompt(prompt string, b backend.Backend) error {
	const advice = "Put the bulk in a file, and name that in the prompt."
	limit := b.Harness.MaxPrompt
	switch {
	case strings.TrimSpace(prompt) == "":
		return refusal.Errorf("the prompt is empty\nGive a file, - for standard input, or --text WORDS.")
	case len(prompt) > MaxPrompt:
		return refusal.Errorf("the prompt is over the limit of %d MB\n%s", MaxPrompt/text.MB, advice)
	case !utf8.ValidString(prompt):
		return refusal.Errorf("the prompt is not UTF-8 text\nConvert it, or name the file in a prompt instead.")
	case limit > 0 && utf8.RuneCountInString(prompt) > limit:
		return refusal.Errorf("the prompt is over %s's limit of %d characters\n%s", b.Harness.Title, limit, advice)
	}
	return nil
}
