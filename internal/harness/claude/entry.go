package claude

import (
	"bytes"
	"cmp"

	"handoff/internal/plumbing/jsonl"
)

// An entry is one record of a transcript. Its raw JSON fields share memory with the parsed
// line.
type entry struct {
	record
	Branch        string
	UUID, Parent  string
	LogicalParent string // set for a compaction, which has no Parent
	Session, Dir  string
	Entrypoint    string // "cli" for the terminal interface, "sdk-cli" for -p
	// MovedTo is the session's new folder, and MovedFrom the one that it left for a worktree.
	MovedTo, MovedFrom string
	Request            string // with the message's id, it identifies a response

	IsSidechain, IsMeta, IsSummary, IsAPIError bool

	Origin, Source string
	Plan           string // a plan that the user accepted with a cleared context
	Detail         resultDetail
	Trigger        string // of a compaction
	Attachment     attachment
	Notice         string // the text of a system entry
	Failure        string // why a request failed that is going to be retried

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
	if isMetadataLine(line) {
		return nil
	}
	c := jsonl.NewCursor(line)
	if c.Peek() != '{' {
		return jsonl.ErrMalformed
	}
	c.Fields(func(name []byte) {
		if field := e.textField(name); field != nil {
			*field = c.Text()
			return
		}
		switch string(name) {
		case "type":
			e.Type = c.Label()
		case "gitBranch":
			e.Branch = c.Label()
		case "sessionId":
			e.Session = c.Label()
		case "cwd":
			e.Dir = c.Label()
		case "entrypoint":
			e.Entrypoint = c.Label()
		case "message":
			e.Message.parse(c)
		case "toolUseResult":
			e.Detail.parse(c)
		case "attachment":
			e.Attachment.parse(c)
		case "origin":
			e.Origin = c.Field("kind")
		case "worktreeSession":
			w := jsonl.As[struct {
				From string `json:"originalCwd"`
				To   string `json:"worktreePath"`
			}](c.Value())
			e.MovedFrom, e.MovedTo = w.From, w.To
		case "error":
			failure := jsonl.As[struct {
				Formatted string `json:"formatted"`
				Message   string `json:"message"`
			}](c.Value())
			e.Failure = cmp.Or(failure.Formatted, failure.Message)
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

// textField returns the string field for a JSON key, or nil.
func (e *entry) textField(name []byte) *string {
	switch string(name) {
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
	case "requestId":
		return &e.Request
	case "relocatedCwd":
		return &e.MovedTo
	case "content":
		return &e.Notice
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

// isMetadataLine reports, without parsing, whether a line is not part of the conversation.
// In current versions, most lines of a transcript are metadata.
func isMetadataLine(line []byte) bool {
	rest, hasType := bytes.CutPrefix(line, []byte(`{"type":"`))
	kind, _, _ := bytes.Cut(rest, []byte(`"`))
	switch string(kind) {
	case "user", "assistant", "system", "attachment", "custom-title", "ai-title", "relocated", "worktree-state":
		return false
	}
	// A damaged line may start as metadata and contain a message later.
	return hasType && bytes.HasSuffix(line, []byte("}")) && !bytes.Contains(line, []byte(`parentUuid":`))
}
