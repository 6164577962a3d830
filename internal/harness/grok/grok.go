// Package grok reads the sessions of Grok.
//
// Each session is a folder. Its updates.jsonl holds the ACP updates that Grok sent, so
// package acp decodes most of it. Grok-specific updates add rewinds, compactions,
// errors and subagents. The working folder and the title are in summary.json.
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
	return transcript.Format[record]{Harness: "grok", Paths: paths, Siblings: []string{"summary.json"}, RewindMarker: `"rewind_marker"`, NewDecoder: func(em *transcript.Emitter) transcript.Decoder[record] {
		return newDecoder(em, false)
	}}
}

func paths(env harness.Env, id string) []string {
	all := harness.Glob(cmp.Or(env("GROK_HOME"), env.UserHome(".grok")), "sessions/*/*/"+transcriptName)
	return slices.DeleteFunc(all, func(path string) bool { return id != "" && filepath.Base(filepath.Dir(path)) != id })
}

// A summary is the content of a session's summary.json.
type summary struct {
	Info struct {
		ID  string `json:"id"`
		Dir string `json:"cwd"`
	} `json:"info"`
	Kind  string `json:"session_kind"`
	Title string `json:"generated_title"`
	Model string `json:"current_model_id"`
}

// readSummary reads the summary.json next to the transcript at path. If that gives no
// working folder, it uses the name of the session folder's parent, which is the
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
