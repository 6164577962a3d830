package hook

import (
	"strings"
	"unicode/utf8"
)

// A switchRequest is a prompt that asks for a switch, and for nothing else.
type switchRequest struct {
	backend string
	// command is true for /handoff. Its name is meant as a backend, even a misspelt one,
	// while "switch to main" may well mean a branch.
	command bool
	chinese bool
}

// maxRequest is the length in bytes of the longest prompt that can be a switchRequest.
const maxRequest = 120

// switchForms are the wordings of a request, as the texts before and after the backend's name.
var switchForms = [...][2]string{
	{"/handoff ", ""}, {"$handoff ", ""}, {"/skill:handoff ", ""}, {"/handoff:handoff ", ""}, {"handoff switch ", ""},
	{"switch to ", ""}, {"switch back to ", ""}, {"switch over to ", ""}, {"hand off to ", ""}, {"hand over to ", ""}, {"handoff to ", ""},
	{"continue this in ", ""}, {"continue in ", ""}, {"continue with ", ""}, {"let ", " take over"},
	{"切换到", "继续"}, {"切换到", ""}, {"切换回", ""}, {"切到", ""}, {"切回", ""}, {"换到", ""}, {"换成", ""}, {"换回", ""}, {"交给", ""},
	{"换", "继续"}, {"用", "继续"}, {"让", "接手"},
}

// parseSwitchRequest ignores letter case, spacing, "please" and the closing punctuation.
func parseSwitchRequest(prompt string) (switchRequest, bool) {
	if len(prompt) > maxRequest {
		return switchRequest{}, false
	}
	words := strings.TrimRight(strings.Join(strings.Fields(strings.ToLower(prompt)), " "), ".!。！ ")
	words = strings.TrimPrefix(strings.TrimPrefix(words, "please "), "请")
	words = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(words, " please"), "吧"), ", ")
	for _, form := range switchForms {
		rest, begins := strings.CutPrefix(words, form[0])
		name, ends := strings.CutSuffix(rest, form[1])
		name, command := strings.TrimSpace(name), strings.HasSuffix(form[0], "handoff ")
		if command {
			name = strings.TrimPrefix(name, "to ")
		}
		if begins && ends && name != "" && !strings.Contains(name, " ") {
			return switchRequest{backend: name, command: command, chinese: form[0][0] >= utf8.RuneSelf}, true
		}
	}
	return switchRequest{}, false
}
