package codex

import (
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

// A callResult is the result of a command or a patch, as the model received it.
type callResult struct {
	outcome   event.Outcome
	code      *int
	output    string
	processID string // set if the command was still running
}

// truncateOutput limits the output of a command, which may be polled any number of times.
func truncateOutput(output string) string { return text.CutMiddle(output, 64<<10) }

// parseResult parses a result in any of its formats: JSON, header lines followed by
// "Output:", or the plain text of a refusal.
func parseResult(s string) callResult {
	if r, ok := parseJSONResult(s); ok {
		return r
	}
	r := callResult{outcome: event.Unknown, output: s}
	if header, body, ok := strings.Cut(s, "\nOutput:"); ok {
		for line := range strings.SplitSeq(header, "\n") {
			last := line[strings.LastIndexByte(line, ' ')+1:]
			switch code, err := strconv.Atoi(last); {
			case err != nil:
			case strings.HasPrefix(line, "Exit code: "), strings.HasPrefix(line, "Process exited with code "):
				r.outcome, r.code = commandOutcome("", &code)
			case strings.HasPrefix(line, "Process running with session ID "):
				r.processID = last
			}
		}
		if r.code != nil || r.processID != "" {
			r.output = strings.TrimPrefix(body, "\n")
			return r
		}
	}
	switch head := text.Head(s, 300); {
	case wasInterrupted(s):
	case containsAnyFold(head, "sandboxdenied", "failed in sandbox", "sandbox(denied", "timed out"):
		r.outcome = event.Failed
	case containsAnyFold(head, "rejected", "aborted", "approval request failed", "approval policy is", "unsupported call", "failed to parse"):
		r.outcome = event.NotRun
	case containsAnyFold(head, "failed", "execution error"):
		r.outcome = event.Failed
	}
	return r
}

// wasInterrupted reports whether a result is the one that Codex writes for a call that was
// running when its turn was stopped. The call may have done any part of its work.
func wasInterrupted(result string) bool {
	if strings.HasPrefix(result, "Wall time: ") {
		_, result, _ = strings.Cut(result, "\n")
	}
	return result == "aborted" || strings.HasPrefix(result, "aborted by user")
}

func parseJSONResult(s string) (callResult, bool) {
	var printed struct {
		Output   string `json:"output"`
		Code     *int   `json:"exit_code"`
		Chunk    string `json:"chunk_id"`
		Metadata struct {
			Code *int `json:"exit_code"`
		} `json:"metadata"`
	}
	if !strings.HasPrefix(s, "{") || !jsonl.DecodeLoosely([]byte(s), &printed) {
		return callResult{}, false
	}
	if printed.Code == nil {
		printed.Code = printed.Metadata.Code
	}
	r := callResult{output: printed.Output}
	r.outcome, r.code = commandOutcome("", printed.Code)
	return r, r.code != nil || printed.Chunk != ""
}

// printedResults returns the command results that a script printed as complete JSON
// objects.
func printedResults(output textParts) []callResult {
	var results []callResult
	for _, block := range output {
		if r, ok := parseJSONResult(block); ok {
			results = append(results, r)
		}
	}
	return results
}

// patchOutcome returns the outcome of a patch. A failed patch may have any plain text as
// its result.
func (r callResult) patchOutcome() event.Outcome {
	switch {
	case r.outcome != event.Unknown || r.output == "" || wasInterrupted(r.output):
		return r.outcome
	case strings.HasPrefix(r.output, "Success."):
		return event.OK
	}
	return event.Failed
}

// parsePatch returns the changes that a patch in Codex's own format asks for.
func parsePatch(patch string) []fileChange {
	var changes []fileChange
	for _, section := range strings.Split(strings.ReplaceAll(patch, "\r\n", "\n"), "\n*** ")[1:] {
		header, body, _ := strings.Cut(section, "\n")
		verb, name, _ := strings.Cut(header, ": ")
		name = strings.TrimSpace(name)
		if body != "" {
			body += "\n"
		}
		switch last := len(changes) - 1; {
		case verb == "Add File", verb == "Update File", verb == "Delete File":
			changes = append(changes, fileChange{Path: name, Diff: body})
		case verb == "Move to" && last >= 0:
			changes[last].MovePath, changes[last].Diff = name, body
		}
	}
	return changes
}
