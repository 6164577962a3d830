package dsh

import (
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// A record is one line of a transcript, or one event of the web API.
type record struct {
	Type string    `json:"type"`
	Time int64     `json:"time"` // in milliseconds
	Data jsonl.Raw `json:"data"` // plugins add types of their own, in any shape
	// Surface is "append", or an object if a compaction rewrote a message.
	Surface jsonl.Raw `json:"surfaceOp"`

	// These are set only in the header, which is the first line.
	ID        string `json:"id"`
	CreatedAt int64  `json:"createdAt"`
	Dir       string `json:"cwd"`
	Origin    string `json:"origin"`
}

// A payload is the data of any record that we read.
type payload struct {
	message         // user/message
	Message message `json:"message"` // assistant/message, tool/result
	Usage   *usage  `json:"usage"`   // assistant/message, compaction/summary

	CallID    string `json:"callId"` // tool/call, approval/asked
	Name      string `json:"name"`   // tool/call, command/run
	Arguments string `json:"arguments"`
	Args      string `json:"args"`
	Outcome   string `json:"outcome"` // approval/decided

	Title   string    `json:"title"`   // session/title
	Model   string    `json:"model"`   // request/context
	Summary blocks    `json:"summary"` // compaction/summary
	Turn    *int      `json:"turn"`
	Error   jsonl.Raw `json:"error"`   // compaction/end, tool/result
	Reason  jsonl.Raw `json:"reason"`  // turn/end
	Failure failure   `json:"failure"` // llm/retry
	Chunk   block     `json:"chunk"`   // assistant/chunk
	Header  struct {
		Config struct {
			Model string `json:"model"`
		} `json:"config"`
	} `json:"header"` // request/header
	Todos []struct {
		Content string           `json:"content"`
		Status  event.TodoStatus `json:"status"`
	} `json:"todos"`
}

type message struct {
	ID      string `json:"id"`
	Content blocks `json:"content"`
	Source  struct {
		Kind  string `json:"kind"`
		Model string `json:"model"`
	} `json:"source"`
}

type block struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	CallID  string `json:"toolCallId"`
	Content blocks `json:"content"`
	IsError bool   `json:"isError"`
}

type blocks []block

// textOfType returns the text of the blocks of a type.
func (b blocks) textOfType(kind string) string {
	var texts []string
	for _, block := range b {
		if block.Type == kind {
			texts = append(texts, block.Text)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

type usage struct {
	Input      int64 `json:"inputTokens"`
	Output     int64 `json:"outputTokens"`
	CacheRead  int64 `json:"cacheReadTokens"`
	CacheWrite int64 `json:"cacheWriteTokens"`
	Reasoning  int64 `json:"reasoningTokens"`
}

// An endReason says why a turn ended.
type endReason struct {
	Kind  string  `json:"kind"` // completed, aborted, blocked, error, max-tokens or interrupted
	Error failure `json:"error"`
}

// A failure is DSH's description of a failed request.
type failure struct {
	Message string `json:"message"`
	Code    string `json:"code"`
	Status  int    `json:"status"`
}
