package codex

import (
	"cmp"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// A decoder turns a transcript's records into events.
type decoder struct {
	session *harness.Session
	out     func(event.Event)
	// unshown, if set, takes the commands and edits that Codex's interface was
	// never told of, in place of out.
	unshown func(event.Event)

	rehearsing bool // only the prompts and rewinds are of interest

	meta      *payload // the file's first record
	inherited bool     // the file is an ancestor's
	rewound   bool     // the rest of the file was undone
	replay    *replay
	now       time.Time
	dir       string

	// A prompt or reply is recorded for the model and for the interface, in either
	// order, and one of them may be missing. The interface's is the cleaner.
	held  *event.Event        // the model's, which awaits the interface's
	told  map[event.Kind]bool // the interface's came first
	shown shown               // the latest of the interface's, which has two forms

	reviewing  bool         // the prompts are a review's, which nobody typed
	prompted   bool         // the turn has a prompt
	afterTool  bool         // the model was about to hear a tool's result
	compaction *event.Event // one that began its turn, whose trigger is yet to be seen

	prompts int          // how many there have been
	live    []int        // the numbers of those that no rewind has undone so far
	undone  map[int]bool // the numbers of those that a rewind undoes

	calls
}

type shown struct{ form, text string }

func newDecoder(session *harness.Session, out func(event.Event)) *decoder {
	return &decoder{session: session, out: out, told: map[event.Kind]bool{}, undone: map[int]bool{}, calls: calls{settled: map[string]bool{}}}
}

func (d *decoder) take(r *record) {
	p := &r.Payload
	if r.Type == "session_meta" {
		d.takeMeta(r)
		return
	}
	if d.replay != nil {
		if d.replay.holds(r) {
			if p.Type == "user_message" {
				d.replay.prompts = append(d.replay.prompts, typed(p.Message.String()))
			}
			return
		}
		d.endReplay()
	}
	d.now = cmp.Or(r.time(), d.now) // the first versions stamp only the start
	switch r.Type {
	case "turn_context":
		d.dir, d.session.Model = cmp.Or(p.Dir, d.dir), cmp.Or(p.Model, d.session.Model)
	case "compacted":
		d.compacted(p.Message.String())
	case "event_msg":
		d.takeEvent(p)
	case "response_item":
		d.takeModelItem(p)
	}
}

// takeMeta keeps a file's first session_meta. Resuming repeats it, and another
// session's begins a replay.
func (d *decoder) takeMeta(r *record) {
	switch p := &r.Payload; {
	case d.meta == nil:
		d.meta, d.dir, d.now = new(*p), p.Dir, r.time()
		d.session.ID, d.session.Dir = p.ID, p.Dir
	case p.ID == d.meta.ID:
		d.endReplay()
	case d.replay == nil && d.prompts == 0:
		forked, _ := idTime(d.meta.ID)
		d.replay = &replay{forked: forked, latest: d.now}
	}
}

// endReplay keeps of the parent's history only what the person had asked, as a
// note: the parent's own transcript reports its prompts and its work.
func (d *decoder) endReplay() {
	if d.replay != nil && len(d.replay.prompts) > 0 && !d.meta.subagent() {
		d.emit(event.Event{Kind: event.Message, Text: "This session is a fork of one in which the person had asked:\n\n" + strings.Join(d.replay.prompts, "\n\n")})
	}
	d.replay = nil
}

// takeEvent reads what the interface was told, as an event or as an item.
func (d *decoder) takeEvent(p *payload) {
	if p.Type == "item_completed" && p.Item != nil {
		p = p.Item
	}
	switch p.Type {
	case "task_started", "turn_started":
		d.endTurn(event.UnknownTrigger)
		// Not sooner: an interrupted command's result follows the end of its turn.
		d.abandon(func(c *call) bool { return c.process == "" })
	case "task_complete", "turn_complete", "turn_aborted":
		trigger := event.UnknownTrigger
		if len(p.Error) == 0 && p.Type != "turn_aborted" && d.itemized() {
			trigger = event.Manual // a whole turn that did nothing else
		}
		d.endTurn(trigger)
		d.reviewing = false
		d.emit(said(event.Error, p.Error.String())...)
	case "error":
		d.emit(said(event.Error, p.Message.String())...)
	case "entered_review_mode", "EnteredReviewMode":
		d.reviewing = true
	case "exited_review_mode", "ExitedReviewMode":
		d.reviewing = false
	case "thread_rolled_back":
		d.release()
		kept := len(d.live) - min(max(p.Turns, 0), len(d.live))
		for _, number := range d.live[kept:] {
			d.undone[number] = true
		}
		d.live = d.live[:kept]
	case "user_message", "UserMessage":
		d.show(event.Prompt, p.Type, typed(p.Message.String()+p.Content.String()))
	case "agent_message", "AgentMessage":
		d.show(event.Message, p.Type, p.Message.String()+p.Content.String())
	case "agent_reasoning", "Reasoning":
		d.emit(said(event.Reasoning, p.Text+p.Summary.String())...)
	case "Plan":
		d.told[event.Message] = true // the model's reply holds the plan again
		d.emit(said(event.Plan, p.Text)...)
	case "exec_command_end", "CommandExecution":
		d.commandEnded(p)
	case "patch_apply_end", "FileChange":
		d.patchEnded(p)
	case "McpToolCall":
		d.mcpEnded(p)
	}
}

// takeModelItem reads what the model said or heard.
func (d *decoder) takeModelItem(p *payload) {
	switch p.Type {
	case "message":
		switch p.Role {
		case "assistant":
			d.hold(event.Message, p.Content.String())
		case "user":
			d.takeUserBlocks(p.Content)
		}
	case "agent_message":
		_, report, _ := strings.Cut(p.Content.String(), "Payload:\n")
		d.subagentSaid(report)
	case "function_call", "custom_tool_call", "local_shell_call":
		d.release()
		if !d.rehearsing {
			d.called(p)
		}
	case "function_call_output", "custom_tool_call_output":
		d.returned(p.CallID, p.Output)
		d.afterTool = true
	}
}

func (d *decoder) takeUserBlocks(blocks prose) {
	var words prose
	for _, block := range blocks {
		if notice, ok := between(block, "subagent_notification"); ok {
			d.subagentSaid(reports(notice)...)
		} else if !injected(block) {
			words = append(words, block)
		} else if dir, ok := between(block, "cwd"); ok && d.session.Dir == "" {
			d.session.Dir, d.dir = dir, dir
		}
	}
	d.hold(event.Prompt, typed(words.String()))
}

func (d *decoder) subagentSaid(texts ...string) {
	for _, text := range texts {
		if strings.TrimSpace(text) != "" {
			d.emit(event.Event{Kind: event.Message, Subagent: true, Text: text})
		}
	}
}

// hold takes the model's record of a prompt or reply.
func (d *decoder) hold(kind event.Kind, text string) {
	if d.told[kind] || strings.TrimSpace(text) == "" {
		d.told[kind] = d.told[kind] && text == ""
		return
	}
	d.release()
	d.held = &event.Event{Kind: kind, Time: d.now, Text: text}
}

// show takes the interface's record of a prompt or reply.
func (d *decoder) show(kind event.Kind, form, text string) {
	if d.shown.form != form && d.shown.text == text && strings.EqualFold(strings.ReplaceAll(form, "_", ""), strings.ReplaceAll(d.shown.form, "_", "")) {
		return
	}
	d.shown = shown{form, text}
	paired := d.held != nil && d.held.Kind == kind
	d.told[kind] = !paired
	if paired {
		d.held = nil
	}
	d.emit(said(kind, text)...)
}

// release emits what was held, since the interface has no record of it.
func (d *decoder) release() {
	if held := d.held; held != nil {
		d.held = nil
		d.emit(*held)
	}
}

func (d *decoder) compacted(summary string) {
	if d.held != nil && d.held.Kind == event.Message && strings.Contains(summary, d.held.Text) {
		d.held = nil // the reply was the summary
	}
	if preamble, rest, ok := strings.Cut(summary, "\n"); ok && strings.HasPrefix(preamble, summaryOpening) {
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
		d.releaseCompaction(event.UnknownTrigger)
		d.release()
		d.compaction = &e
	}
}

func (d *decoder) releaseCompaction(trigger event.Trigger) {
	if e := d.compaction; e != nil {
		d.compaction, e.Trigger = nil, trigger
		d.out(*e)
	}
}

func (d *decoder) endTurn(trigger event.Trigger) {
	d.release()
	d.releaseCompaction(trigger)
	clear(d.told)
	d.prompted, d.afterTool, d.shown = false, false, shown{}
}

// flush emits all that still waits for a later record.
func (d *decoder) flush() {
	d.endReplay()
	d.endTurn(event.UnknownTrigger)
	d.abandon(func(*call) bool { return true })
}

// itemized reports whether the file has an item for each command and edit.
func (d *decoder) itemized() bool { return d.meta != nil && d.meta.HistoryMode == "paginated" }

// emit passes events on, after any that were waiting, unless they were undone.
func (d *decoder) emit(events ...event.Event) {
	for _, e := range events {
		d.release()
		d.releaseCompaction(event.UnknownTrigger)
		if e.Time.IsZero() {
			e.Time = d.now
		}
		if e.Kind == event.Prompt && !e.Reply {
			d.prompted, d.afterTool = true, false
			if d.reviewing {
				continue
			}
			d.prompts++
			d.live = append(d.live, d.prompts)
		}
		if e.Kind == event.Prompt && d.meta != nil && d.meta.subagent() {
			e.Kind, e.Subagent = event.Message, true // another agent wrote it
		}
		if e.Kind == event.Message && !e.Subagent {
			d.afterTool = false
		}
		if happened := e.Kind == event.Command || e.Kind == event.Edit || e.Kind == event.Compaction; happened || !d.rewound && !d.undone[d.prompts] {
			d.out(e)
		}
	}
}
