package codex

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// maxPendingCalls limits the calls that wait for a result. Beyond it, the oldest call is
// reported with an unknown outcome.
const maxPendingCalls = 256

// A callTracker matches a transcript's tool calls with their results. A result may be
// recorded as a UI event, as output for the model, or both. The first one completes the
// call.
type callTracker struct {
	pending  []*call
	reported recentIDs // of the calls that have been reported
}

// recentIDs is a set that holds at least the last maxRecentIDs that were added.
type recentIDs struct{ newer, older map[string]bool }

// maxRecentIDs is far more calls than come between the two records of one result.
const maxRecentIDs = 2000

func (r *recentIDs) has(id string) bool { return r.newer[id] || r.older[id] }

// add ignores an empty id.
func (r *recentIDs) add(id string) {
	if r.newer == nil || len(r.newer) == maxRecentIDs {
		r.newer, r.older = make(map[string]bool, len(r.newer)), r.newer
	}
	if id != "" {
		r.newer[id] = true
	}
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
	kind              callKind
	id                string
	scriptID          string // for a call made by a script, the script's id; id is then empty
	tool              string
	text              string // the shell line, the patch or the arguments
	dir               string
	steps             []planStep
	processID         string // the id of its running command, or of the one that it polls
	output            string // so far
	commandCount      int    // for a script, how many literal commands it contains
	interrupted       bool   // its script was stopped
	reportedElsewhere bool   // for a script, other events report some of its work
}

// toolArguments holds the arguments of all known tools.
type toolArguments struct {
	Cmd, Command textParts
	Dir, Input   string
	Plan         []planStep
	Process      []byte
}

// parseArguments returns no arguments if input is not a JSON object.
func parseArguments(input string) (a toolArguments) {
	if !strings.HasPrefix(input, "{") {
		return a
	}
	c := jsonl.NewCursor([]byte(input))
	c.Fields(func(name []byte) {
		switch string(name) {
		case "cmd":
			a.Cmd.parse(c)
		case "command":
			a.Command.parse(c)
		case "workdir":
			a.Dir = c.Text()
		case "input":
			a.Input = c.Text()
		case "plan":
			jsonl.DecodeLoosely(c.Value(), &a.Plan)
		case "session_id":
			a.Process = c.Value()
		default:
			c.Value()
		}
	})
	if c.Err() != nil {
		return toolArguments{}
	}
	return a
}

func newCall(tool, input string) *call {
	c, a := &call{tool: tool, text: input}, parseArguments(input)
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
		c.kind, c.processID = pollCall, strings.Trim(string(a.Process), `"`)
	case "exec":
		c.kind = scriptCall
	}
	return c
}

func (d *decoder) handleCall(p *payload) {
	tool := cmp.Or(p.Name, "local_shell")
	if strings.HasPrefix(p.Namespace, "mcp__") {
		tool = strings.TrimSuffix(p.Namespace, "__") + "__" + tool
	}
	c := newCall(tool, p.Input)
	c.id = cmp.Or(p.CallID, p.ID)
	started := []*call{c}
	if c.kind == scriptCall {
		for _, inner := range scriptCalls(c.text) {
			inner.scriptID = c.id
			if inner.kind == commandCall {
				c.commandCount++
			}
			c.reportedElsewhere, started = true, append(started, inner)
		}
	}
	for _, c := range started[:min(len(started), maxPendingCalls)] {
		// An earlier attempt that never ended must not be reported after this one.
		d.emitUnfinished(func(old *call) bool {
			return old.kind == commandCall && old.processID != "" && old.text == c.text || len(d.pending) >= maxPendingCalls && old == d.pending[0]
		})
		d.pending = append(d.pending, c)
	}
}

// removePending removes and returns the pending calls that match, at most limit of them.
func (d *decoder) removePending(limit int, match func(*call) bool) (removed []*call) {
	for _, c := range d.pending {
		if len(removed) < limit && match(c) {
			removed = append(removed, c)
		}
	}
	if removed != nil {
		d.pending = slices.DeleteFunc(d.pending, func(c *call) bool { return slices.Contains(removed, c) })
	}
	return removed
}

// emitUnfinished removes the pending calls that match, and emits them with an unknown
// outcome.
func (d *decoder) emitUnfinished(match func(*call) bool) {
	for _, c := range d.removePending(maxPendingCalls, match) {
		d.emitCall(c, callResult{outcome: event.Unknown, processID: c.processID})
	}
}

// markReported removes the pending call that a UI event is about: the call with the same
// id, or else a script's call that matches. It returns false if the call has already been
// reported.
func (d *decoder) markReported(p *payload, matches func(*call) bool) bool {
	id := cmp.Or(p.CallID, p.ID)
	if d.removePending(1, func(c *call) bool { return c.id == id && id != "" }) == nil {
		d.removePending(1, func(c *call) bool { return c.scriptID != "" && matches(c) })
		for _, c := range d.pending {
			c.reportedElsewhere = true
		}
	}
	reported := d.reported.has(id)
	d.reported.add(id)
	return !reported
}

func (d *decoder) handleCommandEnd(p *payload) {
	if containsAnyFold(p.Source, "user_shell", "interaction") { // a command that the user ran, or a poll
		return
	}
	e := event.Event{Kind: event.Command, Text: shellLine(p.Command), Output: p.AggregatedOutput}
	e.Outcome, e.ExitCode = commandOutcome(p.Status, p.ExitCode)
	if e.ExitCode == nil && e.Outcome == event.Failed { // it never started, or was interrupted
		e.Outcome = parseResult(e.Output).outcome
		if p.ExitCode == nil && e.Output == "" {
			e.Outcome = event.NotRun
		}
	}
	matches := func(c *call) bool { return c.kind == commandCall && c.text == e.Text }
	if i := slices.IndexFunc(d.pending, matches); i >= 0 && d.pending[i].interrupted && e.Outcome != event.OK {
		e.Outcome, e.ExitCode = event.Unknown, nil
	}
	if d.markReported(p, matches) {
		d.emit(e)
	}
}

func (d *decoder) handlePatchEnd(p *payload) {
	outcome := outcomeOf(cmp.Or(p.Status, "failed"))
	if p.Success {
		outcome = event.OK
	}
	if d.markReported(p, func(c *call) bool { return c.kind == patchCall }) {
		for _, c := range p.Changes {
			d.emit(c.resolvePaths(d.dir).events(outcome)...)
		}
	}
}

func (d *decoder) handleMCPEnd(p *payload) {
	it := item{Type: "mcpToolCall", Server: p.Server, Tool: p.Tool, Status: p.Status, Arguments: []byte(p.Input), Result: p.Result}
	if d.markReported(p, func(*call) bool { return false }) {
		e := it.events()[0]
		e.Output = cmp.Or(p.Error.String(), e.Output)
		if isMCPRefusal(p.Error.String()) {
			e.Outcome = event.NotRun
		}
		d.emit(e)
	}
}

// handleCallOutput handles the output that the model received for a call.
func (d *decoder) handleCallOutput(id string, output textParts) {
	i := slices.IndexFunc(d.pending, func(c *call) bool { return c.id == id && c.scriptID == "" })
	if i < 0 {
		return
	}
	c, r := d.pending[i], callResult{outcome: event.OK}
	if c.kind == commandCall || c.kind == patchCall || c.kind == pollCall || wasInterrupted(output.String()) {
		r = parseResult(output.String())
	} else {
		r.output = output.String()
	}
	if c.kind == commandCall && r.processID != "" {
		c.processID, c.output = r.processID, r.output
		return
	}
	d.pending = slices.Delete(d.pending, i, i+1)
	switch c.kind {
	case scriptCall:
		d.handleScriptOutput(c, output)
	case pollCall:
		d.handlePollResult(c.processID, r)
	default:
		d.emitCall(c, r)
	}
}

func (d *decoder) handlePollResult(process string, r callResult) {
	for _, c := range d.pending {
		if c.kind == commandCall && c.processID == process && process != "" {
			if r.code == nil {
				c.output = truncateOutput(c.output + r.output)
				return
			}
			d.removePending(1, func(other *call) bool { return other == c })
			d.emitCall(c, r)
			return
		}
	}
}

// handleScriptOutput completes the calls of a script that no event has reported. A script
// can succeed although its commands failed, so their outcome is known only if the script
// printed their results.
func (d *decoder) handleScriptOutput(script *call, output textParts) {
	whole := output.String()
	printed, failed := printedResults(output), strings.HasPrefix(whole, "Script failed")
	_, body, _ := strings.Cut(whole, "Output:\n")
	_, problem, _ := strings.Cut(body, "Script error:\n")
	inner := d.removePending(maxPendingCalls, func(c *call) bool { return c.scriptID == script.id })
	commands := len(slices.DeleteFunc(slices.Clone(inner), func(c *call) bool { return c.kind != commandCall }))
	for _, c := range inner {
		r := callResult{outcome: event.Unknown}
		switch {
		case c.kind == commandCall && commands == script.commandCount && len(printed) == commands:
			r, printed, commands, script.commandCount = printed[0], printed[1:], commands-1, commands-1
		case failed && (len(inner) == 1 || c.kind == planCall):
			r = parseResult(problem)
		case c.kind == commandCall && script.commandCount == 1:
			r.output = strings.TrimPrefix(body, "\n")
		case c.kind == commandCall && !d.hasItems():
			script.reportedElsewhere = false // its output cannot be assigned to a single command
		case c.kind == patchCall && !d.hasItems() && strings.HasPrefix(whole, "Script completed"):
			r.outcome = event.OK // a failed patch would have thrown an exception
		}
		if c.kind != planCall && r.outcome == event.Unknown && d.hasItems() && !failed {
			c.output, c.interrupted = r.output, wasInterrupted(whole)
			d.pending = append(d.pending, c) // an item will report it when it ends
			continue
		}
		d.emitCall(c, r)
	}
	if !script.reportedElsewhere {
		r := callResult{outcome: event.OK, output: body}
		if failed {
			r.outcome = event.Failed
		} else if wasInterrupted(whole) {
			r.outcome = event.Unknown
		}
		d.emitCall(script, r)
	}
}

// emitCall emits a call with the result that the model received.
func (d *decoder) emitCall(c *call, r callResult) {
	report := func(e event.Event) { d.emit(e) }
	if d.outModelOnly != nil {
		report = d.outModelOnly
	}
	if c.kind == commandCall || c.kind == patchCall {
		d.reported.add(c.id)
	}
	switch c.kind {
	case commandCall:
		report(event.Event{Kind: event.Command, Text: c.text, Output: c.output + r.output, Outcome: r.outcome, ExitCode: r.code, Running: r.processID != ""})
	case patchCall:
		for _, change := range parsePatch(c.text) {
			for _, e := range change.resolvePaths(resolvePath(d.dir, c.dir)).events(r.patchOutcome()) {
				report(e)
			}
		}
	case planCall:
		if c.steps != nil && !containsAnyFold(r.output, "unsupported call", "update_plan is not", "failed to parse") {
			d.emit(planEvent(c.steps))
		}
	case otherCall, scriptCall:
		if c.kind == otherCall || !c.reportedElsewhere {
			d.emit(event.Event{Kind: event.ToolCall, Tool: c.tool, Text: c.text, Output: r.output, Outcome: r.outcome})
		}
		switch c.tool {
		case "request_user_input":
			d.emit(answerEvents(c.text, r.output)...)
		case "wait", "wait_agent":
			d.emitSubagentMessages(subagentReports(r.output)...)
		}
	}
}

func (c fileChange) resolvePaths(dir string) fileChange {
	c.Path = resolvePath(dir, c.Path)
	if c.MovePath != "" {
		c.MovePath = resolvePath(dir, c.MovePath)
	}
	return c
}

// resolvePath resolves name against dir. Both may come from another operating system.
func resolvePath(dir, name string) string {
	switch {
	case dir == "" || strings.HasPrefix(name, "/") || strings.HasPrefix(name, `\`) || len(name) > 1 && name[1] == ':':
		return name
	case strings.Contains(dir, `\`):
		return strings.TrimSuffix(strings.TrimSuffix(dir, `\`)+`\`+strings.ReplaceAll(name, "/", `\`), `\`)
	}
	return path.Join(dir, name)
}
