package acp

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

// authRequired is the protocol's error code for a missing login.
const authRequired = -32000

// explainError turns the error that ended a turn into a classified failure.
func (c *client) explainError(err error, process *harness.Process) error {
	next := "Check that " + c.title + " is up to date, and that the backend's command starts it as an ACP server."
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok {
		failure := classify(rpcErr)
		if rpcErr.Code == jsonrpc.MethodNotFound {
			failure.Next = next
		}
		return failure
	}
	if errors.Is(err, harness.ErrStartTimeout) {
		return harness.WrapStartTimeout(&event.Failure{Kind: event.Timeout, Message: strings.TrimSpace(err.Error() + "\n" + process.ExtraOutput()), Next: next})
	}
	if !errors.Is(err, jsonrpc.ErrClosed) {
		return err
	}
	err = process.ExitError()
	if failure, ok := errors.AsType[*event.Failure](err); ok && failure.Kind == event.Other && c.session == "" {
		// Classify only the last line, because a usage message may contain misleading words.
		output := process.ExtraOutput()
		failure.Kind = harness.ProviderError{Message: output[strings.LastIndex(output, "\n")+1:]}.Kind()
		if failure.Kind == event.Other {
			failure.Next = next
		}
	}
	return err
}

// classify turns an error response into a failure. Each agent puts the cause in a
// different field.
func classify(rpcErr *jsonrpc.Error) *event.Failure {
	data := jsonl.As[struct {
		Message string `json:"message"`
		Details string `json:"details"`
		Detail  string `json:"detail"`
		Status  int    `json:"http_status"`
	}](rpcErr.Data)
	message := rpcErr.Message
	if cause := cmp.Or(data.Message, data.Details, data.Detail, jsonl.As[string](rpcErr.Data)); !strings.Contains(message, cause) {
		message += ": " + cause
	}
	message = strings.TrimPrefix(message, "Internal error: ")
	if rpcErr.Code >= 400 && rpcErr.Code < 600 {
		data.Status = rpcErr.Code
	}
	failure := harness.ProviderError{Status: data.Status, Message: message}.Failure(time.Now())
	if rpcErr.Code == authRequired && failure.Kind == event.Other && strings.Contains(strings.ToLower(message), "auth") {
		failure.Kind = event.Auth
	}
	return failure
}
