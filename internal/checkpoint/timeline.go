package checkpoint

import (
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/parallel"
	"handoff/internal/redact"
)

// A record is a step that may not have been redacted yet.
type record struct {
	Step
	checkKey  string // the same for the runs of one check that have a result
	aboutGit  bool   // Status reads its output
	finalized bool   // it is redacted, and within its limits
}

// A timeline collects steps within the size limits.
type timeline struct {
	redactor  *redact.Redactor
	records   []*record
	failures  failures[*record]
	stopError *record // the latest error, if the agent has done nothing since
	lastID    int
	dropped   Dropped
	// addedBytes is what was added since the last trim.
	addedBytes int
}

// addAction adds a command, an edit, a tool call or an error.
func (t *timeline) addAction(segment int, e event.Event) {
	r := &record{Step: Step{
		Segment: segment, Kind: e.Kind, Subagent: e.Subagent, Text: e.Text, Tool: e.Tool, Path: e.Path, Outcome: e.Outcome, ExitCode: e.ExitCode,
		Passed: e.Outcome == event.OK, Failed: e.Outcome == event.Failed, Output: e.Output,
	}}
	var a attempt
	switch e.Kind {
	case event.Command:
		a = newAttempt(e)
		r.Class, r.Passed, r.Failed, r.Piped, r.Running = a.kind, a.passed, a.failed, a.statusHidden, a.running
		r.ReadOnly = a.onlyReads
		if a.printsEnv {
			r.Output = ""
		}
	case event.Error:
		r.Outcome, r.Failed, r.Text, r.Output = event.Failed, true, "", e.Text
	default:
		if e.Kind == event.Edit && r.Passed {
			r.Output = e.Diff
		}
		if !r.Failed {
			r.Output = excerptSource(r)
		}
		r.ReadOnly = isReadingTool(e.Tool)
		a = toolAttempt(&r.Step)
	}
	if r.Failed && r.Class == "" {
		r.Class = Error
	}
	t.track(r, a)
	if r.Kind == event.Error && !r.Subagent {
		t.stopError = r
	}
}

// inherit adds a step of an earlier checkpoint. That checkpoint saw more of the output, so
// its verdict stands.
func (t *timeline) inherit(s Step) {
	r := &record{Step: s, finalized: true}
	var a attempt
	switch {
	case s.Kind == event.Command:
		a = newAttempt(event.Event{Text: s.Text, Outcome: s.Outcome, ExitCode: s.ExitCode, Output: s.Output})
		if a.failed != s.Unresolved || a.passed != s.Passed {
			a.setResult(s.Passed, s.Unresolved)
		}
	case s.IsAction():
		a = toolAttempt(&s)
		a.failed = s.Unresolved
	}
	if s.IsAction() || s.Kind == event.Message {
		t.stopError = nil
	} else if s.Unresolved {
		t.stopError = r
	}
	t.track(r, a)
}

// toolAttempt returns the attempt of an edit or a tool call. Its failure is resolved when
// the same tool, or an edit of the same file, succeeds.
func toolAttempt(s *Step) attempt {
	return attempt{shellLine: shellLine{key: "\x00" + s.command()}, passed: s.Passed, failed: s.Failed}
}

// isReadingTool reports whether a tool's name says that it reads or searches files.
func isReadingTool(name string) bool {
	return hasAnyPrefix(strings.ToLower(name), "read", "view", "grep", "glob", "ls", "list", "find", "search", "toolsearch")
}

func (t *timeline) track(r *record, a attempt) {
	r.aboutGit = a.usesGit || opensPullRequest(&r.Step)
	if r.IsCheck() && (r.Passed || r.Failed) {
		r.checkKey = a.key
	}
	if r.Class != "" {
		t.lastID++
		r.ID = "e" + strconv.Itoa(t.lastID)
	}
	t.failures.add(a, r)
	t.add(r)
}

func (t *timeline) add(r *record) {
	if len(r.Text) > maxEntryBytes && r.Kind != event.ToolCall {
		r.Text = sanitize(t.redactor, r.Text, maxEntryBytes)
	}
	t.records = append(t.records, r)
	t.addedBytes += len(r.Text) + len(r.Output) + recordBytes
	if t.addedBytes > trimEvery {
		t.trim()
	}
}

// steps returns the redacted steps. dir is the folder of edits whose segment had none.
func (t *timeline) steps(dir string) []Step {
	t.trim()
	steps := make([]Step, len(t.records))
	parallel.Each(len(steps), func(i int) {
		r := t.records[i]
		if r.Failed {
			t.finalize(r, maxOutputBytes)
		} else {
			t.finalize(r, maxOutputBytes/4)
		}
		steps[i] = r.Step
		if r.Path != "" {
			steps[i].Path = sanitize(t.redactor, absolutePath(dir, r.Path), maxCommandBytes)
		}
	})
	return steps
}
