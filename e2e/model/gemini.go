package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"strings"
)

// This file implements Gemini's generateContent API, as Gemini CLI uses it.

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		FunctionResponse *struct {
			Response struct{ Output, Error string }
		}
	}
}

func decodeGemini(r *Request) error {
	var body struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []struct {
			FunctionDeclarations []struct {
				Name                 string
				ParametersJSONSchema schema
			}
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, _, _ = strings.Cut(path.Base(r.path), ":")
	r.Credential = cmp.Or(r.Credential, r.Header.Get("X-Goog-Api-Key"))
	for _, group := range body.Tools {
		for _, declared := range group.FunctionDeclarations {
			r.addTool(tool{declared.Name, declared.ParametersJSONSchema})
		}
	}
	for _, part := range body.SystemInstruction.Parts {
		r.addText(part.Text)
	}
	for _, content := range body.Contents {
		var parts textParts
		for _, part := range content.Parts {
			if result := part.FunctionResponse; result != nil {
				r.addToolResult(result.Response.Output + result.Response.Error)
			}
			parts = append(parts, part.Text)
		}
		if content.Role == "user" {
			r.addUserParts(parts)
		} else {
			r.addText(parts.String())
		}
	}
	r.Compacting = strings.Contains(r.Prompt, "<state_snapshot>")
	return nil
}

func encodeGemini(w http.ResponseWriter, r Request, reply Reply) {
	answer, status := object{"error": object{"code": reply.Status, "status": reply.Code, "message": reply.Error}}, reply.Status
	if status == 0 {
		input := reply.Usage.Input + reply.Usage.Cached
		answer, status = object{
			"candidates": []object{{"content": object{"role": "model", "parts": geminiParts(r, reply)}, "finishReason": "STOP"}},
			"usageMetadata": object{
				"promptTokenCount": input, "cachedContentTokenCount": reply.Usage.Cached,
				"candidatesTokenCount": reply.Usage.Output, "totalTokenCount": input + reply.Usage.Output,
			},
		}, http.StatusOK
	}
	if status == http.StatusOK && strings.HasSuffix(r.path, ":streamGenerateContent") {
		sendData(w, answer)
		return
	}
	sendJSON(w, status, answer)
}

func geminiParts(r Request, reply Reply) []object {
	var parts []object
	if reply.Think != "" {
		parts = append(parts, object{"text": reply.Think, "thought": true})
	}
	if reply.Say != "" {
		parts = append(parts, object{"text": reply.Say})
	}
	if reply.callsTool() {
		name, input := r.call(reply)
		parts = append(parts, object{"functionCall": object{"name": name, "args": input}})
	}
	return parts
}
