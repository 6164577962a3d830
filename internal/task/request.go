package task

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"handoff/internal/access"
	"handoff/internal/brief"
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
	Dir        string
	Slug       string
	store.Options
	// Ceiling lowers the run's access to this level, if it is set.
	Ceiling access.Level
	// From briefs the run on earlier work, and Reference is a chat from elsewhere.
	From      *Handover
	Reference brief.Reference
	// Worktree keeps the task's changes apart from the user's files.
	Worktree bool
	// Vetted, if it is set, is called once the request is found sound, before its run begins.
	Vetted func()
	// Attended marks a request from a window or a page, where a person can answer questions.
	Attended bool
	Policy

	beside string // the run that a side task was asked for after
}

func checkPrompt(prompt string, b Backend) error {
	const advice = "Put the bulk in a file, and name that in the prompt."
	switch limit := b.Harness.MaxPrompt; {
	case strings.TrimSpace(prompt) == "":
		return Refuse("the prompt is empty\nGive a file, - for standard input, or --text WORDS.")
	case len(prompt) > MaxPrompt:
		return Refuse("the prompt is over the limit of %d MB\n%s", MaxPrompt/text.MB, advice)
	case !utf8.ValidString(prompt):
		return Refuse("the prompt is not UTF-8 text\nConvert it, or name the file in a prompt instead.")
	case limit > 0 && utf8.RuneCountInString(prompt) > limit:
		return Refuse("the prompt is over %s's limit of %d characters\n%s", b.Harness.Title, limit, advice)
	}
	return nil
}

// folder returns dir, or the working directory for "", as an absolute path.
func folder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", Refuse("no such folder: %s\nChoose one with --cwd.", dir)
	}
	return dir, nil
}

// choose gives r, a run on b, the options that req asks for, else those that r kept
// of its task, else the backend's.
func choose(r *store.Run, b Backend, req Request) {
	switch {
	case req.Model != "":
		r.Model, r.Pro = req.Model, false
	case req.Pro:
		r.Model, r.Pro = cmp.Or(b.ProModel, b.Model), true
	}
	r.Model, r.Effort = cmp.Or(r.Model, b.Model), cmp.Or(strings.ToLower(req.Effort), r.Effort)
	r.Access = cmp.Or(req.Access, r.Access, b.Access, access.Workspace)
}

// settle completes the folder and options of r, a run on b, and refuses those that
// cannot be had.
func (s *Service) settle(r *store.Run, b Backend, req Request) (err error) {
	choose(r, b, req)
	limit := callerFromEnv().access
	if req.Ceiling != "" && limit.Exceeds(req.Ceiling) {
		limit = req.Ceiling
	}
	if r.Access.Exceeds(limit) {
		if req.Access != "" {
			return Refuse("access %s is more than the %s of the run that asks for it\nAsk for less, or leave it to the person.", r.Access, limit)
		}
		s.warnf("access is %s instead of %s: a run has no more than its caller", limit, r.Access)
		r.Access = limit
	}
	if _, ok := b.Harness.Access[r.Access]; !ok {
		return Refuse("%s cannot enforce access %s\nChoose another level with --access; `handoff backends` shows what each confines.", b.Harness.Title, r.Access)
	}
	if r.Effort != "" && !b.Harness.Effort {
		return Refuse("%s has no reasoning level to set\nLeave --effort out.", b.Harness.Title)
	}
	if known := b.Harness.Efforts; req.Effort != "" && known != nil && !slices.Contains(known, r.Effort) {
		return Refuse("%s has no reasoning level %q\nUse one of %s.", b.Harness.Title, req.Effort, strings.Join(known, ", "))
	}
	if err := b.CheckToken(); err != nil {
		return Refusal{err}
	}
	if err := s.settleAccount(r, b, req.Account); err != nil {
		return err
	}
	r.Cwd, err = folder(cmp.Or(req.Dir, r.Cwd))
	return err
}
