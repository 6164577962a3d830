package codex

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// maxOpen bounds the calls that await a result; older ones are given up.
const maxOpen = 256

// calls pairs a transcript's tool calls with their results. A result may come as
// an event for the interface, as output for the model, or both; the first settles
// the call.
type calls struct {
	open    []*call
	settled map[string]bool // the ids of the calls that their output settled
}

type callKind int

const (
	otherCall callKind = iota
	commandCall
	patchCall
	planCall
	pollCall   // waits on a command that is still running
	scriptCall // JavaScript that makes further calls
)

type call struct {
	kind    callKind
	id      string
	script  string // instead of an id, that of the script that makes the call
	tool    string
	text    string // the shell line, the patch or the arguments
	dir     string
	steps   []step
	process string // the running command that it is, or polls
	output  string // so far
	inner   int    // how many commands a script spells out
	shown   bool   // some of a script's work is reported by other means
}

// arguments holds those of every tool that we know.
type arguments struct {
	Cmd     prose     `json:"cmd"`
	Command prose     `json:"command"`
	Dir     string    `json:"workdir"`
	Input   string    `json:"input"`
	Plan    []step    `json:"plan"`
	Process jsonl.Raw `json:"session_id"`
}

func newCall(tool, input string) *call {
	c := &call{tool: tool, text: input}
	var a arguments
	if strings.HasPrefix(input, "{") {
		jsonl.DecodeLoosely([]byte(input), &a)
	}
	switch tool {
	case "shell", "shell_command", "exec_command", "local_shell", "container.exec":
		argv := append(a.Cmd, a.Command...) //nolint:gocritic // a is not used again
		c.kind, c.dir, c.text = commandCall, a.Dir, argv.String()
		if len(argv) > 1 {
			c.text = shellLine(argv)
		}
		if len(argv) == 2 && argv[0] == "apply_patch" {
			c.kind, c.text = patchCall, argv[1]
		} else if strings.HasPrefix(c.text, "apply_patch <<") {
			c.kind = patchCall
		}
	case "apply_patch":
		c.kind, c.text = patchCall, cmp.Or(a.Input, input)
	case "update_plan":
		c.kind, c.steps = planCall, a.Plan
	case "write_stdin":
		c.kind, c.process = pollCall, strings.Trim(string(a.Process), `"`)
	case "exec":
		c.kind = scriptCall
	}
	return c
}

func (d *decoder) called(p *payload) {
	tool := cmp.Or(p.Name, "local_shell")
	if strings.HasPrefix(p.Namespace, "mcp__") {
		tool = strings.TrimSuffix(p.Namespace, "__") + "__" + tool
	}
	c := newCall(tool, p.Input)
	c.id = cmp.Or(p.CallID, p.ID)
	begun := []*call{c}
	if c.kind == scriptCall {
		for _, inner := range scriptCalls(c.text) {
			inner.script = c.id
			if inner.kind == commandCall {
				c.inner++
			}
			c.shown, begun = true, append(begun, inner)
		}
	}
	for _, c := range begun[:min(len(begun), maxOpen)] {
		// An earlier attempt that never ended must not be reported after this one.
		d.abandon(func(old *call) bool {
			return old.kind == commandCall && old.process != "" && old.text == c.text || len(d.open) >= maxOpen && old == d.open[0]
		})
		d.open = append(d.open, c)
	}
}

// remove takes the open calls that match out of the list, at most limit of them.
func (d *decoder) remove(limit int, match func(*call) bool) (removed []*call) {
	for _, c := range d.open {
		if len(removed) < limit && match(c) {
			removed = append(removed, c)
		}
	}
	if removed != nil {
		d.open = slices.DeleteFunc(d.open, func(c *call) bool { return slices.Contains(removed, c) })
	}
	return removed
}

// abandon reports the open calls that match, whose result was never recorded.
func (d *decoder) abandon(match func(*call) bool) {
	for _, c := range d.remove(maxOpen, match) {
		d.settle(c, result{outcome: event.Unknown})
	}
}

// claim closes the call that an event for the interface reports: the one with
// its id, else a script's call that is like it. It returns false if the call has
// been reported already.
func (d *decoder) claim(p *payload, like func(*call) bool) bool {
	id := cmp.Or(p.CallID, p.ID)
	if d.remove(1, func(c *call) bool { return c.id == id && id != "" }) == nil {
		d.remove(1, func(c *call) bool { return c.script != "" && like(c) })
		for _, c := range d.open {
			c.shown = true
		}
	}
	reported := d.settled[id]
	d.settled[id] = id != ""
	return !reported
}

func (d *decoder) commandEnded(p *payload) {
	if mentions(p.Source, "user_shell", "interaction") { // the person's own command, or a poll
		return
	}
	e := event.Event{Kind: event.Command, Text: shellLine(p.Command), Output: p.Printed}
	e.Outcome, e.ExitCode = commandOutcome(p.Status, p.ExitCode)
	if e.ExitCode == nil && e.Outcome == event.Failed { // it never began, or was cut short
		e.Outcome = parseResult(e.Output).outcome
		if p.ExitCode == nil && e.Output == "" {
			e.Outcome = event.NotRun
		}
	}
	if d.claim(p, func(c *call) bool { return c.kind == commandCall && c.text == e.Text }) {
		d.emit(e)
	}
}

func (d *decoder) patchEnded(p *payload) {
	outcome := outcomeOf(cmp.Or(p.Status, "failed"))
	if p.Success {
		outcome = event.OK
	}
	if d.claim(p, func(c *call) bool { return c.kind == patchCall }) {
		for _, name := range slices.Sorted(maps.Keys(p.Changes)) {
			c := p.Changes[name]
			c.Path = name
			d.emit(c.within(d.dir).events(outcome)...)
		}
	}
}

func (d *decoder) mcpEnded(p *payload) {
	it := item{Type: "mcpToolCall", Server: p.Server, Tool: p.Tool, Status: p.Status, Arguments: []byte(p.Input), Result: p.Result}
	if d.claim(p, func(*call) bool { return false }) {
		e := it.events()[0]
		e.Output = cmp.Or(p.Error.String(), e.Output)
		if refusedCall(p.Error.String()) {
			e.Outcome = event.NotRun
		}
		d.emit(e)
	}
}

// returned takes the output that the model was given for a call.
func (d *decoder) returned(id string, output prose) {
	i := slices.IndexFunc(d.open, func(c *call) bool { return c.id == id && c.script == "" })
	if i < 0 {
		return
	}
	c, r := d.open[i], result{outcome: event.OK}
	if c.kind == commandCall || c.kind == patchCall || c.kind == pollCall {
		r = parseResult(output.String())
	} else {
		r.output = output.String()
	}
	if c.kind == commandCall && r.process != "" {
		c.process, c.output = r.process, r.output
		return
	}
	d.open = slices.Delete(d.open, i, i+1)
	switch c.kind {
	case scriptCall:
		d.scriptReturned(c, output)
	case pollCall:
		d.polled(c.process, r)
	default:
		d.settle(c, r)
	}
}

func (d *decoder) polled(process string, r result) {
	for _, c := range d.open {
		if c.kind == commandCall && c.process == process && process != "" {
			if r.code == nil {
				c.output = keepOutput(c.output + r.output)
				return
			}
			d.remove(1, func(other *call) bool { return other == c })
			d.settle(c, r)
			return
		}
	}
}

// scriptReturned settles the calls of a script that no event has reported. That
// a script completed says nothing of its commands, unless it printed their results.
func (d *decoder) scriptReturned(script *call, output prose) {
	whole := output.String()
	printed, failed := printedResults(output), strings.HasPrefix(whole, "Script failed")
	_, body, _ := strings.Cut(whole, "Output:\n")
	_, problem, _ := strings.Cut(body, "Script error:\n")
	inner := d.remove(maxOpen, func(c *call) bool { return c.script == script.id })
	commands := len(slices.DeleteFunc(slices.Clone(inner), func(c *call) bool { return c.kind != commandCall }))
	for _, c := range inner {
		r := result{outcome: event.Unknown}
		switch {
		case c.kind == commandCall && commands == script.inner && len(printed) == commands:
			r, printed, commands, script.inner = printed[0], printed[1:], commands-1, commands-1
		case failed && (len(inner) == 1 || c.kind == planCall):
			r = parseResult(problem)
		case c.kind == commandCall && script.inner == 1:
			r.output = strings.TrimPrefix(body, "\n")
		case c.kind == commandCall && !d.itemized():
			script.shown = false // what it printed belongs to no one command
		case c.kind == patchCall && !d.itemized() && strings.HasPrefix(whole, "Script completed"):
			r.outcome = event.OK // a patch that fails throws
		}
		if c.kind != planCall && r.outcome == event.Unknown && d.itemized() && !failed {
			c.output = r.output
			d.open = append(d.open, c) // its item comes when it ends
			continue
		}
		d.settle(c, r)
	}
	if !script.shown {
		r := result{outcome: event.OK, output: body}
		if failed {
			r.outcome = event.Failed
		}
		d.settle(script, r)
	}
}

// settle reports a call by what the model was told of it.
func (d *decoder) settle(c *call, r result) {
	report := func(e event.Event) { d.emit(e) }
	if d.unshown != nil {
		report = d.unshown
	}
	if c.id != "" && (c.kind == commandCall || c.kind == patchCall) {
		d.settled[c.id] = true
	}
	switch c.kind {
	case commandCall:
		report(event.Event{Kind: event.Command, Text: c.text, Output: c.output + r.output, Outcome: r.outcome, ExitCode: r.code})
	case patchCall:
		for _, change := range parsePatch(c.text) {
			for _, e := range change.within(absolute(d.dir, c.dir)).events(r.patchOutcome()) {
				report(e)
			}
		}
	case planCall:
		if c.steps != nil && !mentions(r.output, "unsupported call", "update_plan is not", "failed to parse") {
			d.emit(planEvent(c.steps))
		}
	case otherCall, scriptCall:
		if c.kind == otherCall || !c.shown {
			d.emit(event.Event{Kind: event.ToolCall, Tool: c.tool, Text: c.text, Output: r.output, Outcome: r.outcome})
		}
		switch c.tool {
		case "request_user_input":
			d.emit(answers(c.text, r.output)...)
		case "wait", "wait_agent":
			d.subagentSaid(reports(r.output)...)
		}
	}
}

func (c change) within(dir string) change {
	c.Path = absolute(dir, c.Path)
	if c.MovePath != "" {
		c.MovePath = absolute(dir, c.MovePath)
	}
	return c
}

// absolute resolves name against dir. Both may come from another system.
func absolute(dir, name string) string {
	switch {
	case dir == "" || strings.HasPrefix(name, "/") || strings.HasPrefix(name, `\`) || len(name) > 1 && name[1] == ':':
		return name
	case strings.Contains(dir, `\`):
		return strings.TrimSuffix(strings.TrimSuffix(dir, `\`)+`\`+strings.ReplaceAll(name, "/", `\`), `\`)
	}
	return path.Join(dir, name)
}
