package pi

import (
	"cmp"
	"io"
	"strings"
	"time"

	"handoff/internal/plumbing/jsonl"
)

// An entry is one line of a transcript. Its type says which fields are set.
type entry struct {
	Type, ID, Parent string
	Time             time.Time
	Message          message

	Dir     string // session
	Title   string // session, title, session_info
	Summary string // compaction, branch_summary
	// A custom_message is from an extension, or is a skill that the user ran in Oh My Pi.
	CustomType, Attribution string
	Details                 jsonl.Raw
	// In a model_change, Pi sets Provider and ModelID, and Oh My Pi sets Model.
	Provider, ModelID, Model string
}

func (e *entry) parse(line []byte) error {
	*e = entry{}
	c := jsonl.NewCursor(line)
	if c.Peek() != '{' {
		return jsonl.ErrMalformed
	}
	c.Fields(func(name []byte) {
		switch string(name) {
		case "type":
			e.Type = c.Text()
		case "id":
			e.ID = c.Text()
		case "parentId":
			e.Parent = c.Text()
		case "timestamp":
			e.Time, _ = time.Parse(time.RFC3339, c.Text())
		case "message":
			e.Message.parse(c)
		case "cwd":
			e.Dir = c.Text()
		case "title", "name":
			e.Title = c.Text()
		case "summary":
			e.Summary = c.Text()
		case "customType":
			e.CustomType = c.Text()
		case "attribution":
			e.Attribution = c.Text()
		case "details":
			e.Details = c.Value()
		case "provider":
			e.Provider = c.Text()
		case "modelId":
			e.ModelID = c.Text()
		case "model":
			e.Model = c.Text()
		default:
			c.Value()
		}
	})
	return c.Err()
}

// skillCommand returns the command with which the user ran a skill in Oh My Pi, or "" if e
// is another kind of entry.
func (e *entry) skillCommand() string {
	if e.CustomType != "skill-prompt" || e.Attribution != "user" {
		return ""
	}
	skill := jsonl.As[struct {
		Name  string `json:"name"`
		Args  string `json:"args"`
		Typed string `json:"prompt"`
	}](e.Details)
	return strings.TrimSpace(cmp.Or(skill.Typed, "/skill:"+skill.Name+" "+skill.Args))
}

// scan passes each entry of r to handle, until handle returns false.
func scan(r io.Reader, handle func(*entry) bool) {
	// Errors are ignored: the entries read before an error still give usable metadata.
	_, _ = jsonl.Records(r, func(line []byte) error {
		var e entry
		if err := e.parse(line); err != nil {
			return err
		}
		if !handle(&e) {
			return jsonl.Stop
		}
		return nil
	})
}
