package gemini

import (
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
)

// A record is a message, session metadata, or a change to the history.
type record struct {
	message `json:",inline"`

	Session string          `json:"sessionId"`
	Project string          `json:"projectHash"`
	Kind    string          `json:"kind"`
	Summary string          `json:"summary"`
	Started transcript.Time `json:"startTime"`

	Set *struct {
		Summary  string    `json:"summary"`
		Messages []message `json:"messages"`
	} `json:"$set"`
	Patch    *struct{} `json:"$patch"`
	RewindTo string    `json:"$rewindTo"`
}

type message struct {
	ID       string          `json:"id"`
	Time     transcript.Time `json:"timestamp"`
	Type     string          `json:"type"`
	Model    string          `json:"model"`
	Content  Parts           `json:"content"`
	Display  Parts           `json:"displayContent"` // as it was typed
	Thoughts []struct {
		Subject     string `json:"subject"`
		Description string `json:"description"`
	} `json:"thoughts"`
	Calls []struct {
		FunctionCall `json:",inline"`
		Time         transcript.Time `json:"timestamp"`
		Status       string          `json:"status"`
		Result       Parts           `json:"result"`
		Display      jsonl.Raw       `json:"resultDisplay"`
	} `json:"toolCalls"`
	Tokens storedUsage `json:"tokens"`
}
