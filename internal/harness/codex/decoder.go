package codex

import (
	"cmp"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/stamp"
)

// A decoder turns a transcript's records into events.
type decoder struct {
	session *harness.Session
	out     func(event.Event)
	// outModelOnly, if set, is used instead of out for the commands and edits that were
	// recorded only for the model, with no UI event.
	outModelOnly func(event.Event)

	findingRewinds bool // first pass: only prompts and rewinds matter

	meta      *payload // the file's first record
	inherited bool     // the file belongs to a session that this one was forked from
	rewound   bool     // the rest of the file was undone
	replay    *replay
	now       time.Time
	dir       string

	// A prompt or reply is recorded for the model and for the UI, in either order, and one
	// of the two may be missing. The UI record is preferred, because it has less added
	// text.
	pendingText *event.Event        // the model's record, waiting for the UI record
	uiCameFirst map[event.Kind]bool // the UI record came before the model's
	lastUIText  uiText              // the latest UI record, which may be repeated in a second format

	reviewing   bool         // the prompts come from a review, not from the user
	prompted    bool         // the turn has a prompt
	goal        stamp.Stamp  // of the latest goal's objective
	answered    bool         // the turn has a message or a written plan
	finalAnswer string       // from the turn's closing records, for a turn that has neither
	afterTool   bool         // the model was about to receive a tool's result
	compaction  *event.Event // a compaction at the start of a turn; its trigger is not known yet

	promptCount   int          // the number of prompts so far
	livePrompts   []int        // the numbers of the prompts that no rewind has undone so far
	undonePrompts map[int]bool // the numbers of the prompts that a rewind undoes
	commanded     bool         // a command has made a request since the last prompt

	callTracker
	newBranch string // the git branch, until an event has reported it
}

// A uiText identifies a UI record. In a bookmark it has only a stamp of the text.
type uiText struct {
	Form  string
	Stamp stamp.Stamp
	text  string
}

// stored returns t as a bookmark holds it.
func (t uiText) stored() uiText {
	if t.text != "" {
		t.Stamp, t.text = stamp.New.Text(t.text), ""
	}
	return t
}

// repeats reports whether t is the same record as last, in the other format.
func (t uiText) repeats(last uiText) bool {
	if t.Form == last.Form || !strings.EqualFold(strings.ReplaceAll(t.Form, "_", ""), strings.ReplaceAll(last.Form, "_", "")) {
		return false
	}
	return t.stored().Stamp == last.stored().Stamp
}

func newDecoder(session *harness.Session, out func(event.Event)) *decoder {
	return &decoder{session: session, out: out, uiCameFirst: map[event.Kind]bool{}, undonePrompts: map[int]bool{}}
}

func (d *decoder) handleRecord(r *record) {
	p := &r.Payload
	if r.Type == "session_meta" {
		d.handleMeta(r)
		return
	}
	if d.replay != nil {
		if d.replay.includes(r) {
			if p.Type == "user_message" {
				d.replay.prompts = append(d.replay.prompts, userText(p.Message.String()))
			}
			return
		}
		d.endReplay()
	}
	if !d.findingRewinds || d.promptCount == 0 { // a replay, which needs the time, begins before any prompt
		d.now = cmp.Or(r.time(), d.now) // the oldest versions have a timestamp only on the first record
	}
	switch r.Type {
	case "turn_context":
		d.dir, d.session.Model = cmp.Or(p.Dir, d.dir), cmp.Or(p.Model, d.session.Model)
	case "compacted":
		d.handleCompaction(p.Message.String())
	case "event_msg":
		d.handleUIEvent(p)
	case "response_item":
		d.handleModelItem(p)
	}
}

// handleMeta stores a file's first session_meta. Resuming repeats that record. A
// session_meta with another session's id starts a replay.
func (d *decoder) handleMeta(r *record) {
	if d.meta == nil || r.Payload.ID == d.meta.ID {
		d.newBranch = r.Payload.Branch
	}
	switch p := &r.Payload; {
	case d.meta == nil:
		d.meta, d.dir, d.now = new(*p), p.Dir, r.time()
		d.session.ID, d.session.Dir, d.session.Scripted = p.ID, p.Dir, p.Source == `"exec"`
	case p.ID == d.meta.ID:
		d.endReplay()
	case d.replay == nil && d.promptCount == 0:
		forked, _ := idTime(d.meta.ID)
		d.replay = &replay{forkedAt: forked, latest: d.now}
	}
}

// endReplay emits one message that lists the user's prompts from the parent's history. The
// rest of that history is dropped, because the parent's own transcript reports its prompts
// and its work.
func (d *decoder) endReplay() {
	if d.replay != nil && len(d.replay.prompts) > 0 && !d.meta.isSubagent() {
		d.emit(event.Event{Kind: event.Message, Text: "This session is a fork of one in which the person had asked:\n\n" + strings.Join(d.replay.prompts, "\n\n")})
	}
	d.replay = nil
}

// handleUIEvent handles a record for the UI, which is either an event or an item.
func (d *decoder) handleUIEvent(p *payload) {
	if p.Type == "item_completed" && p.Item != nil {
		p = p.Item
	}
	switch p.Type {
	case "task_started", "turn_started":
		d.endTurn(event.UnknownTrigger)
		// This cannot be done when the turn ends: the result of an interrupted command comes
		// after that.
		d.emitUnfinished(func(c *call) bool { return c.processID == "" })
	case "task_complete", "turn_complete", "turn_aborted":
		trigger := event.UnknownTrigger
		if len(p.Error) == 0 && p.Type != "turn_aborted" && d.hasItems() {
			trigger = event.Manual // the turn did nothing but compact
		}
		d.finalAnswer = cmp.Or(p.LastMessage, d.finalAnswer)
		d.endTurn(trigger)
		d.reviewing = false
		d.emit(textEvents(event.Error, p.Error.String())...)
	case "error":
		d.emit(textEvents(event.Error, p.Message.String())...)
	case "entered_review_mode", "EnteredReviewMode":
		d.emitCommandRequest("/review", p.Instructions)
		d.reviewing = true
	case "exited_review_mode", "ExitedReviewMode":
		d.reviewing = false
		if p.Review != nil {
			d.finalAnswer = p.Review.String()
		}
	case "thread_goal_updated":
		d.handleGoal(p.Objective)
	case "thread_rolled_back":
		d.flushText()
		kept := len(d.livePrompts) - min(max(p.Turns, 0), len(d.livePrompts))
		for _, number := range d.livePrompts[kept:] {
			d.undonePrompts[number] = true
		}
		d.livePrompts = d.livePrompts[:kept]
	case "user_message", "UserMessage":
		d.handleUIText(event.Prompt, p.Type, userText(p.Message.String()+p.Content.String()))
	case "agent_message", "AgentMessage":
		d.handleUIText(event.Message, p.Type, p.Message.String()+p.Content.String())
	case "agent_reasoning", "Reasoning":
		d.emit(textEvents(event.Reasoning, p.Text+p.Summary.String())...)
	case "Plan":
		d.uiCameFirst[event.Message] = true // the model's reply holds the plan again
		d.emit(textEvents(event.Plan, p.Text)...)
	case "exec_command_end", "CommandExecution":
		d.handleCommandEnd(p)
	case "patch_apply_end", "FileChange":
		d.handlePatchEnd(p)
	case "McpToolCall":
		d.handleMCPEnd(p)
	}
}

// handleModelItem handles a record of the model's input or output.
func (d *decoder) handleModelItem(p *payload) {
	switch p.Type {
	case "message":
		switch p.Role {
		case "assistant":
			d.handleModelText(event.Message, p.Content.String())
		case "user":
			d.handleUserBlocks(p.Content)
		}
	case "agent_message":
		if header, report, _ := strings.Cut(p.Content.String(), "Payload:\n"); !strings.Contains(header, "Message Type: NEW_TASK") {
			d.emitSubagentMessages(report)
		}
	case "function_call", "custom_tool_call", "local_shell_call":
		d.flushText()
		if p.Name == "create_goal" { // the agent's own goal, which is not a request
			d.goal = stamp.New.Text(strings.TrimSpace(jsonl.NewCursor([]byte(p.Input)).Field("objective")))
		}
		if !d.findingRewinds {
			d.handleCall(p)
		}
	case "function_call_output", "custom_tool_call_output":
		d.handleCallOutput(p.CallID, p.Output)
		d.afterTool = true
	}
}

func (d *decoder) handleUserBlocks(blocks textParts) {
	var words textParts
	for _, block := range blocks {
		if notice, ok := elementText(block, "subagent_notification"); ok {
			d.emitSubagentMessages(subagentReports(notice)...)
		} else if objective := goalInContext(block); objective != "" {
			d.handleGoal(objective)
		} else if !isInjected(block) {
			words = append(words, block)
		} else if dir, ok := elementText(block, "cwd"); ok && d.session.Dir == "" {
			d.session.Dir, d.dir = dir, dir
		}
	}
	d.handleModelText(event.Prompt, userText(words.String()))
}

// handleGoal emits a goal when its objective changes. Codex repeats it as the work goes on.
func (d *decoder) handleGoal(objective string) {
	objective = strings.TrimSpace(objective)
	if goal := stamp.New.Text(objective); objective != "" && goal != d.goal {
		d.goal = goal
		d.emitCommandRequest("/goal", objective)
	}
}

// emitCommandRequest emits what the user asked for through a command. It is left out of the
// prompts that a rewind counts, because Codex does not store it as one of the user's messages.
func (d *decoder) emitCommandRequest(command, request string) {
	if request == "" || d.rewound || d.meta != nil && d.meta.isSubagent() {
		return
	}
	d.flushText()
	d.flushCompaction(event.UnknownTrigger)
	d.commanded = true
	d.out(event.Event{Kind: event.Prompt, Time: d.now, Text: command + " " + request})
}

func (d *decoder) emitSubagentMessages(texts ...string) {
	for _, text := range texts {
		if strings.TrimSpace(text) != "" {
			d.emit(event.Event{Kind: event.Message, Subagent: true, Text: text})
		}
	}
}

// handleModelText handles the model's record of a prompt or reply. It keeps the text
// pending, because a UI record may follow.
func (d *decoder) handleModelText(kind event.Kind, text string) {
	if d.uiCameFirst[kind] || strings.TrimSpace(text) == "" {
		d.uiCameFirst[kind] = d.uiCameFirst[kind] && text == ""
		return
	}
	d.flushText()
	d.pendingText = &event.Event{Kind: kind, Time: d.now, Text: text}
}

// handleUIText handles the UI's record of a prompt or reply.
func (d *decoder) handleUIText(kind event.Kind, form, text string) {
	this := uiText{Form: form, text: text}
	if this.repeats(d.lastUIText) {
		return
	}
	d.lastUIText = this
	paired := d.pendingText != nil && d.pendingText.Kind == kind
	d.uiCameFirst[kind] = !paired
	if paired {
		d.pendingText = nil
	}
	d.emit(textEvents(kind, text)...)
}

// flushText emits the pending prompt or reply, for which no UI record came.
func (d *decoder) flushText() {
	if pending := d.pendingText; pending != nil {
		d.pendingText = nil
		d.emit(*pending)
	}
}

func (d *decoder) handleCompaction(summary string) {
	if d.pendingText != nil && d.pendingText.Kind == event.Message && strings.Contains(summary, d.pendingText.Text) {
		d.pendingText, d.answered = nil, true // the reply was the summary
	}
	if preamble, rest, ok := strings.Cut(summary, "\n"); ok && strings.HasPrefix(preamble, summaryPrefix) {
		summary = rest
	}
	e := event.Event{Kind: event.Compaction, Time: d.now, Text: summary, Trigger: event.UnknownTrigger}
	switch {
	case d.inherited:
	case d.afterTool:
		e.Trigger = event.Auto
		d.emit(e)
	case d.prompted:
		d.emit(e)
	default:
		d.flushCompaction(event.UnknownTrigger)
		d.flushText()
		d.compaction = &e
	}
}

func (d *decoder) flushCompaction(trigger event.Trigger) {
	if e := d.compaction; e != nil {
		d.compaction, e.Trigger = nil, trigger
		d.out(*e)
	}
}

func (d *decoder) endTurn(trigger event.Trigger) {
	d.flushText()
	d.flushCompaction(trigger)
	if !d.answered {
		d.emit(textEvents(event.Message, d.finalAnswer)...)
	}
	d.finalAnswer, d.answered = "", false
	clear(d.uiCameFirst)
	d.prompted, d.afterTool, d.lastUIText = false, false, uiText{}
}

// flush emits everything that is still waiting for a later record.
func (d *decoder) flush() {
	d.endReplay()
	d.endTurn(event.UnknownTrigger)
	d.emitUnfinished(func(*call) bool { return true })
}

// hasItems reports whether the file has an item for each command and edit.
func (d *decoder) hasItems() bool { return d.meta != nil && d.meta.HistoryMode == "paginated" }

// emit first emits any pending events, and then the given ones. It drops the events that a
// rewind undid, except for commands, edits and compactions.
func (d *decoder) emit(events ...event.Event) {
	for _, e := range events {
		d.flushText()
		d.flushCompaction(event.UnknownTrigger)
		e.Branch, d.newBranch = d.newBranch, ""
		if e.Time.IsZero() {
			e.Time = d.now
		}
		if e.Kind == event.Prompt && !e.Reply {
			d.prompted, d.afterTool = true, false
			if d.reviewing {
				continue
			}
			d.promptCount++
			d.commanded = false
			d.livePrompts = append(d.livePrompts, d.promptCount)
		}
		if e.Kind == event.Prompt && d.meta != nil && d.meta.isSubagent() {
			e.Subagent = true // another agent wrote it
		}
		if e.Kind == event.Message && !e.Subagent {
			d.afterTool = false
		}
		d.answered = d.answered || !e.Subagent && (e.Kind == event.Message || e.Kind == event.Plan && e.Text != "")
		if happened := e.Kind == event.Command || e.Kind == event.Edit || e.Kind == event.Compaction; happened || !d.rewound && (d.commanded || !d.undonePrompts[d.promptCount]) {
			d.out(e)
		}
	}
}
