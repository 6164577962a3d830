// Package gemini reads the sessions of Gemini CLI.
//
// Old versions store a session as one JSON document with a list of messages. Current
// versions append the same messages to a log, one per line, and write a message again
// whenever its tool calls make progress. Other lines change the history: $set, $patch
// and $rewindTo. Only $rewindTo undoes messages. Messages that the other two remove,
// for example in a compaction, did happen and are still emitted.
package gemini

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

// Transcripts returns the reader of Gemini CLI's sessions.
func Transcripts() harness.TranscriptReader { return format(newDecoder) }

// TranscriptsWithCallIDs is like Transcripts, but each call keeps the id that it had in the live protocol.
func TranscriptsWithCallIDs() harness.TranscriptReader {
	return format(func(em *transcript.Emitter) transcript.Decoder[record] {
		em.KeepIDs = true
		return newDecoder(em)
	})
}

func format(decoder func(*transcript.Emitter) transcript.Decoder[record]) transcript.Format[record] {
	return transcript.Format[record]{Harness: "gemini", Paths: paths, NewDecoder: decoder, Records: records, RewindMarker: "$rewindTo"}
}

// paths lists the files of main sessions. A file's name ends with the first 8
// characters of the session id.
func paths(env harness.Env, id string) []string {
	home := filepath.Join(cmp.Or(env("GEMINI_CLI_HOME"), env.UserHome()), ".gemini")
	all := harness.Glob(home, "tmp/*/chats/session-*.jsonl", "tmp/*/chats/session-*.json")
	return slices.DeleteFunc(all, func(path string) bool { return !strings.Contains(filepath.Base(path), text.Head(id, 8)+".json") })
}

// records splits a file of either format into records. The first line shows the
// format: in a log, it is a complete object without messages.
func records(r io.Reader, take func([]byte) error) (int, error) {
	buffered := bufio.NewReader(r)
	start, _ := buffered.Peek(buffered.Size())
	first, _, _ := bytes.Cut(bytes.TrimLeft(start, "\uFEFF \t\r\n"), []byte("\n"))
	if string(bytes.TrimSpace(first)) == "{" || bytes.Contains(first, []byte(`"messages":`)) && !bytes.HasPrefix(first, []byte(`{"$`)) {
		return jsonl.Document(buffered, "messages", take)
	}
	return jsonl.Records(buffered, take)
}

// isSubagentDocument reports whether path is a subagent's session in the old format.
// It reads the end of the file, because the "kind" field comes after the messages.
func isSubagentDocument(path string) bool {
	if filepath.Ext(path) != ".json" {
		return false
	}
	file, err := jsonl.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, _ = file.Seek(-1<<10, io.SeekEnd) // a shorter file is read whole
	end, _ := io.ReadAll(file)
	return bytes.Contains(end, []byte("\n  \"kind\": \"subagent\""))
}

// findWorkDir returns the working folder of the session at path. The transcript stores
// only the folder's hash, so findWorkDir compares that with listDir and with the
// folders that Gemini CLI has recorded.
func findWorkDir(path, hash, listDir string) string {
	matches := func(dir string) bool { return dir != "" && fmt.Sprintf("%x", sha256.Sum256([]byte(dir))) == hash }
	project := filepath.Dir(filepath.Dir(path))
	projectRoot, _ := text.ReadFile(filepath.Join(project, ".project_root"), text.MB)
	candidates := []string{strings.TrimSpace(projectRoot)}
	if listDir != "" {
		resolved, _ := filepath.EvalSymlinks(listDir)
		candidates = append(candidates, filepath.Clean(listDir), resolved)
	}
	if candidates[0] == "" {
		index, _ := text.ReadFile(filepath.Join(project, "..", "..", "projects.json"), text.MB)
		candidates = slices.AppendSeq(candidates, maps.Keys(jsonl.As[struct {
			Projects map[string]string `json:"projects"`
		}]([]byte(index)).Projects))
	}
	if i := slices.IndexFunc(candidates, matches); i >= 0 {
		return candidates[i]
	}
	return candidates[0] // on Windows the hash is of the path in a different letter case
}
