// Package dsh drives DeepSeek Harness and reads its transcripts.
//
// A transcript is an append-only log of records, packed in a zstd frame for each
// write. The web API streams the same records, so one decoder serves both.
package dsh

import "handoff/internal/harness"

// Harness declares DSH.
func Harness() *harness.Harness {
	return &harness.Harness{
		Type:        "dsh",
		Title:       "DeepSeek Harness",
		Command:     []string{"dsh"},
		Install:     "npm install -g @deepseek-ai/dsh",
		Login:       "Set DEEPSEEK_API_KEY, or enter a key in `dsh web`.",
		Exported:    []string{"DSH_SESSION_ID", "DSH_SESSION_JSONL", "DSH_SHELL", "DSH_WEB_URL"},
		SessionVar:  "DSH_SESSION_ID",
		Transcripts: transcripts{},
	}
}
