package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/plumbing/home"
)

const (
	tokenVariable = "ANTHROPIC_AUTH_TOKEN"
	// minSecret keeps the stand-in tokens of local servers, such as "none", from
	// being scrubbed out of ordinary text.
	minSecret = 8
)

// HasToken reports whether the config gives the backend a token, even an empty
// one, in place of the user's own login.
func (b Backend) HasToken() bool {
	_, set := b.Env[tokenVariable]
	_, written := b.templates[place{"env", tokenVariable}]
	return set || written
}

// CheckToken refuses a backend whose config gives it a token that is empty or
// still a placeholder such as <your token>.
func (b Backend) CheckToken() error {
	if !b.HasToken() || isFilledIn(b.Env[tokenVariable]) {
		return nil
	}
	file := cmp.Or(home.Tilde(b.file), "the config")
	for _, p := range b.templates[place{"env", tokenVariable}] {
		if p.variable != "" {
			return fmt.Errorf("backend %q has no token\nSet %s, or edit %s.", b.Name, p.variable, file)
		}
	}
	return fmt.Errorf("backend %q has no token\nFill in its %s in %s.", b.Name, tokenVariable, file)
}

func isFilledIn(token string) bool {
	token = strings.TrimSpace(token)
	return token != "" && token[0] != '<'
}

// Secrets returns the credentials of every backend, longest first.
func (c *Config) Secrets() []string {
	var secrets []string
	for _, b := range c.Backends {
		secrets = append(secrets, b.Secrets()...)
	}
	return longestFirst(secrets)
}

// Secrets returns the values of the backend's credentials, longest first, so that
// replacing them in order leaves no part of one behind.
func (b Backend) Secrets() []string {
	var secrets []string
	for name, value := range b.Env {
		if IsCredential(name) {
			secrets = append(secrets, strings.TrimSpace(value))
		}
	}
	for _, p := range b.secretPieces() {
		secrets = append(secrets, strings.TrimSpace(p.text))
	}
	return longestFirst(slices.DeleteFunc(secrets, func(s string) bool { return len(s) < minSecret || !isFilledIn(s) }))
}

// SecretVars returns, sorted, the caller's variables that the backend reads its
// credentials from, whether or not they are set.
func (b Backend) SecretVars() []string {
	var names []string
	for _, p := range b.secretPieces() {
		names = append(names, p.variable)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (b Backend) secretPieces() []piece {
	var pieces []piece
	for at, t := range b.templates {
		pieces = append(pieces, t.secrets(IsCredential(at.key))...)
	}
	return pieces
}

// secrets returns the variables of t that hold credentials: those named like one
// and, if t is itself a credential, all but the ones that every program needs.
func (t template) secrets(credential bool) []piece {
	return slices.DeleteFunc(slices.Clone(t), func(p piece) bool {
		switch p.variable {
		case "", "HOME", "USER", "LOGNAME", "USERNAME", "USERPROFILE", "APPDATA", "PATH", "PWD", "TMPDIR", "XDG_CONFIG_HOME":
			return true
		}
		return !credential && !IsCredential(p.variable)
	})
}

// IsCredential judges a variable by the words of its name: API_KEY is one, and
// API_KEY_FILE and MAX_OUTPUT_TOKENS are not.
func IsCredential(name string) bool {
	words := strings.Split(strings.ToUpper(name), "_")
	switch words[len(words)-1] {
	case "FILE", "PATH", "DIR", "HOME", "SOCK", "URL", "HELPER", "MS", "LIMIT", "TYPE", "MODE", "METHOD":
		return false
	case "AUTH", "AUTHORIZATION", "HEADERS", "PAT", "PASS", "COOKIE", "CREDENTIAL", "CREDENTIALS":
		return true
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE"}, func(end string) bool {
			return strings.HasSuffix(word, end)
		})
	})
}

func longestFirst(values []string) []string {
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(values)
}
