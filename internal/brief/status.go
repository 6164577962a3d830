package brief

import (
	"slices"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
)

const (
	// longRequestBytes is the size over which the current request comes last in the status, so
	// that it does not push the rest out of sight.
	longRequestBytes = 1500
	maxPasses        = 6
	maxRunning       = 5
)

// addStatus fills the section that says where the work stands.
func (l *layout) addStatus(drift []string) {
	l.addProgress()
	if !l.Hides(checkpoint.PartFiles) {
		l.addGit(drift)
		l.addFiles()
	}
	results := l.addResults()
	git := l.git
	if len(git) > 0 && git[0].label == "" { // the folder comes first, or it would read as a part of the entry before it
		l.statusSection.add(git[0])
		git = git[1:]
	}
	rest := slices.Concat(l.progress, git, l.files, results, l.todos)
	if len(l.request) > 0 && len(l.request[0].text) > longRequestBytes {
		l.statusSection.add(slices.Concat(rest, l.request)...)
	} else {
		l.statusSection.add(slices.Concat(l.request, rest)...)
	}
}

// addProgress moves the end of the timeline into the status: the last action, with the short
// message before or after it, and the error that stopped the agent.
func (l *layout) addProgress() {
	if l.Mode == checkpoint.Reanalyze {
		return
	}
	say := func(s string) { l.progress = slices.Insert(l.progress, 0, newItem("", "progress", s)) }
	hasAction, hasMessage := false, false
	for i := len(l.Timeline) - 1; i >= 0; i-- {
		s := &l.Timeline[i]
		switch {
		case s.Kind == event.Plan, s.Kind == checkpoint.BranchChange, s.Kind == event.Compaction, s.Running, s.Note, s.Kind == event.Error && !s.Unresolved:
			continue
		case !l.visible[i] || s.Unordered && s.Kind != event.Error:
			return
		case s.Kind == event.Error:
			l.progress = slices.Insert(l.progress, 0, l.newResult(i, "error", ""))
		case s.IsAction() && !hasAction:
			hasAction = true
			it := l.newResult(i, actionLabel(s)+", the last step", "")
			if s.ReadOnly && !s.Failed {
				it.text = firstLines(it.text, 4) // the reader can look again
			}
			l.progress = slices.Insert(l.progress, 0, it)
		case s.Role() == checkpoint.Agent && !hasMessage && len(s.Text) <= wholeMessageBytes && l.entries[i] != nil:
			hasMessage = true
			l.entries[i].label += ", last message"
			l.progress = slices.Insert(l.progress, 0, l.entries[i])
		case hasAction || hasMessage:
			return
		case slices.ContainsFunc(l.Timeline, func(other checkpoint.Step) bool { return other.Unordered && other.Segment == s.Segment }):
			return // those steps may have come later
		case s.Kind == event.Prompt:
			say("The agent has done nothing since the person last wrote.")
			return
		default:
			say("The agent's last message ends the history below, and nothing came after it.")
			return
		}
	}
}

// newResult returns an item that gives a step with its output. The history then leaves that
// output out.
func (l *layout) newResult(i int, label, remark string) *item {
	s := &l.Timeline[i]
	it := newItem(l.parts[i], label, l.describe(s)+remark+l.result(s, true))
	it.shorten, it.initialSize = shortenToWholeLines, len(firstLines(it.text, 4))
	l.inStatus[i] = true
	return it
}

// addResults adds the failures, the checks that passed and the commands left running. It
// returns them in the order in which they are written.
func (l *layout) addResults() []*item {
	var outdated []*item
	narrow := 0
	for _, check := range l.status.Checks {
		s := &l.Timeline[check.Step]
		if !l.shows(check.Step) || l.inStatus[check.Step] {
			continue
		}
		remark := ""
		if check.EditsSince {
			remark = "; not run again after later edits"
		}
		switch {
		case s.Failed && l.shows(check.LaterPass):
			it := l.newResult(check.Step, "check "+s.ID, "; may be mended, since "+l.Timeline[check.LaterPass].ID+" passed later")
			it.text = firstLines(it.text, 2)
			outdated = append(outdated, it)
		case s.Failed:
			l.failures = append(l.failures, l.newResult(check.Step, "check "+s.ID, remark))
		case len(l.passes) < maxPasses && (!check.Narrow || narrow == 0):
			l.passes = append(l.passes, l.newResult(check.Step, "check "+s.ID, remark))
			if check.Narrow {
				narrow++
			}
		}
	}
	for _, i := range l.status.Failures {
		if l.shows(i) && !l.inStatus[i] {
			l.failures = append(l.failures, l.newResult(i, actionLabel(&l.Timeline[i]), "; not resolved"))
		}
	}
	for _, i := range l.status.Running[:min(len(l.status.Running), maxRunning)] {
		if l.shows(i) && !l.inStatus[i] {
			l.failures = append(l.failures, l.newResult(i, "running "+l.Timeline[i].ID, ""))
		}
	}
	l.passes = append(l.passes, outdated...)
	return slices.Concat(l.failures, l.passes)
}
