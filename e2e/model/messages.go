package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// This file implements the Anthropic Messages API, as Claude Code uses it.

type messagesBlock struct {
	Type, Text string
	Content    textParts
}

func decodeMessages(r *Request) error {
	var body struct {
		Model    string
		System   textParts
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model = body.Model
	r.addText(body.System.String())
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	for _, message := range body.Messages {
		blocks := []messagesBlock{{Type: "text"}}
		if json.Unmarshal(message.Content, &blocks[0].Text) != nil {
			if err := json.Unmarshal(message.Content, &blocks); err != nil {
				return err
			}
		}
		for _, block := range blocks {
			switch {
			case block.Type == "tool_result":
				r.addToolResult(block.Content.String())
			case block.Type == "text" && message.Role == "user":
				r.addUserText(block.Text, "<system-reminder>", "Base directory for this skill:")
			default:
				r.addText(block.Text)
			}
		}
	}
	r.Compacting = strings.Contains(r.Prompt, "create a detailed summary of")
	return nil
}

func encodeMessages(w http.ResponseWriter, r Request, reply Reply) {
	if reply.Status != 0 {
		failMessages(w, reply)
		return
	}
	blocks, stop := messagesBlocks(reply), object{"stop_reason": "end_turn"}
	if reply.callsTool() {
		stop["stop_reason"] = "tool_use"
	}
	usage := object{
		"input_tokens": reply.Usage.Input, "output_tokens": reply.Usage.Output,
		"cache_read_input_tokens": reply.Usage.Cached, "cache_creation_input_tokens": 0,
	}
	message := object{"id": newID("msg"), "type": "message", "role": "assistant", "model": r.Model, "content": []object{}, "usage": usage}
	var options struct{ Stream bool }
	if json.Unmarshal(r.Body, &options) != nil || !options.Stream {
		sendJSON(w, http.StatusOK, mergeObjects(message, stop, object{"content": blocks}))
		return
	}
	if reply.LateUsage {
		message["usage"] = mergeObjects(usage, object{"output_tokens": 1})
	}
	sendEvent(w, "message_start", object{"message": message})
	for i, block := range blocks {
		empty, deltas := messagesDeltas(block)
		sendEvent(w, "content_block_start", object{"index": i, "content_block": mergeObjects(block, empty)})
		for _, delta := range deltas {
			sendEvent(w, "content_block_delta", object{"index": i, "delta": delta})
		}
		sendEvent(w, "content_block_stop", object{"index": i})
	}
	sendEvent(w, "message_delta", object{"delta": stop, "usage": usage})
	sendEvent(w, "message_stop", nil)
}

func messagesBlocks(reply Reply) []object {
	var blocks []object
	if reply.Think != "" {
		blocks = append(blocks, object{"type": "thinking", "thinking": reply.Think, "signature": "c2lnbmVk"})
	}
	if reply.Say != "" {
		blocks = append(blocks, object{"type": "text", "text": reply.Say})
	}
	name, input := reply.Tool, reply.Input
	switch {
	case reply.Shell != "":
		more, _ := input.(object)
		name, input = "Bash", mergeObjects(object{"command": reply.Shell}, more)
	case reply.Write != nil:
		name, input = "Write", object{"file_path": reply.Write.Path, "content": reply.Write.Content}
	case input == nil:
		input = object{}
	}
	if name != "" {
		blocks = append(blocks, object{"type": "tool_use", "id": newID("toolu"), "name": name, "input": input})
	}
	return blocks
}

// messagesDeltas prepares a block for streaming. It returns the fields that are empty
// when the block starts, and the deltas that fill them.
func messagesDeltas(block object) (empty object, deltas []object) {
	switch block["type"] {
	case "thinking":
		return object{"thinking": "", "signature": ""}, []object{
			{"type": "thinking_delta", "thinking": block["thinking"]},
			{"type": "signature_delta", "signature": block["signature"]},
		}
	case "text":
		return object{"text": ""}, []object{{"type": "text_delta", "text": block["text"]}}
	default:
		return object{"input": object{}}, []object{{"type": "input_json_delta", "partial_json": marshal(block["input"])}}
	}
}

func failMessages(w http.ResponseWriter, reply Reply) {
	if !reply.Limit.IsZero() {
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(reply.Limit.Unix(), 10))
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		w.Header().Set("Retry-After", "10000")
	}
	implied := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
		404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
	}
	failure := object{"type": "error", "error": object{"type": cmp.Or(reply.Code, implied[reply.Status], "api_error"), "message": reply.Error}}
	if reply.Status == http.StatusOK {
		sendEvent(w, "error", failure)
		return
	}
	sendJSON(w, reply.Status, failure)
}
