package codex

import (
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

// A result is what the model was told of a command or a patch.
type result struct {
	outcome event.Outcome
	code    *int
	output  string
	process string // set if the command was still running
}

// keepOutput bounds the output of a command that is polled without end.
func keepOutput(output string) string { return text.CutMiddle(output, 64<<10) }

// parseResult reads a result in any of its forms: JSON, a header of facts before
// "Output:", or the bare words of a refusal.
func parseResult(s string) result {
	if r, ok := parseJSONResult(s); ok {
		return r
	}
	r := result{outcome: event.Unknown, output: s}
	if header, body, ok := strings.Cut(s, "\nOutput:"); ok {
		for line := range strings.SplitSeq(header, "\n") {
			last := line[strings.LastIndexByte(line, ' ')+1:]
			switch code, err := strconv.Atoi(last); {
			case err != nil:
			case strings.HasPrefix(line, "Exit code: "), strings.HasPrefix(line, "Process exited with code "):
				r.outcome, r.code = commandOutcome("", &code)
			case strings.HasPrefix(line, "Process running with session ID "):
				r.process = last
			}
		}
		if r.code != nil || r.process != "" {
			r.output = strings.TrimPrefix(body, "\n")
			return r
		}
	}
	switch opening := text.Head(s, 300); {
	case mentions(opening, "sandboxdenied", "failed in sandbox", "sandbox(denied", "timed out"):
		r.outcome = event.Failed
	case mentions(opening, "rejected", "aborted", "approval request failed", "approval policy is", "unsupported call", "failed to parse"):
		r.outcome = event.NotRun
	case mentions(opening, "failed", "execution error"):
		r.outcome = event.Failed
	}
	return r
}

func parseJSONResult(s string) (result, bool) {
	var printed struct {
		Output   string `json:"output"`
		Code     *int   `json:"exit_code"`
		Chunk    string `json:"chunk_id"`
		Metadata struct {
			Code *int `json:"exit_code"`
		} `json:"metadata"`
	}
	if !strings.HasPrefix(s, "{") || !jsonl.DecodeLoosely([]byte(s), &printed) {
		return result{}, false
	}
	if printed.Code == nil {
		printed.Code = printed.Metadata.Code
	}
	r := result{output: printed.Output}
	r.outcome, r.code = commandOutcome("", printed.Code)
	return r, r.code != nil || printed.Chunk != ""
}

// printedResults returns the commands' results that a script printed whole.
func printedResults(output prose) []result {
	var results []result
	for _, block := range output {
		if r, ok := parseJSONResult(block); ok {
			results = append(results, r)
		}
	}
	return results
}

// patchOutcome judges a patch, whose failure may be any plain text.
func (r result) patchOutcome() event.Outcome {
	switch {
	case r.outcome != event.Unknown || r.output == "":
		return r.outcome
	case strings.HasPrefix(r.output, "Success."):
		return event.OK
	}
	return event.Failed
}

// parsePatch returns the changes that a patch in Codex's own format asks for.
func parsePatch(patch string) []change {
	var changes []change
	for _, section := range strings.Split(strings.ReplaceAll(patch, "\r\n", "\n"), "\n*** ")[1:] {
		header, body, _ := strings.Cut(section, "\n")
		verb, name, _ := strings.Cut(header, ": ")
		name = strings.TrimSpace(name)
		if body != "" {
			body += "\n"
		}
		switch last := len(changes) - 1; {
		case verb == "Add File", verb == "Update File", verb == "Delete File":
			changes = append(changes, change{Path: name, Diff: body})
		case verb == "Move to" && last >= 0:
			changes[last].MovePath, changes[last].Diff = name, body
		}
	}
	return changes
}
