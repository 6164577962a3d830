package codex

import (
	"errors"
	"io"
	"strconv"
	"time"

	"handoff/internal/jsonl"
)

// A record is one line of a transcript.
type record struct {
	Timestamp string
	Ordinal   int64
	Type      string
	Payload   payload
}

// A payload holds the fields that we read, of every type of record and of the
// items inside them.
type payload struct {
	Type, ID, TurnID string
	Item             *payload

	Dir, Model, Source, ThreadSource, HistoryMode string
	Base                                          *base
	Turns                                         int

	Role, Text                       string
	Content, Message, Summary, Error prose

	CallID, Name, Namespace, Input string
	Server, Tool, Status, Printed  string
	Output, Result                 []byte // JSON, in the record's line
	Command                        prose
	ExitCode                       *int
	Changes                        map[string]change
	Success                        bool
}

// A base names the part of another transcript that a fork continues.
type base struct {
	ID  string `json:"thread_id"`
	End int64  `json:"end_ordinal_exclusive"`
}

var errDamaged = errors.New("a damaged record")

// parse decodes a line, and reports whether it was one whole object.
func (r *record) parse(line []byte) bool {
	*r = record{}
	c, enveloped, instructed := &cursor{rest: line}, false, false
	if c.peek() != '{' {
		return false
	}
	c.fields(func(name []byte) {
		switch string(name) {
		case "timestamp":
			r.Timestamp = c.text()
		case "ordinal":
			r.Ordinal, _ = strconv.ParseInt(string(c.value()), 10, 64)
		case "type":
			r.Type = c.text()
		case "payload":
			enveloped = true
			r.Payload.parse(c)
		default:
			instructed = instructed || string(name) == "instructions"
			c.value()
		}
	})
	if !enveloped { // as in the first versions
		r.Payload.parse(&cursor{rest: line})
		if r.Type != "" {
			r.Type = "response_item"
		} else if instructed && r.Timestamp != "" {
			r.Type = "session_meta"
		}
	}
	return !c.broken && len(c.rest) == 0
}

func (p *payload) parse(c *cursor) {
	c.fields(func(name []byte) {
		if field := p.textField(name); field != nil {
			*field = c.text()
			return
		}
		switch string(name) {
		case "item":
			p.Item = new(payload)
			p.Item.parse(c)
		case "content":
			if p.Role == "developer" {
				c.value()
			} else {
				p.Content = c.prose(nil)
			}
		case "message":
			p.Message = c.prose(nil)
		case "summary_text":
			p.Summary = c.prose(nil)
		case "error":
			p.Error = c.prose(nil)
		case "command":
			p.Command = c.prose(nil)
		case "source":
			p.Source = string(c.value())
		case "input", "arguments", "action":
			p.Input = c.source()
		case "output":
			p.Output = c.value()
		case "result":
			p.Result = c.value()
		case "success":
			p.Success = string(c.value()) == "true"
		case "exit_code":
			decodeLoosely(c.value(), &p.ExitCode)
		case "num_turns":
			decodeLoosely(c.value(), &p.Turns)
		case "changes":
			decodeLoosely(c.value(), &p.Changes)
		case "history_base":
			decodeLoosely(c.value(), &p.Base)
		default:
			c.value()
		}
	})
}

// textField returns where the string with a name belongs, or nil.
func (p *payload) textField(name []byte) *string {
	switch string(name) {
	case "type":
		return &p.Type
	case "id":
		return &p.ID
	case "turn_id":
		return &p.TurnID
	case "cwd":
		return &p.Dir
	case "model":
		return &p.Model
	case "thread_source":
		return &p.ThreadSource
	case "history_mode":
		return &p.HistoryMode
	case "role":
		return &p.Role
	case "text":
		return &p.Text
	case "call_id":
		return &p.CallID
	case "name":
		return &p.Name
	case "namespace":
		return &p.Namespace
	case "server":
		return &p.Server
	case "tool":
		return &p.Tool
	case "status":
		return &p.Status
	case "aggregated_output":
		return &p.Printed
	}
	return nil
}

func (r *record) time() time.Time {
	t, _ := time.Parse(time.RFC3339, r.Timestamp)
	return t
}

// scan gives take the records in r until it returns false, and returns how many
// were damaged. A record is valid only during the call.
func scan(r io.Reader, take func(*record) bool) (skipped int, err error) {
	var current record
	return jsonl.Records(r, func(line []byte) error {
		switch {
		case !current.parse(line):
			return errDamaged
		case !take(&current):
			return jsonl.Stop
		}
		return nil
	})
}
