package checkpoint

import (
	"path"
	"slices"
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
}

func normalizeWords(words []string) []string {
	kept := words[:0]
	for i := 0; i < len(words); i++ {
		word, first := words[i], len(kept) == 0
		pair := word + " "
		if first && i+1 < len(words) {
			pair += words[i+1]
		}
		switch {
		case !first:
			if !oneOf(word, "-v", "-vv", "-q", "--verbose", "--quiet", "--silent", "--", "-count=1", "--no-color") && !strings.HasPrefix(word, "--tb=") {
				kept = append(kept, word)
			}
		case word == "timeout" || oneOf(pair, "uv run", "poetry run", "pipenv run", "bundle exec", "pnpm exec", "python -m", "python3 -m"):
			i++
		case strings.Contains(word, "="), i+1 < len(words) && oneOf(word, "env", "time", "sudo", "npx", "bunx"):
		default:
			kept = append(kept, path.Base(word))
		}
	}
	if len(kept) > 2 && kept[1] == "run" && oneOf(kept[0], "npm", "pnpm", "yarn", "bun") {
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
		"flake8", "pylint", "eslint", "biome", "golangci-lint", "shellcheck", "webpack", "py_compile", "rubocop":
		return Build
	case "go", "cargo", "npm", "pnpm", "yarn", "bun", "deno", "node", "make", "just", "task", "mvn", "mvnw", "gradle", "gradlew", "dotnet", "swift",
		"xcodebuild", "mix", "rake", "rails", "zig", "bazel", "flutter", "dart", "playwright", "vite", "next", "turbo", "docker", "sbt":
		for _, word := range cmd.words[1:min(len(cmd.words), 4)] {
			switch verb, _, _ := strings.Cut(word, ":"); verb {
			case "test", "tests", "--test", "nextest", "vitest", "jest", "verify", "e2e":
				return Test
			case "build", "compile", "check", "vet", "clippy", "lint", "typecheck", "type-check", "tsc", "package", "assemble":
				return Build
			case "install", "add", "get", "exec":
				return Command
			}
		}
		if program == "make" {
			return Build
		}
	case "sh", "bash", "python", "python3":
		if len(cmd.words) > 1 && isTestScript(path.Base(cmd.words[1])) {
			return Test
		}
	}
	if isTestScript(program) {
		return Test
	}
	return Command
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
	if cmd.inLoop || cmd.words[0] != other.words[0] || cmd.kind != other.kind {
		return false
	}
	if len(cmd.words) == 1 && cmd.words[0] == "make" || len(cmd.words) == 2 && cmd.words[0] == "go" {
		return slices.Equal(cmd.words, other.words) // `make` and `go test` alone run one target, not all
	}
	for _, word := range cmd.words[1:] {
		target := strings.TrimSuffix(strings.TrimSuffix(word, "..."), "/")
		within := func(w string) bool {
			rest, ok := strings.CutPrefix(w, target)
			return ok && (rest == "" || rest[0] == '/' || strings.HasPrefix(rest, "::"))
		}
		matchesAll := oneOf(word, "./...", "--workspace", "--all") || word == "." && cmd.words[0] != "go"
		if !matchesAll && !slices.ContainsFunc(other.words[1:], within) {
			return false
		}
	}
	return true
}
