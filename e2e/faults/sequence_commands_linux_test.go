package faults

import (
	"regexp"
	"slices"
	"strings"
)

// A usersState is what belongs to the user.
type usersState struct{ files, index, stash, branches string }

func (s *sequence) usersState() usersState {
	parts := strings.Split(s.shell(`git ls-files --stage; echo ---; git stash list --format=%H; echo ---
		git symbolic-ref HEAD; git for-each-ref refs/heads/main 'refs/heads/review-*'`), "---\n")
	return usersState{readFiles(s.Dir), parts[0], parts[1], parts[2]}
}

func (s *sequence) expectState(want usersState, after string) {
	s.t.Helper()
	if got := s.usersState(); got != want {
		s.t.Fatalf("%s changed what is the user's\nfrom %q\nto   %q", after, want, got)
	}
}

// uncommittedLines returns the user's lines that are in their files, and that they never committed.
func (s *sequence) uncommittedLines() lineSet {
	return linesIn(readFiles(s.Dir)).by("user").without(s.linesInObjects(listUsersHistory))
}

// expectNoRepeats checks that no line of after occurs more often than in either source.
func (s *sequence) expectNoRepeats(after, before, tasks lineSet) {
	s.t.Helper()
	s.expectNone(after.filter(func(line string) bool { return after[line] > max(1, before[line], tasks[line]) }), "are there twice")
}

func (s *sequence) diff(t *task) {
	before := s.usersState()
	shown := linesIn(s.mustHandoff("diff", t.id, "--task"))
	s.expectNone(t.pending.without(s.delivered).without(shown), "are not in the diff")
	s.expectState(before, "diff")
}

func (s *sequence) apply(t *task) {
	before, uncommitted, tasks := s.usersState(), s.uncommittedLines(), linesIn(readFiles(t.worktree))
	due := t.pending.without(s.delivered)
	_, ok := s.runWithKill([]string{"apply", t.id}, func() {
		s.expectNone(uncommitted.without(linesIn(readFiles(s.Dir))), "of the user's left their files")
	})
	if !ok {
		s.expectState(before, "a failed apply")
		return
	}
	s.applies++
	after := linesIn(readFiles(s.Dir))
	s.expectNone(due.without(after), "were not applied")
	s.expectNoRepeats(after, linesIn(before.files), tasks)
	before.files = readFiles(s.Dir)
	s.expectState(before, "apply")
	t.pending = nil
}

func (s *sequence) land(t *task) {
	args, branch := []string{"land", t.id, "--json"}, ""
	if s.oneIn(4) {
		branch = pick(s, "review-1", "review-2")
		args = append(args, "--onto", branch)
	}
	check := pick(s, "", "", "", "true", "true", "touch check.out", "false")
	if check != "" {
		args = append(args, "--check", check)
	}
	for _, flag := range []string{"--squash", "--resolve"} {
		if s.oneIn(3) {
			args = append(args, flag)
		}
	}
	s.setAgentScript("resolve")

	before, uncommitted, tasks := s.usersState(), s.uncommittedLines(), linesIn(readFiles(t.worktree))
	due, onBranches := t.pending.without(s.delivered), lineSet{}
	for _, name := range []string{"main", "review-1", "review-2"} {
		onBranches.add(s.linesAt(name))
	}
	out, ok := s.runWithKill(args, func() {
		s.expectNone(uncommitted.without(linesIn(readFiles(s.Dir))), "of the user's left their files")
		s.expectNone(s.linesInObjects(listUsersHistory).by("user").without(s.mayLand), "landed, and the user never committed them")
	})
	if !ok {
		s.expectState(before, "a failed land")
		return
	}
	s.landings++
	// A task that has landed on another branch goes on from that one, so main is not always the default.
	if branch == "" || len(due) == 0 {
		branch = regexp.MustCompile(`"branch": *"(.+?)"`).FindStringSubmatch(out)[1]
	}
	landed := s.linesAt(branch)
	s.expectNone(due.without(landed), "did not land")
	s.expectNoRepeats(landed, onBranches, tasks)
	if check == "false" {
		s.expectNone(landed.without(onBranches), "landed although the check fails")
	}
	if branch != "main" {
		before.branches = s.usersState().branches
		s.expectState(before, "land --onto")
	}
	s.delivered.add(landed)
	t.pending = nil
}

func (s *sequence) discard(t *task) {
	before := s.usersState()
	if out, ok := s.handoff("discard", t.id); !ok && !strings.Contains(out, "has no worktree") {
		s.t.Fatal("discard failed")
	}
	s.expectState(before, "discard")
	t.pending, t.leftBehind = nil, lineSet{}
}

// prune may remove all that only tasks hold, except work that was neither landed,
// applied nor discarded.
func (s *sequence) prune() {
	before := s.usersState()
	s.expected = s.linesOutsideTasks()
	for _, t := range s.tasks {
		s.expected.add(t.pending.without(s.delivered), t.leftBehind.without(s.delivered))
	}
	s.mustHandoff("prune", "--older-than", "0")
	s.expectState(before, "prune")
	listed := s.Run("handoff", "list", "--json")
	s.tasks = slices.DeleteFunc(s.tasks, func(t *task) bool { return !strings.Contains(listed, `"`+t.id+`"`) })
}
