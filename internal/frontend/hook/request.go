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
	{"/handoff ", ""}, {"$handoff ", ""},
	{"switch to ", ""}, {"continue this in ", ""}, {"continue in ", ""}, {"let ", " take over"},
	{"切换到", "继续"}, {"切换到", ""}, {"切到", ""}, {"换到", ""}, {"换成", ""}, {"换", "继续"}, {"让", "接手"},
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
		name = strings.TrimSpace(name)
		if begins && ends && name != "" && !strings.Contains(name, " ") {
			return switchRequest{backend: name, command: strings.HasSuffix(form[0], "handoff "), chinese: form[0][0] >= utf8.RuneSelf}, true
		}
	}
	return switchRequest{}, false
}
