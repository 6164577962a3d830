package checkpoint

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/workspace"
)

// Git is what is known of the repository.
type Git struct {
	Asked    bool // git itself was asked; otherwise this is what the timeline shows
	Branch   string
	Commits  []Commit // those that the task made, oldest first
	Head     Commit   // the latest commit, if it is known and is not the last of Commits
	HeadSeen string   // if git was not asked, the id of the step that showed Head
	// PullRequest is the URL of the branch's pull request. If none was printed, it is the number
	// of the one that the agent last looked at, as in "#12".
	PullRequest string
}

// A Commit is a commit. Its Hash is empty if it was not printed, or has changed since.
type Commit struct {
	workspace.Commit
	Branch string // if it is known
	// PushUnknown says that a push ran after it, and the timeline does not show the result.
	PushUnknown bool
}

// A gitReader follows the git commands of a timeline.
type gitReader struct {
	Git
	uncommitted map[string]bool // the files that were edited, and not seen to be committed
	staged      []string        // the paths given to git add since the last commit
	lastHash    string          // of the latest commit that was made, or that git log showed
}

func newGitReader() *gitReader { return &gitReader{uncommitted: map[string]bool{}} }

var (
	commitSummary       = lazyRegexp(`(?m)^\[(detached HEAD|\S+)(?: \([^)]+\))? ([0-9a-f]{7,40})\] (.*?)\r?$`)
	branchNotice        = lazyRegexp(`(?m)^(?:On branch (\S+)|## ([^\s.]+(?:\.[^\s.]+)*)(?:\.\.\.\S+.*)?|(?:Switched to (?:a new |and reset )?branch|Already on) '(\S+)')\r?$`)
	pushedRef           = lazyRegexp(`(?m)^ [ +*] (?:\[new branch\]|[0-9a-f]+\.\.\.?[0-9a-f]+) +(\S+) -> \S+`)
	logLine             = lazyRegexp(`^([0-9a-f]{7,12})[0-9a-f]*\s(?:\([^)]*HEAD[^)]*\) )?(.+)|^commit ([0-9a-f]{12})[0-9a-f]+.*\n(?:\w+: .*\n)+\s+(.+)`)
	pullRequestArgument = lazyRegexp(`^gh (?:pr \w+ |api .*?/pulls/)(\d+)\b`)
	pullRequestURL      = lazyRegexp(`https://[^\s"]+/(?:pull|merge_requests|pull-requests)/\d+`)
)

// gitArguments returns the subcommand and the arguments of a git command, and the folder
// given with -C. The subcommand is empty for another program.
func (cmd simpleCommand) gitArguments() (verb string, args []string, dir string) {
	for i := 1; i < len(cmd.words) && cmd.words[0] == "git"; i++ {
		switch word := cmd.words[i]; {
		case word == "-C" && i+1 < len(cmd.words):
			i++
			dir = cmd.words[i]
		case word == "-c":
			i++
		case !strings.HasPrefix(word, "-"):
			return word, cmd.words[i+1:], dir
		}
	}
	return "", nil, ""
}

// tellsGitState reports whether a gitReader learns anything from the command.
func (cmd simpleCommand) tellsGitState() bool {
	verb, _, _ := cmd.gitArguments()
	return cmd.showsPullRequest() || cmd.pullRequestNumber() != "" || verb != "" &&
		oneOf(verb, "add", "commit", "cherry-pick", "revert", "push", "status", "checkout", "switch", "restore", "stash", "branch", "rev-parse", "log", "reset", "rebase", "pull", "merge")
}

func (cmd simpleCommand) showsPullRequest() bool {
	w := cmd.words
	return len(w) > 2 && oneOf(w[0], "gh", "glab") && oneOf(w[1], "pr", "mr") &&
		(w[2] == "create" || oneOf(w[2], "view", "edit", "ready") && (len(w) == 3 || strings.HasPrefix(w[3], "-")))
}

// pullRequestNumber returns the number of the pull request that a gh command names, or "".
func (cmd simpleCommand) pullRequestNumber() string {
	if cmd.words[0] != "gh" {
		return ""
	}
	if match := pullRequestArgument().FindStringSubmatch(strings.Join(cmd.words, " ")); match != nil {
		return match[1]
	}
	return ""
}

func opensPullRequest(s *Step) bool {
	return s.Kind == event.ToolCall && containsAny(s.Tool, "create_pull_request", "create_merge_request")
}

func (l *shellLine) pushes() bool {
	return slices.ContainsFunc(l.commands, func(cmd simpleCommand) bool {
		verb, _, _ := cmd.gitArguments()
		return verb == "push"
	})
}

// add reads the next step. dir is the folder in which its session works.
func (g *gitReader) add(s *Step, line *shellLine, dir string) {
	dir = toSlash(dir)
	if s.Passed {
		g.readPullRequest(s, line)
	}
	switch {
	case s.Kind == BranchChange:
		g.setBranch(s.Text)
	case s.changedFile() && !s.Unordered && within(toSlash(s.Path), dir):
		g.uncommitted[toSlash(s.Path)] = true
	case line.usesGit && s.Outcome != event.NotRun:
		summaries := commitSummary().FindAllStringSubmatch(s.Output, -1)
		for i, cmd := range line.commands {
			verb, args, option := cmd.gitArguments()
			where := absolutePath(absolutePath(dir, toSlash(line.dir)), toSlash(option))
			// A command in another repository or worktree says nothing about this one.
			elsewhere := !within(where, dir) && !within(dir, where) || strings.Contains(strings.TrimPrefix(where, dir), "worktrees/")
			if verb != "" && !elsewhere {
				g.run(gitCommand{s, verb, args, where, i == 0, s.Passed && !cmd.statusHidden, &summaries})
			}
		}
	}
}

func (g *gitReader) readPullRequest(s *Step, line *shellLine) {
	if opensPullRequest(s) || slices.ContainsFunc(line.commands, simpleCommand.showsPullRequest) {
		g.PullRequest = cmp.Or(pullRequestURL().FindString(s.Output), g.PullRequest)
	}
	for _, cmd := range line.commands {
		if number := cmd.pullRequestNumber(); number != "" && !strings.HasPrefix(g.PullRequest, "https:") {
			g.PullRequest = "#" + number
		}
	}
}

// within reports whether file is dir or is inside it. Every file is inside an unknown folder.
func within(file, dir string) bool {
	return dir == "" || file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/")
}

// A gitCommand is one git command of a step.
type gitCommand struct {
	*Step
	verb      string
	args      []string
	dir       string
	first     bool        // the step's output begins with this command's
	succeeded bool        // as far as the exit status shows
	summaries *[][]string // the commit summaries in the output that no command has claimed yet
}

func (c gitCommand) has(flags ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return oneOf(arg, flags...) })
}

// operands returns the arguments that are not flags.
func (c gitCommand) operands() []string {
	return slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

func (c gitCommand) paths() (list []string) {
	for _, operand := range c.operands() {
		list = append(list, path.Clean(absolutePath(c.dir, operand)))
	}
	return list
}

func (g *gitReader) run(c gitCommand) {
	switch c.verb {
	case "add":
		g.staged = append(g.staged, c.paths()...)
		if len(c.operands()) == 0 {
			g.staged = append(g.staged, "")
		}
	case "commit", "cherry-pick", "revert":
		g.commit(c)
	case "push":
		g.push(c)
	case "status", "checkout", "switch", "branch", "rev-parse":
		g.readBranch(c)
	case "log":
		g.readLog(c)
	case "reset", "rebase", "pull", "merge":
		g.moveHead(c)
	}
	switch {
	case c.verb == "status":
		g.readStatus(c)
	case c.succeeded && c.verb == "reset" && c.has("--hard"):
		clear(g.uncommitted)
	case c.succeeded && (c.verb == "checkout" || c.verb == "restore" && !c.has("--staged")):
		g.forget(c.paths())
	}
}

// readStatus forgets the edited files that git status does not name. Somebody else may have
// committed them.
func (g *gitReader) readStatus(c gitCommand) {
	if !c.succeeded || c.Subagent || len(c.operands()) > 0 || c.has("-uno") || strings.Contains(c.Output, strings.TrimSpace(text.CutMark)) {
		return
	}
	maps.DeleteFunc(g.uncommitted, func(file string, _ bool) bool {
		for word := range strings.FieldsSeq(c.Output) {
			if strings.HasSuffix(word, "/") && strings.Contains(file, "/"+strings.TrimLeft(word, "./")) {
				return false // an untracked folder
			}
		}
		return !strings.Contains(c.Output, path.Base(file))
	})
}

// forget removes the files that paths name from those that are uncommitted.
func (g *gitReader) forget(paths []string) {
	maps.DeleteFunc(g.uncommitted, func(file string, _ bool) bool {
		return slices.ContainsFunc(paths, func(p string) bool { return within(file, p) || strings.ContainsAny(p, "*${") })
	})
}

func (g *gitReader) setBranch(name string) {
	if name == "HEAD" || name == "detached HEAD" {
		name = ""
	}
	if g.Branch != name && g.Branch != "" {
		g.Head, g.lastHash = Commit{}, ""
	}
	g.Branch = name
}

func (g *gitReader) commit(c gitCommand) {
	var made Commit
	switch {
	case len(*c.summaries) > 0:
		summary := (*c.summaries)[0]
		*c.summaries = (*c.summaries)[1:]
		if c.Subagent && summary[1] != g.Branch {
			return // in a worktree of its own
		}
		g.setBranch(summary[1])
		made.Hash, made.Subject = summary[2], summary[3]
	case c.succeeded && !c.has("--dry-run", "--abort", "--no-commit") && c.verb == "commit":
		made.Subject = commitSubject(c.args)
	case !c.Failed && c.verb == "commit": // it is unknown whether these were committed
		g.forgetStaged(c)
		return
	default:
		return
	}
	made.Branch, g.Head, g.lastHash = g.Branch, Commit{}, made.Hash
	if last := len(g.Commits) - 1; c.has("--amend") && last >= 0 && g.onBranch(g.Commits[last]) {
		made.Subject, g.Commits = cmp.Or(made.Subject, g.Commits[last].Subject), g.Commits[:last]
	}
	g.Commits = append(g.Commits, made)
	if c.verb == "commit" {
		g.forgetStaged(c)
	}
}

// forgetStaged removes the files of a commit from those that are uncommitted. If no git add was
// seen, that may be any file.
func (g *gitReader) forgetStaged(commit gitCommand) {
	if len(g.staged) == 0 && !commit.has("--amend") || commit.has("-a", "-am", "-qam", "--all") {
		clear(g.uncommitted)
	}
	g.forget(g.staged)
	g.staged = nil
}

// commitSubject returns the first line of the message in git commit's arguments.
func commitSubject(args []string) string {
	i := slices.IndexFunc(args, func(arg string) bool { return oneOf(arg, "-m", "-am", "-qm", "-qam", "--message", "<<") })
	if i < 0 || i+1 == len(args) {
		return ""
	}
	subject, rest, _ := strings.Cut(args[i+1], "\n")
	if strings.HasPrefix(subject, "$(") { // a here-document
		subject, _, _ = strings.Cut(rest, "\n")
	}
	return strings.TrimSpace(subject)
}

func (g *gitReader) onBranch(c Commit) bool {
	return c.Branch == g.Branch || c.Branch == "" || g.Branch == ""
}

func (g *gitReader) push(c gitCommand) {
	if c.has("--dry-run", "-n", "--delete", "-d", "--tags") {
		return
	}
	var pushed []string
	for _, match := range pushedRef().FindAllStringSubmatch(c.Output, -1) {
		pushed = append(pushed, match[1])
	}
	if operands := c.operands(); pushed == nil && c.succeeded {
		pushed = []string{"HEAD"}
		if len(operands) > 1 {
			pushed[0], _, _ = strings.Cut(strings.TrimPrefix(operands[1], "+"), ":")
		}
	}
	unknown := pushed == nil && !c.Failed && !containsAny(c.Output, "rejected", "fatal:", "error:")
	for i, commit := range g.Commits {
		if slices.Contains(pushed, commit.Branch) || g.onBranch(commit) && slices.Contains(pushed, "HEAD") || commit.Branch == "" && pushed != nil {
			g.Commits[i].Pushed = true
		} else if unknown {
			g.Commits[i].PushUnknown = true
		}
	}
}

func (g *gitReader) readBranch(c gitCommand) {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(c.Output), "\n")
	firstLine = strings.TrimSpace(firstLine)
	switch operands := c.operands(); {
	case c.Subagent:
	case c.verb == "branch" || c.verb == "rev-parse":
		namesBranch := c.has("--show-current") || c.has("--abbrev-ref") && c.has("HEAD")
		if namesBranch && c.first && c.Passed && firstLine != "" && !strings.ContainsAny(firstLine, " \t") {
			g.setBranch(firstLine)
		} else if c.has("-m", "-M") && c.succeeded && len(operands) == 1 {
			g.renameBranch(operands[0])
		}
	case c.succeeded && c.verb != "status" && c.has("-b", "-B", "-c", "-C") && len(operands) > 0 && !strings.Contains(operands[0], "$"):
		g.setBranch(operands[0])
	default:
		for _, match := range branchNotice().FindAllStringSubmatch(c.Output, -1) {
			// "## name" is also a Markdown heading, which another command may have printed.
			if match[2] == "" || c.verb == "status" && (c.first && strings.HasPrefix(firstLine, "## "+match[2]) || strings.Contains(match[0], "...")) {
				g.setBranch(match[1] + match[2] + match[3])
			}
		}
	}
}

func (g *gitReader) renameBranch(name string) {
	for i, commit := range g.Commits {
		if g.onBranch(commit) {
			g.Commits[i].Branch = name
		}
	}
	g.Branch = name
}

// readLog learns the latest commit from a plain git log.
func (g *gitReader) readLog(c gitCommand) {
	plain := !slices.ContainsFunc(c.args, func(arg string) bool {
		return !oneOf(arg, "--oneline", "--decorate", "--stat", "-n", "HEAD") && strings.Trim(arg, "-n0123456789") != "" && !strings.HasSuffix(arg, "..HEAD") &&
			!hasAnyPrefix(strings.ToLower(arg), "--format=%h %s", "--format=%h%n%b", "--pretty=format:%h %s")
	})
	match := logLine().FindStringSubmatch(c.Output)
	if c.Subagent {
		return
	}
	if !plain || !c.first || match == nil {
		if !strings.Contains(c.Output, g.Head.Hash) {
			g.Head = Commit{} // it may have moved
		}
		return
	}
	g.HeadSeen = c.ID
	g.Head = Commit{Commit: workspace.Commit{Hash: match[1] + match[3], Subject: strings.TrimSpace(match[2] + match[4])}, Branch: g.Branch}
	if g.lastHash != "" && !sameHash(g.lastHash, g.Head.Hash) {
		clear(g.uncommitted) // somebody else has committed, and it is unknown which files
	}
	g.lastHash = g.Head.Hash
	if last := len(g.Commits) - 1; last >= 0 && g.Commits[last].Subject == g.Head.Subject {
		made := &g.Commits[last]
		made.Pushed = made.Pushed && (made.Hash == "" || sameHash(made.Hash, g.Head.Hash))
		made.Hash, g.Head = g.Head.Hash, Commit{}
	}
}

// moveHead follows a command that may drop commits, or give them new hashes.
func (g *gitReader) moveHead(c gitCommand) {
	g.lastHash = ""
	operands := c.operands()
	switch {
	case c.Subagent:
	case c.verb != "reset":
		g.Head = Commit{}
		for i, commit := range g.Commits {
			if g.onBranch(commit) && strings.Contains(c.Output, "Successfully rebased") {
				g.Commits[i].Hash, g.Commits[i].Pushed = "", false
			}
		}
	case c.Failed || len(operands) != 1 || operands[0] == "HEAD":
	case hasAnyPrefix(operands[0], "HEAD~", "HEAD^"):
		count, err := strconv.Atoi(strings.TrimPrefix(operands[0], "HEAD~"))
		if err != nil {
			count = len(operands[0]) - len("HEAD")
		}
		g.Head, g.Commits = Commit{}, g.Commits[:len(g.Commits)-min(max(count, 0), len(g.Commits))]
	case c.has("--hard", "--soft", "--mixed"):
		kept := 1 + slices.IndexFunc(g.Commits, func(commit Commit) bool { return sameHash(commit.Hash, operands[0]) })
		toUpstream := strings.HasSuffix(operands[0], "/"+g.Branch) || operands[0] == "@{u}"
		later := slices.DeleteFunc(g.Commits[kept:], func(commit Commit) bool { return g.onBranch(commit) && (!toUpstream || !commit.Pushed) })
		g.Head, g.Commits = Commit{}, g.Commits[:kept+len(later)]
	}
}

func sameHash(a, b string) bool {
	return a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

// result returns what is known. If git was asked, the task's commits are those of the current
// branch that have the hash or the subject of a commit in the timeline.
func (g *gitReader) result(state *workspace.State) Git {
	if state == nil || state.Root == "" {
		return g.Git
	}
	known := Git{Asked: true, Branch: state.Branch, PullRequest: g.PullRequest}
	unclaimed := slices.Clone(g.Commits)
	for i, commit := range state.Commits {
		match := slices.IndexFunc(unclaimed, func(made Commit) bool { return sameHash(made.Hash, commit.Hash) })
		if match < 0 {
			match = slices.IndexFunc(unclaimed, func(made Commit) bool { return made.Subject == commit.Subject })
		}
		if match >= 0 {
			unclaimed = slices.Delete(unclaimed, match, match+1)
			known.Commits = slices.Insert(known.Commits, 0, Commit{Commit: commit, Branch: state.Branch})
		} else if i == 0 {
			known.Head = Commit{Commit: commit, Branch: state.Branch}
		}
	}
	if len(state.Commits) == 0 {
		known.Head.Hash = text.Head(state.Head, 12)
	}
	return known
}
