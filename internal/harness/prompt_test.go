package harness

import "testing"

func TestTrimElementsLeavesQuotedOnes(t *testing.T) {
	for prompt, want := range map[string]string{
		"<a>x</a>\n<b id=1>y</b> go <a>z</a>\n": "go",
		"why is <a>x</a> here?":                 "why is <a>x</a> here?",
		"<a>never closed":                       "<a>never closed",
		"<ab>x</ab>":                            "<ab>x</ab>",
	} {
		if got := TrimElements(prompt, "a", "b"); got != want {
			t.Errorf("%q became %q", prompt, got)
		}
	}
}

func TestCommandRequest(t *testing.T) {
	for line, want := range map[string]string{
		"/goal  ship it\n": "/goal ship it", "/plan open the cart": "/plan open the cart", "/goal Clear": "", "/plan": "", "/model opus": "", "/compact keep the plan": "",
	} {
		if got := CommandRequest(line); got != want {
			t.Errorf("%q gave %q", line, got)
		}
	}
}
