// Package grok reads the sessions of Grok.
//
// A session is a folder. Its updates.jsonl holds the ACP updates that Grok sent,
// so package acp decodes most of it; Grok's own updates add rewinds, compactions,
// errors and subagents. The folder and the title are in summary.json.
package grok

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/harness/acp"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

const transcriptName = "updates.jsonl"

// Harness declares Grok, as an ACP agent whose transcripts can be read.
func Harness() *harness.Harness {
	h := acp.Grok()
	h.Transcripts = transcripts()
	return h
}

func transcripts() transcript.Format[record] {
	return transcript.Format[record]{Harness: "grok", Paths: paths, RewindMarker: `"rewind_marker"`, NewDecoder: func(em *transcript.Emitter) transcript.Decoder[record] {
		return newDecoder(em, false)
	}}
}

func paths(env harness.Env, id string) []string {
	all := harness.Glob(cmp.Or(env("GROK_HOME"), env.UserHome(".grok")), "sessions/*/*/"+transcriptName)
	return slices.DeleteFunc(all, func(path string) bool { return id != "" && filepath.Base(filepath.Dir(path)) != id })
}

// A summary is what Grok notes of a session beside its transcript.
type summary struct {
	Info struct {
		ID  string `json:"id"`
		Dir string `json:"cwd"`
	} `json:"info"`
	Kind  string `json:"session_kind"`
	Title string `json:"generated_title"`
	Model string `json:"current_model_id"`
}

// readSummary falls back on the name of the folder above the session's, which is its
// working folder, percent-encoded.
func readSummary(path string) (s summary) {
	if filepath.Base(path) != transcriptName {
		return s
	}
	folder := filepath.Dir(path)
	data, _ := text.ReadBytes(filepath.Join(folder, "summary.json"), text.MB)
	s = jsonl.As[summary](data)
	if name := filepath.Base(filepath.Dir(folder)); s.Info.Dir == "" && strings.Contains(name, "%") {
		s.Info.Dir, _ = url.PathUnescape(name)
	}
	return s
}
