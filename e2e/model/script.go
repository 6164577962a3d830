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

	// Status fails the request. 200 sends the error inside the stream.
	Status int
	Error  string    // the failure's message
	Code   string    // the failure's code, where Status does not imply one
	Limit  time.Time // report a subscription's usage limit, which resets then
	Hang   bool      // never answer
	Drop   bool      // close the connection without an answer
}

// A File is a file for the agent to write.
type File struct{ Path, Content string }

// Usage is the token counts that a reply reports. Input excludes Cached.
type Usage struct{ Input, Output, Cached int }

// A Script decides each reply from the content of its request, so that retries
// and parallel agents cannot put it out of step. It may be called concurrently,
// and may block to hold a reply back.
type Script func(Request) Reply

// A Rule is a part of a script, which answers only the requests that it knows.
type Rule func(Request) (Reply, bool)

// On answers a prompt that contains text with steps, one for each tool result
// since that prompt. Every step but the last should therefore call a tool.
func On(text string, steps ...Reply) Rule {
	return func(r Request) (Reply, bool) {
		if !strings.Contains(r.Prompt, text) || len(r.Results) >= len(steps) {
			return Reply{}, false
		}
		return steps[len(r.Results)], true
	}
}

// Rules answers by the first rule that applies, and otherwise says "ok". An
// agent's requests for a summary, or without tools as for a title, meet no rule.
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

// hear adds a piece of user text to the request. Text that opens with one of
// injected is the agent's own, and no prompt.
func (r *Request) hear(text string, injected ...string) {
	r.see(text)
	if !slices.ContainsFunc(injected, func(mark string) bool { return strings.HasPrefix(text, mark) }) {
		r.Prompt, r.Results = text, nil
	}
}

func (r *Request) result(text string) {
	r.see(text)
	r.Results = append(r.Results, text)
}

func (r *Request) see(text string) { r.Text += text + "\n" }

func (r Reply) calls() bool { return r.Shell != "" || r.Write != nil || r.Tool != "" }

func (r Reply) withDefaults() Reply {
	if r.Say == "" && !r.calls() {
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
