package checkpoint

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/workspace"
)

// A Status says where the work stands. Its numbers are indexes into the Timeline, and -1 if
// there is no such step. What is not known is left empty.
type Status struct {
	Git
	// Request is the last prompt that asks for something, and not one such as "go on".
	Request int
	Files   []FileStatus  // the most recently edited first
	Checks  []CheckStatus // the latest result of each check, newest first
	// Failures are the unresolved steps that are not checks, newest first. One that the agent
	// has moved past is left out.
	Failures []int
	Running  []int // commands that were started and not seen to end, newest first
}

// A FileStatus describes a file that was edited, or that git reports as changed.
type FileStatus struct {
	Path        string // absolute, with forward slashes
	Edit        int    // its last edit
	Uncommitted bool
	Untested    bool           // it was edited after the tests last ran
	Change      workspace.Kind // as git reports it
}

// A CheckStatus is the latest run of a test or a build.
type CheckStatus struct {
	Step       int
	EditsSince bool
	Narrow     bool // it runs only tests that it names
	// LaterPass is, for a failure, a later run that passed and is likely to include this check,
	// as `make test` is to include `pytest tests/a.py`.
	LaterPass int
}

// movedPast is how many successful actions after a one-off failure show that the agent has
// worked around it.
const movedPast = 5

// Status works out where the work stands, from the timeline and from git. Where both
// know something, git is believed.
func (c *Checkpoint) Status() Status {
	lines := make([]shellLine, len(c.Timeline))
	git := newGitReader()
	for i := range c.Timeline {
		s := &c.Timeline[i]
		if s.Kind == event.Command {
			lines[i] = parseLine(s.Text)
		}
		git.add(s, &lines[i], c.dirOf(s))
	}
	status := Status{Git: git.result(c.Workspace), Request: c.request(), Checks: c.checks(lines), Failures: c.currentFailures(lines), Running: c.running(lines)}
	status.Files = c.files(git.uncommitted)
	return status
}

func (c *Checkpoint) dirOf(s *Step) string {
	if s.Segment < len(c.Segments) && c.Segments[s.Segment].Dir != "" {
		return c.Segments[s.Segment].Dir
	}
	return c.Source.Dir
}

var goOn = lazyRegexp(`(?i)^(?:(?:y|yes|yeah|yep|yup|ok|okay|sure|please|pls|thanks|go|on|ahead|do it|continue|proceed|resume|keep going|carry|try again|retry|sounds good|lgtm|[1-9a-d])\b|继续|好的?|可以|是的?|请|吧|[\s\pP])+$`)

func (c *Checkpoint) request() int {
	i := c.Last(func(s *Step) bool {
		return s.Kind == event.Prompt && !s.Reply && !s.Note && (len(s.Text) > 40 || !goOn().MatchString(s.Text))
	})
	if i < 0 {
		return c.Last(func(s *Step) bool { return s.Kind == event.Prompt && !s.Note })
	}
	return i
}

func (c *Checkpoint) checks(lines []shellLine) (list []CheckStatus) {
	lastEdit := c.Last(func(s *Step) bool { return s.changedFile() && !s.Unordered })
	for i := lastEdit + 1; i < len(lines); i++ {
		if lines[i].editsFiles && c.Timeline[i].Outcome != event.NotRun && !c.Timeline[i].Unordered {
			lastEdit = i
		}
	}
	var reported []*shellLine
	for i := len(c.Timeline) - 1; i >= 0; i-- {
		s, line := &c.Timeline[i], &lines[i]
		if !s.IsCheck() || !s.Passed && !s.Unresolved {
			continue
		}
		isNew := func(check simpleCommand) bool {
			return !slices.ContainsFunc(reported, func(later *shellLine) bool {
				return later.sameDir(line) && (later.key == line.key || anyCovers(later.checks, check))
			})
		}
		if !s.Unresolved && !slices.ContainsFunc(line.checks, isNew) {
			continue
		}
		status := CheckStatus{Step: i, EditsSince: lastEdit > i, Narrow: !slices.ContainsFunc(line.checks, simpleCommand.runsAll), LaterPass: -1}
		for k, later := range list {
			if s.Unresolved && c.Timeline[later.Step].Passed && reported[k].mayCover(line) {
				status.LaterPass = later.Step
			}
		}
		list, reported = append(list, status), append(reported, line)
	}
	return list
}

// mayCover reports whether each check of other is, or is likely to be, part of one in l.
func (l *shellLine) mayCover(other *shellLine) bool {
	for _, check := range other.checks {
		if !anyCovers(l.checks, check) && !slices.ContainsFunc(l.checks, check.mayBePartOf) {
			return false
		}
	}
	return l.sameDir(other)
}

func (c *Checkpoint) currentFailures(lines []shellLine) (list []int) {
	tries := map[string]int{}
	for i, line := range lines {
		if c.Timeline[i].Failed && line.key != "" {
			tries[line.key]++
		}
	}
	successes := 0
	for i := len(c.Timeline) - 1; i >= 0; i-- {
		s := &c.Timeline[i]
		switch {
		case s.IsAction() && s.Passed:
			successes++
		case !s.Unresolved || s.IsCheck() || s.Subagent:
		case s.Kind == event.Error, successes == 0, s.Kind != event.ToolCall && successes < movedPast, tries[lines[i].key] > 1, lines[i].pushes():
			list = append(list, i)
		}
	}
	return list
}

func (c *Checkpoint) running(lines []shellLine) (list []int) {
	ranLater, killed := map[string]bool{}, false
	for i := len(c.Timeline) - 1; i >= 0; i-- {
		// After a kill, it is unknown which of the shell's background commands are left.
		if c.Timeline[i].Running && !ranLater[lines[i].key] && (!killed || !lines[i].background) {
			list = append(list, i)
		}
		ranLater[lines[i].key] = true
		killed = killed || slices.ContainsFunc(lines[i].commands, func(cmd simpleCommand) bool { return oneOf(cmd.words[0], "kill", "pkill", "killall") })
	}
	return list
}

// files returns the edited files and git's changed files. uncommitted is what the timeline
// shows, and is used if git cannot be asked.
func (c *Checkpoint) files(uncommitted map[string]bool) (list []FileStatus) {
	lastTest := c.Last(func(s *Step) bool { return s.Class == Test && (s.Passed || s.Failed) })
	git := cmp.Or(c.Workspace, new(workspace.State))
	changes := map[string]workspace.Kind{}
	for _, f := range git.Files {
		changes[c.pathInDir(path.Join(toSlash(git.Root), f.Path))] = f.Status
	}
	for _, i := range slices.Backward(c.lastEdits()) {
		s := &c.Timeline[i]
		f := FileStatus{Path: c.pathInDir(toSlash(s.Path)), Edit: i, Untested: lastTest >= 0 && i > lastTest && !s.Unordered}
		f.Change = changes[f.Path]
		f.Uncommitted = f.Change != "" || c.Workspace == nil && uncommitted[f.Path]
		delete(changes, f.Path)
		list = append(list, f)
	}
	for _, file := range slices.Sorted(maps.Keys(changes)) {
		list = append(list, FileStatus{Path: file, Edit: -1, Uncommitted: true, Change: changes[file]})
	}
	return list
}

// pathInDir returns a file's path as it is reached from the task's folder. Git resolves the
// links in that folder's path, and an agent may not.
func (c *Checkpoint) pathInDir(file string) string {
	if c.Workspace == nil || c.Workspace.RealDir == "" {
		return file
	}
	if rest, ok := strings.CutPrefix(file, toSlash(c.Workspace.RealDir)+"/"); ok {
		return path.Join(toSlash(c.Source.Dir), rest)
	}
	return file
}

func toSlash(file string) string { return strings.ReplaceAll(file, `\`, "/") }
