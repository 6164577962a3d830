package handover

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/harness/all"
	"handoff/internal/service"
)

// "Switch to codex" is said to one agent about the next. If the next agent got it as an
// instruction, it would pass the work on again. The same words can also ask for a change to
// the code, as in "switch to gemini and drop the old client", so what the agent then did decides.

const (
	// maxHeldEvents is how many events may follow a request before the agent is taken to be
	// working on it.
	maxHeldEvents = 40
	// maxAcknowledgement is the length of a message that can only say that the switch begins.
	maxAcknowledgement = 200
	// maxRequest is the length of the longest prompt that is searched for a request.
	maxRequest = 4 << 10
)

// A switchFilter passes on a session's events without the requests to move it to another agent.
type switchFilter struct {
	emit    func(event.Event)
	names   func() []string // of the agents, in lower case
	request func() *regexp.Regexp

	held []event.Event // a prompt that may be a request, and the events after it
	rest string        // what that prompt says besides the request
}

func newSwitchFilter(s *service.Service, emit func(event.Event)) *switchFilter {
	names := sync.OnceValue(func() []string {
		names := agentNames(s)
		for i, name := range names {
			names[i] = strings.ToLower(name)
		}
		slices.Sort(names)
		return slices.Compact(names)
	})
	return &switchFilter{emit: emit, names: names, request: sync.OnceValue(func() *regexp.Regexp { return switchRequest(names()) })}
}

// agentNames returns the names by which the person may call an agent.
func agentNames(s *service.Service) (names []string) {
	backends, _ := backend.List(s) // with a broken config, the harnesses' names remain
	for _, b := range backends {
		names = append(names, b.Name)
	}
	for _, h := range all.Harnesses() {
		if !h.Internal {
			names = append(names, h.Type, h.Title)
		}
	}
	return names
}

// switchRequest returns a pattern for a whole clause that asks for one of the named agents. Its
// first group is the punctuation that ends the clause before.
func switchRequest(names []string) *regexp.Regexp {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, regexp.QuoteMeta(name))
	}
	slices.SortFunc(quoted, func(a, b string) int { return len(b) - len(a) }) // the first that matches is taken
	const (
		polite = `(?:(?:ok(?:ay)?|please|now|then|and|so|just|let['’]?s|can you|could you|请|帮我|现在|然后|那就|我们)[ ,，]*)*`
		work   = `(?: (?:this|it|the|this task|the task|the work|this session|everything))?`
		end    = `(?:,? (?:now|please|instead|from here))*[ 吧了]*(?:$|[.!?](?:\s+|$)|[,;:\n。！？，；：]\s*(?:and |then )*| (?:and|then) (?:then )?|并且?|然后)`
	)
	clause := strings.NewReplacer("NAME", `(?:`+strings.Join(quoted, "|")+`)`, "WORK", work).Replace(
		`(?:switch|move|hand ?off|hand ?over|hand|pass)WORK(?: (?:over|back|off))? to NAME|(?:continue|go on|carry on)WORK (?:in|on|with) NAME|` +
			`(?:let|have) NAME (?:takeWORK over|continue|carry out th(?:is|e) plan)|get a second opinion from NAME|handoff(?: switch)? NAME|` +
			`(?:把(?:这个)?(?:任务|工作|会话))?(?:切换|切|换|转|交|改)[到成给至回用]? ?NAME(?: ?(?:继续|接手))?|[让用] ?NAME ?来?(?:接手|继续|复查|执行这个计划)`)
	command := `^[/$](?:skill:)?handoff(?::handoff)?(?:\s+(?:to\s+)?(?:` + strings.Join(quoted, "|") + `):?)?(?:$|[\s,.，。：]+(?:and |then )*)`
	return regexp.MustCompile(`(?i)` + command + `|(^|[.!?,;] |[\n。！？，；]| and )\s*` + polite + `(?:` + clause + `)` + end)
}

var switchCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s/\\;&|('"])handoff(?:\.exe)?['"]? switch\b`)
})

func runsSwitch(line string) bool {
	return strings.Contains(line, " switch") && switchCommand().MatchString(line)
}

func (f *switchFilter) add(e event.Event) {
	switch {
	case e.Kind == event.Prompt && !e.Reply && !e.Subagent:
		f.release(f.rest == "" || !f.answered())
		f.hold(e)
	case e.Kind == event.Command && (f.held != nil || e.Outcome == event.Unknown) && runsSwitch(e.Text):
		f.release(true) // without the command, which the next agent must not run again
	case f.held == nil:
		f.emit(e)
	default:
		f.held = append(f.held, e)
		if e.Kind == event.Edit || len(f.held) > maxHeldEvents {
			f.release(false)
		}
	}
}

// finish must be called after the last event.
func (f *switchFilter) finish() { f.release(true) }

// hold emits a prompt, or keeps it back if it has the words of a request.
func (f *switchFilter) hold(prompt event.Event) {
	words := strings.TrimSpace(prompt.Text)
	var match []int
	if len(words) <= maxRequest && f.maySwitch(words) {
		match = f.request().FindStringSubmatchIndex(words)
	}
	if match == nil {
		f.emit(prompt)
		return
	}
	before := strings.TrimSuffix(words[:max(match[3], 0)], "and ")
	f.held, f.rest = []event.Event{prompt}, strings.Trim(before+words[match[1]:], " \n,;，；")
}

// maySwitch is a cheap test that spares most prompts the pattern, which is slow to compile and to run.
func (f *switchFilter) maySwitch(prompt string) bool {
	prompt = strings.ToLower(prompt)
	has := func(word string) bool { return strings.Contains(prompt, word) }
	verbs := []string{"switch", "move ", "hand", "pass ", "continue", "go on", "carry o", " over", "opinion", "切", "换", "转", "交", "改", "让", "用"}
	return has("handoff") || slices.ContainsFunc(verbs, has) && slices.ContainsFunc(f.names(), has)
}

func (f *switchFilter) answered() bool {
	return slices.ContainsFunc(f.held, func(e event.Event) bool { return e.Kind == event.Message })
}

// release emits the held events. If their prompt was a request to switch, it leaves out the
// request and what the agent did only to carry it out.
func (f *switchFilter) release(wasRequest bool) {
	for i, e := range f.held {
		switch {
		case !wasRequest:
		case i == 0 && f.rest != "":
			e.Text = f.rest
		case i == 0, e.Kind == event.ToolCall && strings.Contains(e.Text, "handoff"),
			e.Kind == event.Message && f.rest == "" && len(e.Text) <= maxAcknowledgement:
			continue
		}
		f.emit(e)
	}
	f.held, f.rest = nil, ""
}
