package codex

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoff/internal/plumbing/jsonl"
)

// A record is one line of a transcript.
type record struct {
	Timestamp []byte // JSON; shares memory with the parsed line
	Ordinal   int64
	Type      string
	Payload   payload
}

// A payload holds the fields that handoff reads from all types of record and from the
// items inside them.
type payload struct {
	Type, ID, TurnID string
	Item             *payload

	Dir, Model, Source, ThreadSource, HistoryMode string
	Base                                          *historyBase
	Turns                                         int
	Root, Parent, ForkedFrom                      string // ids of sessions

	Objective    string // of a goal
	Instructions string // what the user asked a review to look at
	Review       *review
	LastMessage  string // of a turn

	Role, Text                       string
	Content, Message, Summary, Error textParts

	CallID, Name, Namespace, Input         string
	Server, Tool, Status, AggregatedOutput string
	Output                                 textParts
	Result                                 []byte // JSON; shares memory with the parsed line
	Command                                textParts
	ExitCode                               *int
	Changes                                []fileChange // by path
	Success                                bool
	Branch                                 string // of a session_meta
}

// A historyBase names the part of another transcript that a fork continues.
type historyBase struct {
	ID  string `json:"thread_id"`
	End int64  `json:"end_ordinal_exclusive"`
}

// parse decodes a line, which must be one whole object.
func (r *record) parse(line []byte) error { return r.parseFields(line, false) }

// parseOutline is like parse, but reads texts only in the records where they decide what
// counts as a prompt.
func (r *record) parseOutline(line []byte) error {
	if err := r.parseFields(line, true); err != nil {
		return err
	}
	p := cmp.Or(r.Payload.Item, &r.Payload)
	fromUser := p.Role == "user" || p.Type == "user_message" || p.Type == "UserMessage" || p.Type == "thread_goal_updated"
	fromOtherAgent := r.Type == "response_item" && p.Type == "agent_message"
	if r.Type == "session_meta" || fromUser || fromOtherAgent {
		*r = record{}
		return r.parse(line)
	}
	return nil
}

func (r *record) parseFields(line []byte, skipTexts bool) error {
	c, hasPayload, hasInstructions := jsonl.NewCursor(line), false, false
	c.SkipTexts = skipTexts
	if c.Peek() != '{' {
		return jsonl.ErrMalformed
	}
	c.Fields(func(name []byte) {
		switch string(name) {
		case "timestamp":
			r.Timestamp = c.Value()
		case "ordinal":
			r.Ordinal, _ = strconv.ParseInt(string(c.Value()), 10, 64)
		case "type":
			r.Type = c.Label()
		case "payload":
			hasPayload = true
			r.Payload.parse(c)
		default:
			hasInstructions = hasInstructions || string(name) == "instructions"
			c.Value()
		}
	})
	if !hasPayload { // the oldest versions have no payload field
		r.Payload.parse(jsonl.NewCursor(line))
		if r.Type != "" {
			r.Type = "response_item"
		} else if hasInstructions && r.Timestamp != nil {
			r.Type = "session_meta"
		}
	}
	return c.Err()
}

func (p *payload) parse(c *jsonl.Cursor) {
	c.Fields(func(name []byte) {
		if field := p.textField(name); field != nil {
			*field = c.Text()
			return
		}
		switch string(name) {
		case "type":
			p.Type = c.Label()
		case "turn_id":
			p.TurnID = c.Label()
		case "role":
			p.Role = c.Label()
		case "name":
			p.Name = c.Label()
		case "status":
			p.Status = c.Label()
		case "item":
			p.Item = new(payload)
			p.Item.parse(c)
		case "content":
			if p.Role == "developer" {
				c.Value()
			} else {
				p.Content.parse(c)
			}
		case "message":
			p.Message.parse(c)
		case "summary_text":
			p.Summary.parse(c)
		case "error":
			p.Error.parse(c)
		case "command":
			p.Command.parse(c)
		case "source":
			p.Source = string(c.Value())
		case "input", "arguments", "action":
			p.Input = embeddedJSON(c)
		case "output":
			p.Output.parse(c)
		case "result":
			p.Result = c.Value()
		case "git":
			p.Branch = c.Field("branch")
		case "success":
			p.Success = c.Bool()
		case "exit_code":
			jsonl.DecodeLoosely(c.Value(), &p.ExitCode)
		case "num_turns":
			jsonl.DecodeLoosely(c.Value(), &p.Turns)
		case "changes":
			p.Changes = parseChanges(c)
		case "goal":
			p.Objective = c.Field("objective")
		case "target":
			p.Instructions = c.Field("instructions")
		case "review_output":
			jsonl.DecodeLoosely(c.Value(), &p.Review)
		case "history_base":
			jsonl.DecodeLoosely(c.Value(), &p.Base)
		default:
			c.Value()
		}
	})
}

// parseChanges reads an object that holds the change of each file under its path.
func parseChanges(c *jsonl.Cursor) (changes []fileChange) {
	c.Fields(func(name []byte) {
		change := fileChange{Path: jsonl.NewCursor([]byte(`"` + string(name) + `"`)).Text()}
		c.Fields(func(name []byte) {
			switch string(name) {
			case "type":
				change.Type = c.Text()
			case "content":
				change.Content = c.Text()
			case "unified_diff":
				change.Diff = c.Text()
			case "move_path":
				change.MovePath = c.Text()
			default:
				c.Value()
			}
		})
		changes = append(changes, change)
	})
	slices.SortFunc(changes, func(a, b fileChange) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// textField returns the string field for a JSON key, or nil.
func (p *payload) textField(name []byte) *string {
	switch string(name) {
	case "id":
		return &p.ID
	case "session_id":
		return &p.Root
	case "parent_thread_id":
		return &p.Parent
	case "forked_from_id":
		return &p.ForkedFrom
	case "cwd":
		return &p.Dir
	case "model":
		return &p.Model
	case "thread_source":
		return &p.ThreadSource
	case "history_mode":
		return &p.HistoryMode
	case "text":
		return &p.Text
	case "call_id":
		return &p.CallID
	case "namespace":
		return &p.Namespace
	case "server":
		return &p.Server
	case "tool":
		return &p.Tool
	case "last_agent_message":
		return &p.LastMessage
	case "aggregated_output":
		return &p.AggregatedOutput
	}
	return nil
}

func (r *record) time() (t time.Time) {
	_ = t.UnmarshalJSON(r.Timestamp) // a record without a time has the zero time
	return t
}

// scan calls handle for each record in r until it returns false, and returns how many
// records were damaged. A record is valid only during the call.
func scan(r io.Reader, handle func(*record) bool) (skipped int, err error) {
	return jsonl.Records(r, func(line []byte) error {
		var current record
		if err := current.parse(line); err != nil {
			return err
		}
		if !handle(&current) {
			return jsonl.Stop
		}
		return nil
	})
}
