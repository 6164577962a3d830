package mcplist

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"handoff/internal/config"
	"handoff/internal/redact"
)

const (
	// maxNameLength leaves room for the tool's own name. Models accept at most 64
	// characters for the server name and tool name together.
	maxNameLength = 32
	// maxCommandBytes limits the size of a command with its arguments.
	maxCommandBytes = 8 << 10
	// ReservedName is the name of handoff's own server. Harnesses match a tool to its
	// server by prefix, so any server whose name starts with it would be trusted like
	// handoff's.
	ReservedName = "handoff"

	letters      = "abcdefghijklmnopqrstuvwxyz"
	digits       = "0123456789"
	secretAdvice = "Put it in your environment, or in a script that sets it and starts the server."
)

func checkName(name string) error {
	lower := strings.ToLower(name)
	switch {
	case name == "" || len(name) != len(lower) || len(name) > maxNameLength || strings.Trim(lower, letters+digits+"-_") != "" || strings.Trim(name, "-_") != name || strings.Contains(name, "__"):
		return fmt.Errorf("%q cannot name an MCP server\nUse up to %d letters and digits, joined by - or _.", name, maxNameLength)
	case strings.HasPrefix(lower, ReservedName):
		return fmt.Errorf("a name that begins with %q is kept for handoff's own server\nChoose another.", ReservedName)
	}
	return nil
}

// checkCommand returns an error if command cannot start a stdio server, or contains a
// secret. Its errors never quote the command.
func checkCommand(command, secrets []string) error {
	line := strings.Join(command, " ")
	switch {
	case len(command) == 0 || strings.TrimSpace(command[0]) == "":
		return errors.New("an MCP server needs a command\nGive it after --.")
	case len(line) > maxCommandBytes:
		return fmt.Errorf("the command is over the limit of %d KB\nPut it in a script.", maxCommandBytes>>10)
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		return errors.New("the command is not UTF-8 text\nPut it in a script.")
	case strings.Contains(command[0], "://"):
		return errors.New("handoff passes on only servers that speak on standard input and output\nAdd a remote one in each harness's own settings.")
	}
	// Split on punctuation too, to check the words inside shell scripts and JSON.
	words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("{},;", r) })
	for i, word := range words {
		if setsVariable(words[:i], word) {
			return errors.New("the command sets an environment variable, and handoff stores no such value\n" + secretAdvice)
		}
		if containsCredential(word, words[i+1:]) {
			return errSecret()
		}
	}
	if redact.New(secrets).String(line) != line {
		return errSecret()
	}
	return nil
}

func errSecret() error {
	return errors.New("the command holds a token or a password, and handoff stores none\n" + secretAdvice)
}

// setsVariable reports whether word sets an environment variable, as in NAME=VALUE. The
// preceding words are in before.
func setsVariable(before []string, word string) bool {
	word, flagged := strings.CutPrefix(strings.TrimLeft(word, `"'`), "--env=")
	name, _, assigns := strings.Cut(word, "=")
	if !assigns || name == "" || strings.Trim(strings.ToLower(name), letters+digits+"_") != "" {
		return false
	}
	return flagged || name == strings.ToUpper(name) || len(before) == 0 ||
		slices.Contains([]string{"env", "export", "-e", "--env"}, filepath.Base(before[len(before)-1]))
}

// containsCredential reports whether word is a URL with a credential. It also reports
// an option, header or JSON field that has a value and a name like a credential's.
func containsCredential(word string, after []string) bool {
	if scheme := strings.Index(word, "://"); scheme >= 0 {
		if u, err := url.Parse("url" + strings.TrimRight(word[scheme:], `"'`)); err == nil {
			_, found := u.User.Password()
			for name := range u.Query() {
				found = found || isCredentialName(name)
			}
			return found
		}
	}
	name, value, assigns := strings.Cut(strings.TrimLeft(word, `"'`), "=")
	if field, rest, found := strings.Cut(name, ":"); found && (rest == "" || strings.HasSuffix(field, `"`)) { // otherwise the colon starts a container image's tag
		name, value, assigns = field, rest, true
	}
	if value == "" && len(after) > 0 && !strings.HasPrefix(after[0], "-") {
		value = after[0]
	}
	if name == "--header" || name == "-H" {
		name, _, _ = strings.Cut(value, ":")
		return isCredentialName(name)
	}
	return (assigns || strings.HasPrefix(name, "-")) && value != "" && isCredentialName(name)
}

// isCredentialName applies config.IsCredential to the name of an option or header. It
// excludes package and image names, which can contain any word, and options that only
// say where to find a credential.
func isCredentialName(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(`-_"'`, r) })
	return len(words) > 0 && !strings.ContainsAny(name, "/@") && words[0] != "no" &&
		!slices.Contains([]string{"env", "var", "command", "cmd", "stdin", "server", "mcp"}, words[len(words)-1]) &&
		config.IsCredential(strings.Join(words, "_"))
}
