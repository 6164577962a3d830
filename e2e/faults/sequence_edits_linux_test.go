package faults

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

// randomEdit returns a shell command that writes one new line.
func (s *sequence) randomEdit(author string) string {
	line, file := s.unique(author), pick(s, trackedFiles...)
	switch s.random.IntN(8) {
	case 0, 1:
		return fmt.Sprintf("echo %s > %s.txt", line, s.unique("new"))
	case 2:
		return fmt.Sprintf("echo %s >> %s", line, pick(s, file, "notes.txt"))
	case 3:
		return fmt.Sprintf("sed -i '%ds/^base.*/%s/' %s", 1+s.random.IntN(8), line, file)
	default:
		return fmt.Sprintf("sed -i '%di %s' %s", 1+s.random.IntN(8), line, file)
	}
}

// actAsUser changes the user's checkout. Handoff has no part in that, so whatever is
// gone afterwards was destroyed on purpose.
func (s *sequence) actAsUser() {
	edit, file := s.randomEdit("user"), pick(s, trackedFiles...)
	command := pick(s,
		edit, edit, edit, edit,
		edit+"; git add -A",
		edit+"; git add -A; "+s.randomEdit("user"),
		edit+"; git commit -qam Mine",
		edit+"; git add -A; git commit -qm Mine",
		"git add -A; git commit -qm Mine",
		edit+"; git stash -q",
		edit+"; git stash -qu",
		"git stash pop -q || git reset -q --hard",
		"git checkout -q HEAD -- "+file,
	)
	s.record("%s", command)
	s.shell("set +e; " + command + "; true")
	s.expected = s.keptLines()
	s.mayLand.add(s.linesInObjects(listHistory + "main"))
}

// agentFunctions begins each of the agent's scripts. The agent notes in files what it
// leaves, so the test does not depend on handoff to know that.
const agentFunctions = `
commit() { git add -A; git commit -qm Work "$@"; }
history() { git rev-list --objects --no-object-names "$@" | git cat-file --batch; }

# leave is git checkout, which may leave commits behind on a detached HEAD.
leave() {
	old=$(git symbolic-ref -q HEAD >/dev/null || git rev-parse HEAD)
	git checkout -q "$@" && [ -n "$old" ] && history $old --not HEAD --branches >> ~/left-behind
}

# resolve keeps both sides of each conflict, and each line once.
resolve() {
	for f in $(grep -rl '^<<<<<<< ' --include='*.txt' .); do
		awk '!/^(<<<<<<<|=======|>>>>>>>)/ && !seen[$0]++' $f > ~/resolved && mv ~/resolved $f
	done
}
pop() { git stash show -p --include-untracked >> ~/popped; git stash pop -q || { resolve; git reset -q; }; }
merge() { git merge -q main || { resolve; commit; }; }
rebase() { git rebase -q main || for _ in 1 2 3 4 5 6 7 8; do resolve; git add -A; git rebase --continue && break; done; }
finish() { git ls-files -co | xargs cat > ~/files; history HEAD > ~/commits; echo done > ~/finished; }
branch=$(git branch --show-current)
`

func (s *sequence) setAgentScript(script string) {
	for _, name := range []string{"left-behind", "popped", "files", "commits", "finished"} {
		s.Write(s.Home+"/"+name, "")
	}
	s.Write(s.Home+"/agent.sh", agentFunctions+script+"\nfinish\n")
}

func (s *sequence) agentNote(name string) lineSet { return linesIn(s.Read(s.Home + "/" + name)) }

func (s *sequence) randomAgentScript() string {
	var commands []string
	for range 1 + s.random.IntN(4) {
		edit, file := s.randomEdit("agent"), pick(s, trackedFiles...)
		commands = append(commands, pick(s,
			edit, edit, edit,
			edit+"; commit", edit+"; commit", edit+"; commit",
			edit+"; commit --amend",
			"git reset -q "+pick(s, "--hard", "--hard HEAD~", "--soft HEAD~", "HEAD~", "--hard main"),
			edit+"; git stash -q"+pick(s, "", "u", "; pop"),
			"pop",
			"git clean -qfd",
			"git checkout -q "+pick(s, "HEAD", "HEAD~", "main")+" -- "+file,
			"leave -b "+s.unique("side"),
			"leave --detach "+pick(s, "HEAD", "HEAD~", "main"),
			"leave --detach; "+edit+"; commit; leave $branch",
			"leave $branch",
			"commit; merge",
			"commit; rebase",
		))
	}
	if !s.oneIn(4) {
		commands = append(commands, s.randomEdit("agent"))
	}
	if s.oneIn(10) { // which a conflict leaves unfinished
		commands = append(commands, "commit; git rebase -q main")
	}
	return strings.Join(commands, "; ")
}

// isRebasing reports whether a task's agent left a rebase unfinished.
func (s *sequence) isRebasing(t *task) bool {
	gitDir, ok := strings.CutPrefix(strings.TrimSpace(s.Read(t.worktree+"/.git")), "gitdir: ")
	_, err := os.Stat(gitDir + "/rebase-merge")
	return ok && err == nil
}

// runAgent runs a random script in the task t, or in a new task if t is nil.
//
// The agent may destroy what it wrote in the same run. All that it leaves, and all that
// was there before the run, must be kept.
func (s *sequence) runAgent(t *task, args ...string) {
	script := s.randomAgentScript()
	if t != nil && s.isRebasing(t) {
		script = "resolve; git add -A; git rebase --continue || rebase"
	}
	s.record("# agent: %s", script)
	s.setAgentScript(script)
	out := s.mustHandoff(append(args, "--text", "Work")...)
	if s.Read(s.Home+"/finished") == "" {
		s.t.Fatal("the agent did not run its script")
	}
	run := s.Show(regexp.MustCompile(`RUN_ID=(\S+)`).FindStringSubmatch(out)[1])
	if t == nil {
		t = &task{id: run.ID, leftBehind: lineSet{}}
		s.tasks = append(s.tasks, t)
	}
	s.record("    # task %s", t.id)
	t.worktree = run.Worktree

	files, leftBehind := s.agentNote("files"), s.agentNote("left-behind")
	t.pending = files.by("agent").without(s.delivered)
	t.leftBehind.add(leftBehind.by("agent").without(s.expected).without(s.agentNote("commits")).without(files))
	s.expected.add(files, leftBehind, s.agentNote("commits"))
	s.mayLand.add(s.agentNote("popped"))
}
