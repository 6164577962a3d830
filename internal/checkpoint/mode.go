package checkpoint

import (
	"fmt"
	"slices"
	"strings"
)

// A Mode says what the target should do with the work.
type Mode string

// The modes.
const (
	Continue    Mode = "continue"
	ExecutePlan Mode = "execute-plan"
	Review      Mode = "review"
	Reanalyze   Mode = "reanalyze"
)

// Modes lists the modes, the default first.
func Modes() []Mode { return []Mode{Continue, ExecutePlan, Review, Reanalyze} }

// ParseMode reads the name of a mode. An empty name is Continue.
func ParseMode(name string) (Mode, error) {
	mode := Mode(normalizeName(name))
	if mode == "" {
		return Continue, nil
	}
	if !slices.Contains(Modes(), mode) {
		return "", fmt.Errorf("unknown mode %q\nUse continue, execute-plan, review or reanalyze.", name)
	}
	return mode, nil
}

// A Part is a part of a checkpoint that the user can hide from the target.
type Part string

// The parts.
const (
	PartAnswer       Part = "latest-answer"
	PartConversation Part = "conversation" // all but the first request and the latest answer
	PartPlan         Part = "plan"         // and the todos
	PartEvidence     Part = "evidence"     // tests, builds and commands
	PartFiles        Part = "files"        // and the state of git
	PartErrors       Part = "errors"       // whatever failed
)

// Parts lists the parts.
func Parts() []Part {
	return []Part{PartAnswer, PartConversation, PartPlan, PartEvidence, PartFiles, PartErrors}
}

// ParseParts reads lists of parts, each separated by commas.
func ParseParts(lists ...string) ([]Part, error) {
	var named []Part
	for name := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		switch part := Part(normalizeName(name)); {
		case part == "answer":
			named = append(named, PartAnswer)
		case slices.Contains(Parts(), part):
			named = append(named, part)
		case part != "":
			return nil, fmt.Errorf("unknown part %q\nUse any of latest-answer, conversation, plan, evidence, files and errors, with commas between.", name)
		}
	}
	return slices.DeleteFunc(Parts(), func(p Part) bool { return !slices.Contains(named, p) }), nil
}

func normalizeName(name string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(name), "_", " ")), "-")
}

// ForTarget returns a copy of c without the parts that its Mode and Omit hide from the
// target. Everything that a target sees comes from this copy.
func (c *Checkpoint) ForTarget() *Checkpoint {
	shared := *c
	reanalyze := c.Mode == Reanalyze
	omits := func(p Part) bool { return slices.Contains(c.Omit, p) }

	shared.Conversation = nil
	firstPrompt, answer := slices.IndexFunc(c.Conversation, func(e Entry) bool { return e.Role == Person }), c.LatestAnswer()
	for i, e := range c.Conversation {
		part := PartConversation
		if i == answer {
			part = PartAnswer
		}
		if i == firstPrompt || !omits(part) && (e.Role == Person || !reanalyze) {
			shared.Conversation = append(shared.Conversation, e)
		}
	}
	shared.Evidence = slices.DeleteFunc(slices.Clone(c.Evidence), func(e Evidence) bool {
		return reanalyze || e.Failed && omits(PartErrors) || e.Kind != Error && omits(PartEvidence)
	})
	if reanalyze || omits(PartPlan) {
		shared.Plan, shared.Todos = "", nil
	}
	if omits(PartFiles) {
		shared.Files, shared.Workspace = nil, nil
	}
	return &shared
}
