package faults

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A lineSet counts how often each of a sequence's unique lines occurs.
type lineSet map[string]int

var uniqueLine = regexp.MustCompile(`(?m)(?:base|user|agent)-\d+$`)

func linesIn(text string) lineSet {
	lines := lineSet{}
	for _, line := range uniqueLine.FindAllString(text, -1) {
		lines[line]++
	}
	return lines
}

func (l lineSet) filter(keep func(line string) bool) lineSet {
	kept := lineSet{}
	for line, count := range l {
		if keep(line) {
			kept[line] = count
		}
	}
	return kept
}

func (l lineSet) without(other lineSet) lineSet {
	return l.filter(func(line string) bool { return other[line] == 0 })
}

// by returns the lines that "user" or "agent" wrote.
func (l lineSet) by(author string) lineSet {
	return l.filter(func(line string) bool { return strings.HasPrefix(line, author) })
}

func (l lineSet) add(others ...lineSet) lineSet {
	for _, other := range others {
		for line, count := range other {
			l[line] = max(l[line], count)
		}
	}
	return l
}

func (l lineSet) String() string { return strings.Join(slices.Sorted(maps.Keys(l)), " ") }

// readFiles returns the names and contents of a checkout's files, as one text. It is
// empty if the folder is missing.
func readFiles(dir string) string {
	var all strings.Builder
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == ".git" || name == ".handoff-apply"):
			return fs.SkipDir
		case !entry.IsDir() && name != ".git":
			all.WriteString(name + ":\n" + string(must(os.ReadFile(filepath.Join(dir, name)))))
		}
		return nil
	})
	return all.String()
}

// These shell commands print the ids of objects, for linesInObjects.
const (
	listHistory  = "git rev-list --objects --no-object-names --ignore-missing "
	stashEntries = " $(git stash list --format=%H)"
	listIndex    = "git ls-files --format='%(objectname)'"
	// The user's branches are main, and those that --onto makes.
	listUsersHistory = listHistory + "main --branches='review-*'"
)

func (s *sequence) linesInObjects(commands ...string) lineSet {
	return linesIn(s.shell("{ " + strings.Join(commands, "; ") + "; } | git cat-file --batch"))
}

// linesAt returns the lines in a branch's files, or none if there is no such branch.
func (s *sequence) linesAt(branch string) lineSet {
	return linesIn(s.shell("git grep -h '' " + branch + " -- || true"))
}

// keptLines returns the lines that are in a file, in the user's index or the stash, or
// reachable from a ref. Other reflogs do not count, because they expire.
func (s *sequence) keptLines() lineSet {
	kept := s.linesInObjects(listHistory+"--all"+stashEntries, listIndex).add(linesIn(readFiles(s.Dir)))
	for _, t := range s.tasks {
		kept.add(linesIn(readFiles(t.worktree)))
	}
	return kept
}

// linesOutsideTasks is keptLines without the tasks' worktrees, branches and refs.
func (s *sequence) linesOutsideTasks() lineSet {
	const refs = "--exclude='handoff/*' --branches --glob=refs/handoff/stash"
	return s.linesInObjects(listHistory+refs+stashEntries, listIndex).add(linesIn(readFiles(s.Dir)))
}

// checkRepository checks what must be true after every step, and after every kill.
func (s *sequence) checkRepository() {
	s.Run("git", "fsck", "--no-dangling")
	s.Run("git", "--no-optional-locks", "status")
	kept := s.keptLines()
	s.expectNone(s.expected.without(kept), "are lost")
	s.expected = kept
	s.delivered.add(linesIn(readFiles(s.Dir)))
}

func (s *sequence) expectNone(lines lineSet, problem string) {
	s.t.Helper()
	if len(lines) > 0 {
		s.t.Fatalf("these lines %s: %s", problem, lines)
	}
}
