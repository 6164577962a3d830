package redact

import (
	"slices"
	"strings"
	"sync"
)

// passwordFlags maps programs to the flags that give them a password. A flag without a space
// after it is joined to its value.
var passwordFlags = sync.OnceValue(func() map[string][]string {
	return map[string][]string{
		"mysql": {" -p"}, "mariadb": {" -p"}, "sshpass": {" -p ", " -p"}, "mongo": {" -p "}, " login ": {" -p "}, "redis-cli": {" -a "},
		"sqlcmd": {" -P "}, "zip ": {" -P "}, "7z ": {" -p"}, "ldap": {" -w "}, "to-securestring": {" -String ", " "},
		"curl": {" -u ", " --user ", " -u", " --user=", " --proxy-user "},
	}
})

// findInCommand finds the password in the arguments of the program that the keyword names.
func findInCommand(s string, from, to int) (span, bool) {
	program := strings.ToLower(s[from:to])
	flags, start := passwordFlags()[program], to-1
	line := commandLine(following(s, start, 400))
	if (program == " login " || program == "mongo") && !containsAny(line, " -u ", " --user") {
		return span{}, false // these are also ordinary words, and -p has other meanings
	}
	for _, flag := range flags {
		_, argument, ok := strings.Cut(line, flag)
		if !ok {
			continue
		}
		at := start + len(line) - len(argument)
		value := argument[:prefixLength(argument, func(c byte) bool { return c > ' ' && c <= '~' && c != '"' && c != '`' })]
		if hasAnyPrefix(argument, `"`, "'") {
			at++
			value, _, _ = strings.Cut(argument[1:], argument[:1])
		}
		if program == "curl" { // USER:PASSWORD, or a key in the place of the user
			if user, password, _ := strings.Cut(value, ":"); password != "" || !isRandom(user) {
				at, value = at+len(user)+1, password
			}
		}
		isPorts := strings.Contains(value, ":") && strings.Trim(value, "0123456789.:") == ""
		isOption := slices.Contains([]string{"-print", "-print0", "-prune", "-parallel"}, flag[1:]+value) // of a command that only names the program
		return span{at, at + len(value)}, !isPorts && !isOption && isLiteral(value) && value[0] != '-'
	}
	return span{}, false
}

// commandLine returns s up to the end of its first command.
func commandLine(s string) string {
	for i := range len(s) {
		continued := i > 0 && s[i-1] == '\\' || i > 1 && s[i-2:i] == "\\\r"
		if s[i] == '\n' && !continued || (s[i] == ' ' || s[i] == ';') && hasAnyPrefix(s[i:], " | ", " && ", " || ", "; ") {
			return s[:i]
		}
	}
	return s
}

// loginArgument matches a password that is joined to its user, as Oracle's and Samba's programs take it.
var loginArgument = lazyRegexp(`(?:(?:sqlplus|expdp|impdp)(?: +-\w+)* +\w+/|(?:smbclient|rpcclient) [^\n]*?(?:-U ?|--user=)['"]?[\w.\\/-]+%)([^\s@'"]+)`)

// pipedPassword matches a password that is echoed into a program that reads one.
var pipedPassword = lazyRegexp(`\b(?:echo|printf) +(?:-n +)?["']?([^\s"'|]+)["']? *\|[^|\n]*(?:sudo -S|--password-stdin|chpasswd)`)
