package harness

import (
	"path/filepath"
	"regexp"
	"strings"

	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/text"
)

// A WindowsShell says which shell runs a harness's hooks on Windows.
type WindowsShell int

// The shells.
const (
	AnyShell   WindowsShell = iota // Git Bash, PowerShell or cmd.exe, by what the user has
	PowerShell                     // version 5.1 or later
)

// What follows the harness's type in a hook's command. PowerShell 5.1 has no "||". In
// cmd.exe a semicolon separates nothing, and the hook ignores the extra arguments.
const (
	posixEnding      = " || exit 0"
	powerShellEnding = "; exit 0"
	anyShellEnding   = " ; exit 0"
)

// HookCommand returns the shell command by which a harness calls handoff's hook. Except in
// cmd.exe, it succeeds even when the program is gone, so that it never blocks the harness.
func HookCommand(program, harnessType string, shell WindowsShell) string {
	arguments := " hook " + harnessType
	if !paths.IsWindows(program) {
		return text.ShellQuote(filepath.ToSlash(program)) + arguments + posixEnding
	}
	program = strings.ReplaceAll(program, `\`, "/")
	if shell == PowerShell {
		// PowerShell also reads curly quotes as quotes.
		return "& '" + regexp.MustCompile(`['‘’‚‛]`).ReplaceAllString(program, "$0$0") + "'" + arguments + powerShellEnding
	}
	return quoteForAnyShell(program) + arguments + anyShellEnding
}

// quoteForAnyShell quotes each name in a path that needs it. The path never begins with a
// quote, which PowerShell would read as a string and not as a command.
func quoteForAnyShell(path string) string {
	names := strings.Split(path, "/")
	for i, name := range names {
		switch {
		case strings.ContainsAny(name, "$`“”„"): // these are special inside double quotes, so cmd.exe cannot be served too
			names[i] = "'" + strings.ReplaceAll(name, "'", `'"'"'`) + "'"
		case name != "" && text.ShellQuote(name) != name || strings.Contains(name, ","):
			names[i] = `"` + name + `"`
		}
	}
	return strings.Join(names, "/")
}

// IsHookCommand reports whether HookCommand returns command, on some system, for some path
// to a program named handoff.
func IsHookCommand(command, harnessType string) bool {
	for _, ending := range []string{posixEnding, powerShellEnding, anyShellEnding} {
		word, ok := strings.CutSuffix(command, " hook "+harnessType+ending)
		if !ok {
			continue
		}
		if ending == powerShellEnding {
			word = strings.TrimPrefix(word, "& ")
		}
		unquoted := regexp.MustCompile(`\\'|'[^']*'|"[^"]*"`).ReplaceAllString(word, "")
		named := strings.HasSuffix(strings.TrimSuffix(strings.TrimSuffix(word, "'"), ".exe"), "/handoff")
		return named && !strings.Contains(unquoted, " ") && (ending == posixEnding || paths.IsWindows(windowsForm(word)))
	}
	return false
}

func windowsForm(word string) string {
	return strings.ReplaceAll(strings.TrimPrefix(word, "'"), "/", `\`)
}
