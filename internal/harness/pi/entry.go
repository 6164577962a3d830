package pi

import (
	"io"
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
	Summary string // compaction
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
