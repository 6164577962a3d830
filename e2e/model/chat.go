package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// This file implements the OpenAI Chat Completions API, which most other agents use.

type chatBody struct {
	Model    string
	Stream   bool
	Tools    []struct{ Function tool }
	Messages []struct {
		Role    string
		Content textParts
	}
}

func decodeChat(r *Request) error {
	var body chatBody
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model = body.Model
	for _, offered := range body.Tools {
		r.addTool(offered.Function)
	}
	for _, message := range body.Messages {
		switch message.Role {
		case "tool":
			r.addToolResult(message.Content.String())
		case "user":
			r.addUserParts(message.Content)
		default:
			r.addText(message.Content.String())
		}
	}
	r.Compacting = strings.Contains(r.Prompt, "compaction engine") || strings.Contains(r.Prompt, "<state_snapshot>")
	return nil
}

// addUserParts adds a user message. Each of its parts may come from the user or be
// injected by the agent.
func (r *Request) addUserParts(parts textParts) {
	own := []string{"<system-reminder>", "<session_context>", "<user_info>", "<system_reminder>"}
	typed := slices.DeleteFunc(slices.Clone(parts), func(part string) bool {
		part = strings.TrimSpace(part)
		return part == "" || slices.ContainsFunc(own, func(tag string) bool {
			return strings.HasPrefix(part, tag) && strings.HasSuffix(part, "</"+tag[1:])
		})
	})
	r.addText(parts.String())
	if len(typed) > 0 {
		r.Prompt, r.Results = typed.String(), nil
	}
}

func encodeChat(w http.ResponseWriter, r Request, reply Reply) {
	if reply.Status != 0 {
		failChat(w, reply)
		return
	}
	message, finish := object{"role": "assistant", "content": reply.Say}, "stop"
	if reply.Think != "" {
		message["reasoning_content"] = reply.Think
	}
	if reply.callsTool() {
		name, input := r.call(reply)
		function := object{"name": name, "arguments": marshal(input)}
		message["tool_calls"], finish = []object{{"index": 0, "id": newID("call"), "type": "function", "function": function}}, "tool_calls"
	}
	input := reply.Usage.Input + reply.Usage.Cached
	usage := object{"usage": object{
		"prompt_tokens": input, "prompt_tokens_details": object{"cached_tokens": reply.Usage.Cached},
		"completion_tokens": reply.Usage.Output, "total_tokens": input + reply.Usage.Output,
	}}
	head := object{"id": newID("chatcmpl"), "object": "chat.completion", "created": time.Now().Unix(), "model": r.Model}
	var body chatBody
	if json.Unmarshal(r.Body, &body) != nil || !body.Stream {
		sendJSON(w, http.StatusOK, mergeObjects(head, usage, object{"choices": []object{{"index": 0, "message": message, "finish_reason": finish}}}))
		return
	}
	head["object"] = "chat.completion.chunk"
	for _, field := range []string{"reasoning_content", "content", "tool_calls"} {
		if value := message[field]; value != nil && value != "" {
			sendData(w, mergeObjects(head, object{"choices": []object{{"index": 0, "delta": object{"role": "assistant", field: value}}}}))
		}
	}
	sendData(w, mergeObjects(head, usage, object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}}))
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func failChat(w http.ResponseWriter, reply Reply) {
	implied := map[int]string{400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
	failure := object{"error": object{"type": cmp.Or(implied[reply.Status], "api_error"), "code": reply.Code, "message": reply.Error}}
	if reply.Status == http.StatusOK {
		sendData(w, failure)
		return
	}
	sendJSON(w, reply.Status, failure)
}

// sendData writes one server-sent event that has no name.
func sendData(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", marshal(v))
}
