package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// This file implements the OpenAI Responses API, as Codex uses it.

type responsesTool struct {
	Type, Name string
	Tools      []responsesTool // the members of a namespace
}

func decodeResponses(r *Request) error {
	var body struct {
		Model, Instructions string
		Tools               []responsesTool
		Input               []struct {
			Type, Role      string
			Content, Output textParts
			Tools           []responsesTool
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model = body.Model
	r.addText(body.Instructions)
	for _, item := range body.Input {
		body.Tools = append(body.Tools, item.Tools...)
		switch {
		case item.Type == "compaction_trigger":
			r.Compacting = true
		case strings.HasSuffix(item.Type, "_call_output"):
			r.addToolResult(item.Output.String())
		case item.Role == "user":
			for _, text := range item.Content {
				r.addUserText(text, "<environment_context>", "# AGENTS.md instructions", "<skill>", "<turn_aborted>")
			}
		default:
			r.addText(item.Content.String())
		}
	}
	for _, tool := range body.Tools {
		if tool.Type != "namespace" {
			r.Tools = append(r.Tools, cmp.Or(tool.Name, tool.Type))
		}
		for _, member := range tool.Tools {
			r.Tools = append(r.Tools, tool.Name+"__"+member.Name)
		}
	}
	r.Compacting = r.Compacting || strings.Contains(r.Prompt, "CONTEXT CHECKPOINT COMPACTION")
	return nil
}

func encodeResponses(w http.ResponseWriter, r Request, reply Reply) {
	failure := object{"type": cmp.Or(reply.Code, "api_error"), "code": reply.Code, "message": reply.Error}
	if !reply.Limit.IsZero() {
		failure = object{"type": "usage_limit_reached", "plan_type": "plus", "resets_at": reply.Limit.Unix()}
	}
	if reply.Status > http.StatusOK {
		sendJSON(w, reply.Status, object{"error": failure})
		return
	}
	response := object{"id": newID("resp"), "object": "response", "model": r.Model}
	sendEvent(w, "response.created", object{"response": response})
	if reply.Status == http.StatusOK {
		sendEvent(w, "response.failed", object{"response": mergeObjects(response, object{"error": failure})})
		return
	}
	for i, item := range responsesItems(r, reply) {
		if item["type"] == "message" {
			sendEvent(w, "response.output_item.added", object{"output_index": i, "item": mergeObjects(item, object{"content": []object{}})})
			sendEvent(w, "response.output_text.delta", object{"item_id": item["id"], "delta": reply.Say})
		}
		sendEvent(w, "response.output_item.done", object{"output_index": i, "item": item})
	}
	input := reply.Usage.Input + reply.Usage.Cached
	sendEvent(w, "response.completed", object{"response": mergeObjects(response, object{"status": "completed", "usage": object{
		"input_tokens": input, "input_tokens_details": object{"cached_tokens": reply.Usage.Cached},
		"output_tokens": reply.Usage.Output, "output_tokens_details": object{"reasoning_tokens": 0},
		"total_tokens": input + reply.Usage.Output,
	}})})
}

func responsesItems(r Request, reply Reply) []object {
	var items []object
	if reply.Think != "" {
		items = append(items, object{"type": "reasoning", "id": newID("rs"), "summary": []object{{"type": "summary_text", "text": reply.Think}}})
	}
	if reply.Say != "" {
		items = append(items, object{"type": "message", "id": newID("msg"), "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Say}}})
	}
	if reply.callsTool() {
		items = append(items, responsesCall(r.Tools, reply))
	}
	return items
}

func responsesCall(offered []string, reply Reply) object {
	name, input := reply.Tool, reply.Input
	switch {
	case reply.Shell != "":
		more, _ := input.(object)
		name, input = "exec_command", mergeObjects(object{"cmd": reply.Shell}, more)
	case reply.Write != nil:
		lines := "+" + strings.ReplaceAll(strings.TrimSuffix(reply.Write.Content, "\n"), "\n", "\n+")
		name, input = "apply_patch", fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n%s\n*** End Patch\n", reply.Write.Path, lines)
	case input == nil:
		input = object{}
	}
	find := func(name string) int {
		return slices.IndexFunc(offered, func(tool string) bool { return tool == name || strings.HasSuffix(tool, "__"+name) })
	}
	// In code mode, tools are called from JavaScript.
	if find(name) < 0 && find("exec") >= 0 {
		name, input = "exec", fmt.Sprintf("text(await tools.%s(%s));", name, marshal(input))
	}
	call := object{"id": newID("fc"), "call_id": newID("call"), "name": name}
	if i := find(name); i >= 0 {
		name = offered[i] // if not found, it may be an MCP tool that Codex does not list
	}
	if cut := strings.LastIndex(name, "__"); cut >= 0 {
		call["namespace"], call["name"] = name[:cut], name[cut+2:]
	}
	if source, freeForm := input.(string); freeForm {
		return mergeObjects(call, object{"type": "custom_tool_call", "input": source})
	}
	return mergeObjects(call, object{"type": "function_call", "arguments": marshal(input)})
}
