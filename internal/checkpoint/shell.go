package checkpoint

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// A simpleCommand is one simple command of a shell line. It leaves out what does not
// change the command's meaning: output redirections, variable assignments,
// wrappers such as timeout, and flags that only set how much it prints.
type simpleCommand struct {
	words  []string // never empty
	piped  bool     // it reads the output of the previous command
	inLoop bool     // it is in a for loop, so its arguments may depend on the loop variable
	kind   EvidenceKind

	statusHidden bool // the line can succeed although this command fails
	redirected   bool // its output goes to a file
	background   bool
}

func normalizeWords(words []string) []string {
	kept := words[:0]
	for i := 0; i < len(words); i++ {
		word, first := words[i], len(kept) == 0
		next := ""
		if i+1 < len(words) {
			next = words[i+1]
		}
		switch {
		case !first && oneOf(word, "-timeout", "--timeout", "-count"):
			i++
		case !first:
			if !oneOf(word, "-v", "-vv", "-q", "--verbose", "--quiet", "--silent", "--", "--no-color") && !hasAnyPrefix(word, "--tb=", "-count=", "-timeout=", "--timeout=") {
				kept = append(kept, word)
			}
		case word == "timeout", next == "-m" && strings.HasPrefix(path.Base(word), "python"),
			next == "run" && oneOf(word, "uv", "poetry", "pipenv", "pdm", "hatch"), next == "exec" && oneOf(word, "bundle", "pnpm", "npm", "yarn", "mise"):
			i++
		case strings.Contains(word, "="), next != "" && oneOf(word, "env", "time", "sudo", "nohup", "npx", "bunx", "uvx", "--"):
		default:
			kept = append(kept, path.Base(word))
		}
	}
	if len(kept) > 2 && kept[1] == "run" && oneOf(kept[0], "npm", "pnpm", "yarn", "bun", "mise") {
		return slices.Delete(kept, 1, 2)
	}
	return kept
}

func oneOf(word string, words ...string) bool { return slices.Contains(words, word) }

func (cmd simpleCommand) classify() EvidenceKind {
	program := cmd.words[0]
	switch program {
	case "pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "tox", "nox", "bats", "gotestsum":
		return Test
	case "tsc", "vue-tsc", "gcc", "g++", "cc", "clang", "clang++", "rustc", "javac", "cmake", "ninja", "mypy", "pyright", "ruff",
		"flake8", "pylint", "eslint", "biome", "golangci-lint", "shellcheck", "webpack", "py_compile", "rubocop", "staticcheck", "oxlint", "svelte-check", "phpstan", "swiftlint":
		return Build
	case "go", "cargo", "npm", "pnpm", "yarn", "bun", "deno", "node", "make", "just", "task", "mvn", "mvnw", "gradle", "gradlew", "dotnet", "swift",
		"xcodebuild", "mix", "rake", "rails", "zig", "bazel", "flutter", "dart", "playwright", "vite", "next", "turbo", "docker", "sbt",
		"mise", "nx", "composer", "cabal", "stack", "meson", "manage.py":
		for _, word := range cmd.words[1:min(len(cmd.words), 5)] {
			switch taskVerb(word) {
			case "test", "tests", "--test", "nextest", "vitest", "jest", "verify", "e2e":
				return Test
			case "build", "compile", "check", "vet", "clippy", "lint", "typecheck", "type", "tsc", "package", "assemble":
				return Build
			case "install", "add", "get", "exec", "doc", "list", "tasks", "mod", "remove", "-e":
				return Command
			}
		}
		if program == "make" {
			return Build
		}
	case "sh", "bash", "python", "python3":
		if len(cmd.words) > 1 && isTestScript(path.Base(cmd.words[1])) || len(cmd.words) > 2 && cmd.words[2] == "test" {
			return Test
		}
	}
	if isTestScript(program) {
		return Test
	}
	return Command
}

// taskVerb returns the first word of a task's name, as in test:ci or check-types. A flag or
// a file name is returned whole.
func taskVerb(word string) string {
	if i := strings.IndexAny(word, ":-_"); i > 0 && !strings.ContainsAny(word, "./") {
		return word[:i]
	}
	return word
}

func isTestScript(name string) bool {
	return len(name) < 60 && strings.Contains(name, "test") && !strings.Contains(name, "latest") && oneOf(path.Ext(name), ".sh", ".py")
}

// exitOneMeansNo reports whether exit status 1 means "no" or "no match" for this command,
// and not an error.
func (cmd simpleCommand) exitOneMeansNo() bool {
	if cmd.words[0] == "git" && len(cmd.words) > 1 {
		return oneOf(cmd.words[1], "grep", "diff", "check-ignore")
	}
	return oneOf(cmd.words[0], "grep", "egrep", "fgrep", "rg", "ag", "diff", "cmp", "test", "[", "[[", "which", "command", "pgrep", "pkill", "lsof")
}

// onlyReads reports whether the command looks at files, and changes nothing.
func (cmd simpleCommand) onlyReads() bool {
	if verb, _, _ := cmd.gitArguments(); verb != "" {
		return oneOf(verb, "status", "log", "show", "diff", "grep", "blame", "ls-files", "ls-tree", "rev-parse", "merge-base", "cat-file")
	}
	return !cmd.redirected && (cmd.words[0] == "sed" && slices.Contains(cmd.words, "-n") ||
		oneOf(cmd.words[0], "ls", "cat", "find", "head", "tail", "grep", "rg", "wc", "stat", "nl", "tree", "file", "which", "pwd", "echo", "sort", "jq"))
}

// editsFiles reports whether the command is one that changes existing files in place.
func (cmd simpleCommand) editsFiles() bool {
	if oneOf(cmd.words[0], "sed", "perl") {
		return slices.ContainsFunc(cmd.words, func(word string) bool { return hasAnyPrefix(word, "-i", "-pi", "-0pi", "-Ei", "--in-place") })
	}
	verb, args, _ := cmd.gitArguments()
	return cmd.words[0] == "patch" || verb == "apply" && !slices.Contains(args, "--check")
}

// sameAction reports whether other does what cmd does. One git commit or push stands for
// another, whatever its arguments.
func (cmd simpleCommand) sameAction(other simpleCommand) bool {
	if cmd.words[0] != other.words[0] {
		return false
	}
	verb, _, _ := cmd.gitArguments()
	otherVerb, _, _ := other.gitArguments()
	return slices.Equal(cmd.words, other.words) || verb == otherVerb && oneOf(verb, "add", "commit", "push") && !slices.Contains(other.words, "--dry-run")
}

func (cmd simpleCommand) compilesAndRuns() bool {
	return len(cmd.words) > 1 && (cmd.words[1] == "run" && oneOf(cmd.words[0], "go", "cargo", "dotnet", "swift", "zig") || oneOf(cmd.words[0], "python", "python3", "ts-node", "tsx"))
}

// runsAll reports whether a check runs everything in its folders, and not tests that it names.
func (cmd simpleCommand) runsAll() bool {
	return !slices.ContainsFunc(cmd.words[1:], func(word string) bool {
		return oneOf(word, "-run", "-k", "-t", "--grep", "--testNamePattern") || strings.HasPrefix(word, "-run=") || strings.Contains(word, "::") ||
			oneOf(path.Ext(word), ".py", ".js", ".ts", ".tsx", ".rb", ".go") && !isTestScript(path.Base(word))
	})
}

// mayBePartOf reports whether a project's task is likely to run cmd: its tests, if cmd calls a
// test program directly, or lint, if cmd is a task such as lint:css.
func (cmd simpleCommand) mayBePartOf(task simpleCommand) bool {
	isTask := func(c simpleCommand) bool {
		return len(c.words) > 1 && oneOf(c.words[0], "make", "just", "task", "mise", "npm", "pnpm", "yarn", "rake")
	}
	if !isTask(task) || task.kind != cmd.kind || !task.runsAll() {
		return false
	}
	if cmd.kind == Test {
		return !isTask(cmd)
	}
	return isTask(cmd) && taskVerb(cmd.words[1]) == task.words[1]
}

// headLines returns how many lines a head command prints.
func (cmd simpleCommand) headLines() int {
	if n, err := strconv.Atoi(strings.TrimLeft(cmd.words[len(cmd.words)-1], "-n")); err == nil && !slices.Contains(cmd.words, "-c") {
		return n
	}
	return 10
}

// printsEnvironment reports whether the command prints environment variables.
func (cmd simpleCommand) printsEnvironment() bool {
	switch cmd.words[0] {
	case "printenv":
		return true
	case "env", "set", "export", "declare":
		return len(cmd.words) == 1 || oneOf(cmd.words[1], "-p", "-x", "-0") && cmd.words[0] != "set"
	}
	return oneOf(cmd.words[0], "cat", "head", "tail", "sed", "grep", "rg") && slices.ContainsFunc(cmd.words[1:], func(word string) bool {
		name := path.Base(word)
		return name == "environ" || name == ".env" || strings.HasPrefix(name, ".env.")
	})
}

// covers reports whether other would pass if cmd passed: cmd is the same check, or the same
// check with fewer filters. A command in a loop covers nothing, because its arguments are
// unknown.
func (cmd simpleCommand) covers(other simpleCommand) bool {
	if cmd.inLoop || cmd.words[0] != other.words[0] {
		return false
	}
	if len(cmd.words) > 1 && len(other.words) > 1 && oneOf(cmd.words[0], "go", "cargo") &&
		oneOf(cmd.words[1], "test", "vet", "clippy") && oneOf(other.words[1], "build", "check") { // these compile first
		cmd.words, cmd.kind = slices.Concat(other.words[:2], cmd.words[2:]), other.kind
	}
	if cmd.kind != other.kind {
		return false
	}
	if len(cmd.words) == 1 && cmd.words[0] == "make" || len(cmd.words) == 2 && cmd.words[0] == "go" {
		return slices.Equal(cmd.words, other.words) // `make` and `go test` alone run one target, not all
	}
	for i, word := range cmd.words[1:] {
		if i+1 < len(other.words) && word == other.words[i+1] || cmd.words[i] == "-run" && matchesTests(word, other.words) {
			continue
		}
		target := strings.TrimSuffix(strings.TrimSuffix(word, "..."), "/")
		within := func(w string) bool {
			rest, ok := strings.CutPrefix(w, target)
			return ok && (rest == "" || rest[0] == '/' || strings.HasPrefix(rest, "::"))
		}
		matchesAll := oneOf(word, "./...", "--workspace", "--all", "--all-targets", "-race", "-cover", "-x") || word == "." && cmd.words[0] != "go"
		if !matchesAll && !slices.ContainsFunc(other.words[1:], within) {
			return false
		}
	}
	return true
}

// matchesTests reports whether a -run pattern selects every test that another go test does.
func matchesTests(pattern string, other []string) bool {
	i := slices.Index(other, "-run")
	if i < 0 || i+1 == len(other) {
		return false
	}
	for name := range strings.SplitSeq(other[i+1], "|") {
		if !containsAny(name, strings.Split(pattern, "|")...) {
			return false
		}
	}
	return true
}
