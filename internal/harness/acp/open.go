package acp

import (
	"errors"
	"os/exec"

	"handoff/internal/access"
	"handoff/internal/harness"
)

// An opener is a harness.Opener. It adds the arguments for an agent's interactive UI to p.
// p.Prompt is already short enough to be one argument.
type opener func(p *turnConfig)

// Open implements harness.Opener.
func (open opener) Open(turn harness.Turn) (*exec.Cmd, error) {
	p := &turnConfig{Turn: turn}
	open(p)
	return p.Cmd(p.argv()...), p.err
}

// appendPrompt passes the prompt as the last argument. The leading space prevents the
// agent from reading it as an option, a subcommand or a file name.
func (p *turnConfig) appendPrompt() {
	if p.Prompt != "" {
		p.argsAfter = append(p.argsAfter, " "+p.Prompt)
	}
}

// rejectPromptOnResume sets an error if the turn has both a session and a prompt. It is
// for a UI that would ignore the prompt.
func (p *turnConfig) rejectPromptOnResume() {
	if p.Session != "" && p.Prompt != "" {
		p.setErr(errors.New("this harness's interface drops a prompt when it resumes a session\nSend the prompt as a run, and then use `handoff open` without one."))
	}
}

// resumeOnlyOpener returns the opener for an agent when only its arguments for resuming
// are known.
func resumeOnlyOpener(args ...string) opener {
	return func(p *turnConfig) {
		if p.Prompt != "" {
			p.setErr(errors.New("this harness's interface cannot be opened with a prompt\nLeave the prompt out, and type it there."))
		}
		if p.Session != "" {
			p.addArgs(args...)
			p.addArgs(p.Session)
		}
	}
}

// byAccess returns the argument that corresponds to level.
func byAccess(level access.Level, readOnly, ask, workspace, full string) string {
	return map[access.Level]string{access.ReadOnly: readOnly, access.Ask: ask, access.Workspace: workspace, access.Full: full}[level]
}
