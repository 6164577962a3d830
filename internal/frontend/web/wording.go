package web

import (
	"regexp"
	"sync"
)

// Messages from below the front ends name commands and flags. This file gives the page's
// controls in their place.

type rewording struct {
	pattern *regexp.Regexp
	text    string
}

// rewordings are applied in order.
var rewordings = sync.OnceValue(func() (list []rewording) {
	for _, pair := range [][2]string{
		// The next step after a failure.
		{"Choose another model: .* --model MODEL`", "Choose another model in the message box, and go on with “Side task”"},
		{"Go on with `handoff resume \\S+` and a longer --timeout", "Go on with “Retry”"},
		{"Mend the command, and go on with `handoff resume \\S+` and --setup COMMAND", "Mend what the command needs, and go on with “Retry”"},
		{", with --setup COMMAND or .worktreeinclude", ", with the project's `setup` in the config or with .worktreeinclude"},
		{"Wait for it with `handoff wait \\S+`, or stop it with `handoff cancel \\S+`", "Wait for it, or end it with “Stop”"},
		{"have the agent do that with `handoff resume \\S+`", "ask the agent to do that"},
		{"Send the prompt again with `handoff resume`", "Send it again with “Retry”"},
		{"`handoff retry \\S+`, or with `handoff resume \\S+` and words of your own", "“Retry”, or with a message of your own"},
		{"After `handoff retry (\\S+)`", "After “Retry” in $1"},
		{"(Follow it up|Go on with it) with `handoff resume \\S+`", "$1 with a new message"},
		{"`handoff (resume|retry) \\S+`", "“Retry”"},
		{"`handoff switch \\S+ --from \\S+`", "“Switch”"},
		{"`handoff run --from( \\S+)?`", "“Side task”"},
		{"`handoff switch --host local --from \\S+`", "“Switch”"},
		{"then run “Retry”", "then go on with “Retry”"},
		{"login with `handoff doctor`", "login in “Settings”"},

		// Changes.
		{"`handoff land \\S+ --resolve`", "“Resolve and land”"},
		{"`handoff apply`", "“Apply to your files”"},
		{"`handoff discard \\S+`", "“Discard”"},
		{"with `handoff diff \\S+ --task`", "in “Changes”"},
		{"with --onto( BRANCH)?", "in “Land on”"},
		{"; --force undoes it here too", ""},

		// The message box.
		{"with --cwd", "in “Folder”"},
		{"leave out --worktree", "turn “In a worktree” off"},
		{"with --access; `handoff backends` shows", "in “Access”, which shows"},
		{"Give a file, - for standard input, or --text WORDS", "Write a message"},
		{"Give the answer: `handoff approve \\S+ ANSWER`", "Choose an answer, or write one"},

		// A new task's other options.
		{"(?s)^--attempts, --escalate and --check-timeout act on a check.*", "“Attempts” counts how often the work may be rejected\nAdd a check or a reviewer, or leave it empty."},
		{"^--attempts must", "“Attempts” must"},
		{"(?s)^--land would land every backend's work.*", "“Land it when it passes” would land every backend's work\nTurn it off, and pick one when you compare them."},
		{"^--backend names", "the task has"},
		{"^--after names (\\d+) runs", "“Wait for” names $1 tasks"},
		{"(out of|named in) --after", "$1 “Wait for”"},
		{"was run with --worktree", "works in a worktree"},
		{"for --review", "as the reviewer"},

		// Settings.
		{"add it with --key-env; to send your login, with --login", "edit it and fill in “Key variable”; to send your login, turn on “Send my login”"},
		{"^both --login and --key-env", "both “Send my login” and “Key variable”"},
		{"^--key-env takes", "“Key variable” takes"},
		{"Give the key with --key-env", "Name the key's variable in “Key variable”"},
		{"^--url must", "“Server” must"},
		{"^--inherit-env takes", "“Follow my shell” takes"},
		{"with `handoff models use \\S+ MODEL`", "in “Settings”"},
		{"Give it after --\\.", "Fill in “Command”."},
		{"Change to one, or leave --project out", "Choose “Every project”"},
		{"with `handoff skills add --replace`", "by turning on “Replace a skill of the same name”"},
		{"(name one|name another harness) with --harness", "$1 in “For”"},
		{", or choose another copy with --harness or --project", ""},
	} {
		list = append(list, rewording{regexp.MustCompile(pair[0]), pair[1]})
	}
	return list
})

// nameControls replaces the commands and flags in message that the page has a control for.
func nameControls(message string) string {
	for _, r := range rewordings() {
		message = r.pattern.ReplaceAllString(message, r.text)
	}
	return message
}

// adviceWithFlag matches a last line that gives a flag outside a whole command.
var adviceWithFlag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\n[A-Z](?:[^`\n]|`[^`\n]*`)* --[a-z][^\n]*\\.$")
})

// reword returns an error or a warning for the page. It drops advice to give a flag that
// has no control. A whole command stays, since it can be run in a terminal.
func reword(message string) string {
	if message == "" {
		return ""
	}
	return adviceWithFlag().ReplaceAllString(nameControls(message), "")
}
