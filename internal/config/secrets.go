package config

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/plumbing/home"
)

// minSecretLength is the length of the shortest value that counts as a secret. Local
// servers use dummy tokens such as "none", and those words must not be redacted from
// ordinary text.
const minSecretLength = 8

// Names reports whether the backend's env has a variable, even an empty one.
func (b Backend) Names(variable string) bool {
	_, set := b.Env[variable]
	_, written := b.templates[fieldKey{"env", variable}]
	return set || written
}

// Fills reports whether the backend's env gives a variable a value that is neither empty
// nor a placeholder such as <your token>.
func (b Backend) Fills(variable string) bool { return isFilledIn(b.Env[variable]) }

// Source returns the first ${NAME} in the value of one of the backend's variables, or "".
func (b Backend) Source(variable string) string {
	for _, p := range b.templates[fieldKey{"env", variable}] {
		if p.variable != "" {
			return p.variable
		}
	}
	return ""
}

// File names the config file that defines the backend, for a message.
func (b Backend) File() string { return cmp.Or(home.Abbreviate(b.file), "the config") }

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
	for _, env := range []map[string]string{b.Env, b.Inherited} {
		for name, value := range env {
			if IsCredential(name) {
				secrets = append(secrets, strings.TrimSpace(value))
			}
		}
	}
	for _, p := range b.secretSegments() {
		secrets = append(secrets, strings.TrimSpace(p.text))
	}
	return longestFirst(slices.DeleteFunc(secrets, func(s string) bool { return len(s) < minSecretLength || !isFilledIn(s) }))
}

// SecretVars returns the sorted names of the environment variables that the backend
// reads its credentials from, whether or not they are set.
func (b Backend) SecretVars() []string {
	var names []string
	for _, p := range b.secretSegments() {
		names = append(names, p.variable)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (b Backend) secretSegments() []segment {
	var pieces []segment
	for at, t := range b.templates {
		pieces = append(pieces, t.secrets(IsCredential(at.key))...)
	}
	return pieces
}

// secrets returns the segments of t that come from variables holding credentials.
// Normally these are the variables whose names look like credentials. If t itself is a
// credential, they are all its variables except common ones such as HOME.
func (t template) secrets(credential bool) []segment {
	return slices.DeleteFunc(slices.Clone(t), func(p segment) bool {
		switch p.variable {
		case "", "HOME", "USER", "LOGNAME", "USERNAME", "USERPROFILE", "APPDATA", "PATH", "PWD", "TMPDIR", "XDG_CONFIG_HOME":
			return true
		}
		return !credential && !IsCredential(p.variable)
	})
}

// IsCredential reports whether a variable's name looks like a credential. API_KEY does;
// API_KEY_FILE and MAX_OUTPUT_TOKENS do not.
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
