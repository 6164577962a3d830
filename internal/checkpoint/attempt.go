package checkpoint

import (
	"regexp"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
)

// A shellLine is what is needed to compare a command line with others.
type shellLine struct {
	kind     EvidenceKind
	key      string          // the same for lines that do the same thing
	dir      string          // the argument of its last cd, if any
	commands []simpleCommand // without cd, and filters of output such as tail
	actions  []simpleCommand // those of its commands that do more than read
	checks   []simpleCommand // its tests and builds

	statusHidden bool // the exit status of its checks, or else of its last command, is lost
	filtered     bool // a check's output goes to a file, or through a filter such as grep
	headLines    int  // if not zero, head passes on only this many lines
	background   bool // it leaves a command running
	onlyReads    bool
	editsFiles   bool
	endsInQuery  bool // exit status 1 of its last command means "no"
	usesGit      bool // it shows or changes the branch, the commits or a pull request
	printsEnv    bool // it prints environment variables, so its output is not stored
}

func parseLine(s string) shellLine {
	l := shellLine{kind: Command, onlyReads: true}
	var key []string
	afterCheck := false // whether the current pipeline has a check
	for _, cmd := range parseShellLine(s) {
		program := cmd.words[0]
		afterCheck = afterCheck && cmd.piped || cmd.kind != Command
		l.printsEnv, l.usesGit, l.endsInQuery = l.printsEnv || cmd.printsEnvironment(), l.usesGit || cmd.tellsGitState(), cmd.exitOneMeansNo()
		l.background = (l.background || cmd.background) && !oneOf(program, "wait", "kill", "pkill")
		switch {
		case cmd.kind != Command:
			l.checks = append(l.checks, cmd)
			l.statusHidden, l.filtered = l.statusHidden || cmd.statusHidden, l.filtered || cmd.redirected
			if l.kind != Test {
				l.kind = cmd.kind
			}
		case program == "cd":
			l.dir = strings.Join(cmd.words[1:], " ")
			continue
		case afterCheck && program == "head":
			l.headLines = cmd.headLines()
		case afterCheck:
			l.filtered = l.filtered || !oneOf(program, "tail", "tee", "cat")
		}
		if cmd.piped && oneOf(program, "head", "tail", "tee", "cat", "grep") {
			continue
		}
		l.commands, l.editsFiles = append(l.commands, cmd), l.editsFiles || cmd.editsFiles()
		if !cmd.onlyReads() {
			l.onlyReads, l.actions = false, append(l.actions, cmd)
		}
		key = append(key, cmd.words...)
	}
	if n := len(l.commands); n > 0 && l.kind == Command {
		l.statusHidden = l.commands[n-1].statusHidden
	}
	l.key = strings.Join(key, " ")
	return l
}

// An attempt is one execution of a shell line. If it has neither passed nor failed, its
// result is unknown.
type attempt struct {
	shellLine
	passed, failed bool
	running        bool
	foundNothing   bool // it passed, with the exit status by which a command such as grep says "no"
	mistyped       bool // it failed because its program, task or flag does not exist
	passedChecks   []simpleCommand
	failedChecks   []simpleCommand // at least one of these failed
}

func newAttempt(e event.Event) attempt {
	a := attempt{shellLine: parseLine(e.Text)}
	a.running = e.Running || a.background && e.Outcome == event.OK
	passed, failed := e.Outcome == event.OK, e.Outcome == event.Failed
	if failed && a.endsInQuery {
		// If the line also has a test or build, the status may come from that command. Only empty
		// output shows that it came from a command such as grep.
		noOutput := strings.TrimSpace(e.Output) == ""
		meansNo := e.ExitCode == nil && noOutput || e.ExitCode != nil && *e.ExitCode == 1 && (noOutput || a.kind == Command)
		passed, failed, a.foundNothing = meansNo && a.kind == Command, !meansNo, meansNo
	}
	judgeByOutput := !failed && e.Outcome != event.NotRun && (a.statusHidden || e.Outcome == event.Unknown)
	switch {
	case a.kind == Command && judgeByOutput && slices.ContainsFunc(a.commands, simpleCommand.compilesAndRuns):
		failed = readSigns(e.Output).buildFailed
		a.setResult(passed && !failed, failed)
	case a.kind == Command || !judgeByOutput && !failed:
		a.setResult(passed, failed)
	default:
		a.judgeChecks(e, passed, failed)
	}
	return a
}

func (a *attempt) setResult(passed, failed bool) {
	a.passed, a.failed, a.passedChecks, a.failedChecks = passed, failed, nil, nil
	if passed {
		a.passedChecks = a.checks
	} else if failed {
		a.failedChecks = a.checks
	}
}

// judgeChecks sets the result of a line that failed, or whose exit status says nothing about
// its checks.
func (a *attempt) judgeChecks(e event.Event, exitedOK, exitedBadly bool) {
	signs := readSigns(e.Output)
	hasBuild := slices.ContainsFunc(a.checks, func(c simpleCommand) bool { return c.kind == Build })
	// Tests that pass may log what looks like a compiler's error.
	shown := signs.testFailed || signs.taskFailed || signs.mistyped && !signs.passed || signs.buildFailed && (hasBuild || !signs.passed)
	if !shown && !exitedBadly {
		cutShort := a.headLines > 0 && strings.Count(strings.TrimSpace(e.Output), "\n")+1 >= a.headLines*9/10
		a.setResult(exitedOK && !a.running && !cutShort && (!a.filtered || signs.passed), false)
		return
	}
	a.setResult(false, true)
	a.mistyped = (signs.mistyped || e.ExitCode != nil && *e.ExitCode == 127) && !signs.testFailed && !signs.buildFailed
	if signs.testFailed == signs.buildFailed {
		return
	}
	// The output shows which kind of check failed. Those that ran before it passed.
	blamed := Build
	if signs.testFailed {
		blamed = Test
	}
	if first := slices.IndexFunc(a.checks, func(c simpleCommand) bool { return c.kind == blamed }); first >= 0 {
		a.failedChecks = slices.DeleteFunc(slices.Clone(a.checks), func(c simpleCommand) bool { return c.kind != blamed })
		a.passedChecks = slices.DeleteFunc(slices.Clone(a.checks[:first]), func(c simpleCommand) bool { return c.statusHidden })
	}
}

// signs are what a check's output says about its result.
type signs struct {
	testFailed  bool
	buildFailed bool // a compiler, type checker or linter reported an error
	taskFailed  bool // a runner such as make reported that something failed
	mistyped    bool
	passed      bool // at least one part passed
}

var (
	testFailure  = lazyRegexp(`^\s*(?:--- )?FAIL\b|^FAILED\b|^not ok \d|^test result: FAILED|^panic: `)
	failureCount = lazyRegexp(`\b[1-9]\d* (?:tests? )?(?:failed|failing|failures?)\b|^(?:#|ℹ) fail [1-9]|\bFailures: [1-9]|^=+ .*\b[1-9]\d* errors? in `)
	buildFailure = lazyRegexp(`^(?:vet: )?\S+\.\w+:\d+:\d+: |^\S+\.\w+:\d+: (?:fatal )?error\b|^error(?:\[E\d+\])?: |\berror (?:TS|CS)\d+|Found [1-9]\d* errors?|^[1-9]\d* issues:|problems? \([1-9]\d* errors?|^(?:Syntax|Indentation|Import|ModuleNotFound)Error: |undefined reference to`)
	taskFailure  = lazyRegexp(`^npm (?:ERR!|error)|^make.*\*\*\*|BUILD FAIL|ERROR task failed|ELIFECYCLE|^error: [Rr]ecipe |Failed to run task|^error Command failed|^(?i:exit(?: ?code| status)?|rc)[=: ]+[1-9]\d*$`)
	mistake      = lazyRegexp(`command not found|: not found$|no task \S+ found|Missing script|No rule to make target|flag provided but not defined|unrecognized arguments|No module named '?(?:pytest|mypy|ruff)`)
	success      = lazyRegexp(`^ok\s|^PASS\b|^OK\b|\b[1-9]\d* (?:tests? )?(?:passed|passing)\b|^0 issues|^Success\b|All checks passed|BUILD SUCCESS|^(?i:exit(?: ?code| status)?|rc)[=: ]+0$`)
)

// summaryBytes is how much of the end of a check's output holds its summary.
const summaryBytes = 2000

func reportsSuccess(line string) bool {
	likely := hasAnyPrefix(line, "ok", "OK", "PASS", "0 issues", "Success") || containsAny(line, " pass", "SUCCESS") || mayBeExitStatus(line)
	return likely && success().MatchString(line)
}

func mayBeExitStatus(line string) bool {
	return len(line) < 20 && hasAnyPrefix(strings.ToLower(line), "exit", "rc")
}

// startsWithPosition reports whether a line may begin with a file's name and a line number.
func startsWithPosition(line string) bool {
	_, rest, _ := strings.Cut(strings.TrimPrefix(line, "vet: "), ":")
	return rest != "" && (rest[0] >= '0' && rest[0] <= '9' || rest[0] == '\\')
}

// readSigns reads the start and the end of a check's output. Counts such as "2 failed" are
// believed only near the end, where the summary is.
func readSigns(output string) (s signs) {
	output = stripEscapes(text.CutMiddle(output, maxOutputBytes))
	remaining := len(output)
	for line := range strings.Lines(output) {
		remaining -= len(line)
		line = withoutTaskPrefix(strings.TrimRight(text.Head(line, maxLineLength), "\r\n "))
		inSummary := remaining < summaryBytes
		// Patterns are slow, so each is tried only on a line with one of its words.
		matches := func(pattern func() *regexp.Regexp, words ...string) bool {
			return containsAny(line, words...) && pattern().MatchString(line)
		}
		s.testFailed = s.testFailed || matches(testFailure, "FAIL", "not ok", "panic: ") || inSummary && matches(failureCount, " fail", "Failures", " error")
		s.buildFailed = s.buildFailed || (startsWithPosition(line) || containsAny(line, "error:", "error[", " error", "error TS", "error CS", "Error: ", "issues:", "undefined")) &&
			!containsAny(line, "warning:", "note:") && buildFailure().MatchString(line)
		if inSummary {
			s.taskFailed = s.taskFailed || matches(taskFailure, "npm ", "***", "FAIL", " failed", "Failed", "ecipe", "ELIFECYCLE") ||
				mayBeExitStatus(line) && taskFailure().MatchString(line)
			s.mistyped = s.mistyped || matches(mistake, "found", "Missing", "No ", "flag", "unrecognized")
			s.passed = s.passed || reportsSuccess(line)
		}
	}
	return s
}

// withoutTaskPrefix removes a label such as "[lint] ", which task runners put before a line.
func withoutTaskPrefix(line string) string {
	if label, rest, ok := strings.Cut(line, "] "); ok && strings.HasPrefix(label, "[") && !strings.Contains(label, " ") {
		return rest
	}
	return line
}
