package brief

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/paths"
	"handoff/internal/workspace"
)

// maxCommits is how many of the latest commits are given with their subjects.
const maxCommits = 12

func (l *layout) addGit(drift []string) {
	add := func(label, s string) {
		l.git = append(l.git, newItem(checkpoint.PartFiles, label, oneLine(s, 1000)))
	}
	if l.Source.Dir != "" {
		add("", "folder: "+l.Source.Dir)
	}
	for _, change := range drift {
		add("git", "differs from the checkpoint: "+change)
	}
	git := l.status.Git
	var facts []string
	switch {
	case git.Branch != "":
		facts = append(facts, "on branch "+git.Branch)
	case git.Asked:
		facts = append(facts, "detached HEAD")
	}
	// What was committed tells what the agent concluded.
	showCommits := l.Mode != checkpoint.Reanalyze && (git.Asked || !l.Hides(checkpoint.PartEvidence))
	if git.Head.Hash != "" && showCommits {
		head := "HEAD is "
		if !git.Asked {
			head = "when " + git.HeadSeen + " ran, HEAD was "
		}
		facts = append(facts, strings.TrimSpace(head+git.Head.Hash+" "+oneLine(git.Head.Subject, 100)))
	}
	if git.Asked && len(l.Workspace.Files) == 0 {
		facts = append(facts, "nothing is uncommitted")
	}
	if len(facts) > 0 && git.Asked {
		add("git", strings.Join(facts, "; "))
	} else if len(facts) > 0 {
		add("git", "as last seen: "+strings.Join(facts, "; "))
	}
	if !showCommits {
		return
	}
	if strings.HasPrefix(git.PullRequest, "#") {
		add("git", "pull request last looked at: "+git.PullRequest)
	} else if git.PullRequest != "" {
		add("git", "pull request: "+git.PullRequest)
	}
	if len(git.Commits) > 0 {
		l.commits = []*item{newList(checkpoint.PartFiles, "git", "commits made, newest first:\n  ", commitLines(git), "\n  ")}
		l.git = append(l.git, l.commits...)
	}
}

func commitLines(git checkpoint.Git) (lines []string) {
	for _, commit := range slices.Backward(git.Commits) {
		state := "not pushed by the agent"
		switch {
		case commit.Pushed:
			state = "pushed"
		case git.Asked:
			state = "not pushed"
		case commit.PushUnknown:
			state = "the result of its push is unknown"
		}
		if commit.Branch != "" && commit.Branch != git.Branch {
			state += "; on " + oneLine(commit.Branch, 100)
		}
		line := cmp.Or(commit.Hash, "(hash unknown)") + " (" + state + ")"
		if len(lines) < maxCommits || commit.Hash == "" {
			line += " " + oneLine(commit.Subject, 100)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// addFiles lists each file once, in the group that says most about it.
func (l *layout) addFiles() {
	uncommitted := "uncommitted"
	if !l.status.Asked {
		uncommitted = "left uncommitted by the agent"
	}
	titles := []string{
		"edited since the tests last ran, " + uncommitted, "edited since the tests last ran", "edited, " + uncommitted, "edited", "other uncommitted changes",
	}
	groups := make([][]string, len(titles))
	for _, f := range l.status.Files {
		name := oneLine(relativePath(l.Source.Dir, f.Path), 300)
		if f.Change != "" && f.Change != workspace.Modified {
			name += " (" + string(f.Change) + ")"
		}
		untested := f.Untested && !l.Hides(checkpoint.PartEvidence)
		// The first condition that holds gives the group.
		edited := l.shows(f.Edit)
		group := slices.Index([]bool{edited && untested && f.Uncommitted, edited && untested, edited && f.Uncommitted, edited, f.Change != ""}, true)
		if group >= 0 {
			groups[group] = append(groups[group], name)
		}
	}
	for i, names := range groups {
		if len(names) > 0 {
			l.files = append(l.files, newList(checkpoint.PartFiles, "files", titles[i]+": ", names, ", "))
		}
	}
}

func toSlash(file string) string { return strings.ReplaceAll(file, `\`, "/") }

// relativePath returns file relative to dir if it is inside dir, and unchanged otherwise.
func relativePath(dir, file string) string {
	if dir == "" {
		return file
	}
	relative, _ := paths.CutPrefix(toSlash(file), strings.TrimSuffix(toSlash(dir), "/")+"/")
	return relative
}
