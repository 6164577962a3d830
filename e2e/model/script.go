package model

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// A Request is what an agent asked the model, in any wire format.
type Request struct {
	Model      string
	Credential string   // the key or bearer token
	Prompt     string   // the latest user text, without what the agent injects
	Results    []string // the tool results since Prompt
	Text       string   // all text: instructions, history and tool results
	Tools      []string // the names of the tools on offer
	Compacting bool     // whether it asks for a summary of the conversation
	Header     http.Header
	Body       []byte

	path    string
	offered []tool
}

// A Reply is what the model does. Think, Say and one call combine; the zero
// Reply says "ok".
type Reply struct {
	Think string
	Say   string

	Shell string // run a command with the agent's shell tool
	Write *File  // create a file with the agent's edit tool
	Tool  string // call a tool by name; mcp__SERVER__TOOL works everywhere
	// Input is Tool's arguments, or a string for a free-form tool. With Shell, a
	// map[string]any of further arguments.
	Input any

	Usage Usage // the zero Usage reports 100 tokens in and 10 out
	// LateUsage reports the output tokens only at the end of a stream, as Anthropic does.
	LateUsage bool

	// Status fails the request. 200 sends the error inside the stream.
	Status     int
	Error      string    // the failure's message
	Code       string    // the failure's code, where Status does not imply one
	Body       string    // the failure's whole body, in place of Error and Code
	RetryAfter int       // the failure's Retry-After header, in seconds
	Limit      time.Time // report a subscription's usage limit, which resets then
	Hang       bool      // never answer
	Drop       bool      // close the connection without an answer
}

// A File is a file for the agent to write.
type File struct{ Path, Content string }

// Usage is the token counts that a reply reports. Input excludes Cached.
type Usage struct{ Input, Output, Cached int }

// A Script chooses each reply from the content of the request, not from the order of
// requests, so that retries and parallel agents do not confuse it. It may be called
// concurrently, and may block to delay a reply.
type Script func(Request) Reply

// A Rule is one part of a script. It returns false for a request that it does not
// handle.
type Rule func(Request) (Reply, bool)

// On handles prompts that contain text. It replies with the first step, and then with
// the next step after each tool result. Every step except the last should therefore
// call a tool.
func On(text string, steps ...Reply) Rule {
	return func(r Request) (Reply, bool) {
		if !strings.Contains(r.Prompt, text) || len(r.Results) >= len(steps) {
			return Reply{}, false
		}
		return steps[len(r.Results)], true
	}
}

// Rules replies with the first rule that matches, and otherwise says "ok". Rules do not
// apply to requests for a summary, or to requests without tools, such as those for a
// title.
func Rules(rules ...Rule) Script {
	return func(r Request) Reply {
		if r.Compacting {
			return Reply{Say: "<summary>The conversation so far.</summary>"}
		}
		for _, rule := range rules {
			if reply, ok := rule(r); ok && len(r.Tools) > 0 {
				return reply
			}
		}
		return Reply{}
	}
}

// Always gives every request the same reply.
func Always(reply Reply) Script { return func(Request) Reply { return reply } }

// addUserText adds user text to the request. Text that starts with one of the injected
// prefixes was added by the agent, and does not become the Prompt.
func (r *Request) addUserText(text string, injected ...string) {
	r.addText(text)
	if !slices.ContainsFunc(injected, func(mark string) bool { return strings.HasPrefix(text, mark) }) {
		r.Prompt, r.Results = text, nil
	}
}

func (r *Request) addToolResult(text string) {
	r.addText(text)
	r.Results = append(r.Results, text)
}

func (r *Request) addText(text string) { r.Text += text + "\n" }

func (r Reply) callsTool() bool { return r.Shell != "" || r.Write != nil || r.Tool != "" }

func (r Reply) withDefaults() Reply {
	if r.Say == "" && !r.callsTool() {
		r.Say = "ok"
	}
	if r.Usage == (Usage{}) {
		r.Usage = Usage{Input: 100, Output: 10}
	}
	if !r.Limit.IsZero() {
		r.Status = http.StatusTooManyRequests
	}
	if r.Error == "" {
		r.Error = "scripted failure: " + http.StatusText(r.Status)
	}
	return r
}
