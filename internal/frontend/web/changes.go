package web

import (
	"errors"
	"strings"

	"handoff/internal/plumbing/text"
	"handoff/internal/task"
	"handoff/internal/workspace"
)

// maxPatch bounds the patch that showDiff returns.
const maxPatch = text.MB

func showChanges(c apiRequest) (any, error) {
	work, err := task.FindWork(c.request.Context(), c.Service, c.path("run"))
	for i := range work.Files {
		f := &work.Files[i]
		f.Path, f.OldPath, f.Hunks = text.EscapeControls(f.Path), text.EscapeControls(f.OldPath), text.EscapeControls(f.Hunks)
	}
	for i, commit := range work.Commits {
		work.Commits[i].Subject = text.EscapeControls(commit.Subject)
	}
	return work, err
}

type landForm struct {
	Onto            string
	Squash, Resolve bool
}

// land answers once the check has run, and with Resolve once the agent has had its turn.
func land(c apiRequest, f landForm) (any, error) {
	o := task.LandOptions{Resolve: f.Resolve, Background: true}
	o.Onto, o.Squash, o.Progress = strings.TrimSpace(f.Onto), f.Squash, func(string) {}
	return task.Land(c.serving, c.Service, c.path("run"), o)
}

func apply(c apiRequest) (any, error) {
	return jsonList(task.Apply(c.serving, c.Service, c.path("run"), false))
}

func discard(c apiRequest) (any, error) {
	recovery, err := task.Discard(c.serving, c.Service, c.path("run"))
	return map[string]string{"recovery": recovery}, err
}

// showDiff returns the changes as one patch, for scripts.
func showDiff(c apiRequest) (any, error) {
	diff, err := task.FindDiff(c.request.Context(), c.Service, c.path("run"), true)
	if err != nil {
		return nil, err
	}
	var patch boundedPatch
	if err := diff.Diff(&patch); err != nil && !patch.cut {
		return nil, err
	}
	changes, err := diff.Changes()
	return map[string]any{"changes": append([]workspace.Change{}, changes...), "patch": text.EscapeControls(string(patch.text)), "cut": patch.cut}, err
}

// A boundedPatch keeps the start of what it is written, and then stops its writer.
type boundedPatch struct {
	text []byte
	cut  bool
}

func (p *boundedPatch) Write(data []byte) (int, error) {
	n := min(len(data), maxPatch-len(p.text))
	p.text = append(p.text, data[:n]...)
	if n < len(data) {
		p.cut = true
		return n, errors.New("the patch is too long")
	}
	return n, nil
}
