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
	// maxName leaves room for a tool's own name in the 64 characters that models take.
	maxName = 32
	// maxCommand is the size in bytes of the longest command with its arguments.
	maxCommand = 8 << 10
	// Own is the name of handoff's own server. Harnesses match a tool to its server by
	// a prefix, so a server whose name began so would be trusted like ours.
	Own = "handoff"

	letters = "abcdefghijklmnopqrstuvwxyz"
	digits  = "0123456789"
	advice  = "Put it in your environment, or in a script that sets it and starts the server."
)

func checkName(name string) error {
	switch lower := strings.ToLower(name); {
	case name == "" || len(name) != len(lower) || len(name) > maxName || strings.Trim(lower, letters+digits+"-_") != "" || strings.Trim(name, "-_") != name || strings.Contains(name, "__"):
		return fmt.Errorf("%q cannot name an MCP server\nUse up to %d letters and digits, joined by - or _.", name, maxName)
	case strings.HasPrefix(lower, Own):
		return fmt.Errorf("a name that begins with %q is kept for handoff's own server\nChoose another.", Own)
	}
	return nil
}

// checkCommand refuses what is no stdio command, or holds a secret. Its errors
// quote nothing of the command.
func checkCommand(command, secrets []string) error {
	line := strings.Join(command, " ")
	switch {
	case len(command) == 0 || strings.TrimSpace(command[0]) == "":
		return errors.New("an MCP server needs a command\nGive it after --.")
	case len(line) > maxCommand:
		return fmt.Errorf("the command is over the limit of %d KB\nPut it in a script.", maxCommand>>10)
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		return errors.New("the command is not UTF-8 text\nPut it in a script.")
	case strings.Contains(command[0], "://"):
		return errors.New("handoff passes on only servers that speak on standard input and output\nAdd a remote one in each harness's own settings.")
	}
	// A shell's script and JSON are searched too.
	words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("{},;", r) })
	for i, word := range words {
		if setsVariable(words[:i], word) {
			return errors.New("the command sets an environment variable, and handoff stores no such value\n" + advice)
		}
		if givesCredential(word, words[i+1:]) {
			return errSecret()
		}
	}
	if redact.New(secrets).String(line) != line {
		return errSecret()
	}
	return nil
}

func errSecret() error {
	return errors.New("the command holds a token or a password, and handoff stores none\n" + advice)
}

// setsVariable reports whether word, after the words before it, is NAME=VALUE.
func setsVariable(before []string, word string) bool {
	word, flagged := strings.CutPrefix(strings.TrimLeft(word, `"'`), "--env=")
	name, _, assigns := strings.Cut(word, "=")
	if !assigns || name == "" || strings.Trim(strings.ToLower(name), letters+digits+"_") != "" {
		return false
	}
	return flagged || name == strings.ToUpper(name) || len(before) == 0 ||
		slices.Contains([]string{"env", "export", "-e", "--env"}, filepath.Base(before[len(before)-1]))
}

// givesCredential reports whether word is a URL with a credential, or an option, a
// header or a JSON field that is named like one and has a value.
func givesCredential(word string, after []string) bool {
	if scheme := strings.Index(word, "://"); scheme >= 0 {
		if u, err := url.Parse("url" + strings.TrimRight(word[scheme:], `"'`)); err == nil {
			_, found := u.User.Password()
			for name := range u.Query() {
				found = found || namesCredential(name)
			}
			return found
		}
	}
	name, value, assigns := strings.Cut(strings.TrimLeft(word, `"'`), "=")
	if field, rest, found := strings.Cut(name, ":"); found && (rest == "" || strings.HasSuffix(field, `"`)) { // else it is an image's tag
		name, value, assigns = field, rest, true
	}
	if value == "" && len(after) > 0 && !strings.HasPrefix(after[0], "-") {
		value = after[0]
	}
	if name == "--header" || name == "-H" {
		name, _, _ = strings.Cut(value, ":")
		return namesCredential(name)
	}
	return (assigns || strings.HasPrefix(name, "-")) && value != "" && namesCredential(name)
}

// namesCredential judges an option or a header as config judges a variable. A package
// or an image may have any name, and an option may say where a credential is.
func namesCredential(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(`-_"'`, r) })
	return len(words) > 0 && !strings.ContainsAny(name, "/@") && words[0] != "no" &&
		!slices.Contains([]string{"env", "var", "command", "cmd", "stdin", "server", "mcp"}, words[len(words)-1]) &&
		config.IsCredential(strings.Join(words, "_"))
}
