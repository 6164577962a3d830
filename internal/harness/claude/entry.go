package claude

import (
	"bytes"

	"handoff/internal/plumbing/jsonl"
)

// An entry is one record of a transcript. Its raw parts lie in its line.
type entry struct {
	record
	UUID, Parent  string
	LogicalParent string // of a compaction, which has no parent
	Session, Dir  string

	IsSidechain, IsMeta, IsSummary, IsAPIError bool

	Origin, Source string
	Plan           string // accepted into a fresh context
	Detail         detail
	Trigger        string // of a compaction
	Attachment     attachment

	CustomTitle, AITitle string
}

type attachment struct {
	Type, Mode, Origin string
	Prompt             content
	IsMeta             bool
}

// parse decodes a line, which must be one whole object.
func (e *entry) parse(line []byte) error {
	*e = (entry{})
	if isBookkeeping(line) {
		return nil
	}
	c := jsonl.NewCursor(line)
	if c.Peek() != '{' {
		return jsonl.ErrDamaged
	}
	c.Fields(func(name []byte) {
		if field := e.textField(name); field != nil {
			*field = c.Text()
			return
		}
		switch string(name) {
		case "message":
			e.Message.parse(c)
		case "toolUseResult":
			e.Detail.parse(c)
		case "attachment":
			e.Attachment.parse(c)
		case "origin":
			e.Origin = c.Field("kind")
		case "compactMetadata":
			e.Trigger = c.Field("trigger")
		case "isSidechain":
			e.IsSidechain = c.Bool()
		case "isMeta":
			e.IsMeta = c.Bool()
		case "isCompactSummary":
			e.IsSummary = c.Bool()
		case "isApiErrorMessage":
			e.IsAPIError = c.Bool()
		default:
			c.Value()
		}
	})
	return c.Err()
}

// textField returns where the string with a name belongs, or nil.
func (e *entry) textField(name []byte) *string {
	switch string(name) {
	case "type":
		return &e.Type
	case "subtype":
		return &e.Subtype
	case "timestamp":
		return &e.Timestamp
	case "uuid":
		return &e.UUID
	case "parentUuid":
		return &e.Parent
	case "logicalParentUuid":
		return &e.LogicalParent
	case "sessionId":
		return &e.Session
	case "cwd":
		return &e.Dir
	case "promptSource":
		return &e.Source
	case "planContent":
		return &e.Plan
	case "customTitle":
		return &e.CustomTitle
	case "aiTitle":
		return &e.AITitle
	}
	return nil
}

func (a *attachment) parse(c *jsonl.Cursor) {
	c.Fields(func(name []byte) {
		switch string(name) {
		case "type":
			a.Type = c.Text()
		case "commandMode":
			a.Mode = c.Text()
		case "origin":
			a.Origin = c.Field("kind")
		case "prompt":
			a.Prompt = parseContent(c)
		case "isMeta":
			a.IsMeta = c.Bool()
		default:
			c.Value()
		}
	})
}

// isBookkeeping tells, without parsing, a line that is no part of the
// conversation. Such lines are most of a current transcript.
func isBookkeeping(line []byte) bool {
	rest, typed := bytes.CutPrefix(line, []byte(`{"type":"`))
	kind, _, _ := bytes.Cut(rest, []byte(`"`))
	switch string(kind) {
	case "user", "assistant", "system", "attachment", "custom-title", "ai-title":
		return false
	}
	// A damaged line may hide a message behind its start.
	return typed && bytes.HasSuffix(line, []byte("}")) && !bytes.Contains(line, []byte(`parentUuid":`))
}
