package acp

import (
	"errors"
	"os/exec"

	"handoff/internal/access"
	"handoff/internal/harness"
)

// An opener is a harness.Opener. It adds the arguments of an agent's own
// interface to a plan whose Prompt already fits in one.
type opener func(p *plan)

// Open implements harness.Opener.
func (open opener) Open(turn harness.Turn) (*exec.Cmd, error) {
	p := &plan{Turn: turn}
	p.Prompt, p.err = turn.PromptArgument()
	open(p)
	return p.Cmd(p.argv()...), p.err
}

// promptLast passes the prompt as the last argument. The space keeps it from
// being read as an option, a subcommand or a file's name.
func (p *plan) promptLast() {
	if p.Prompt != "" {
		p.after = append(p.after, " "+p.Prompt)
	}
}

// sessionOrPrompt refuses both at once, for an interface that would drop the prompt.
func (p *plan) sessionOrPrompt() {
	if p.Session != "" && p.Prompt != "" {
		p.fail(errors.New("this harness's interface drops a prompt when it resumes a session\nSend the prompt as a run, and then use `handoff open` without one."))
	}
}

// resumes is the opener of an agent of which only its way to resume is known.
func resumes(args ...string) opener {
	return func(p *plan) {
		if p.Prompt != "" {
			p.fail(errors.New("this harness's interface cannot be opened with a prompt\nLeave the prompt out, and type it there."))
		}
		if p.Session != "" {
			p.args(args...)
			p.args(p.Session)
		}
	}
}

// byAccess returns an agent's word for a level.
func byAccess(level access.Level, readOnly, ask, workspace, full string) string {
	return map[access.Level]string{access.ReadOnly: readOnly, access.Ask: ask, access.Workspace: workspace, access.Full: full}[level]
}
