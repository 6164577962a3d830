package checkpoint

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/event"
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
	PartEvidence     Part = "evidence"     // tests, builds, commands and other tool calls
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

// Hides reports whether the checkpoint's Mode and Omit keep a part from the target. In
// Reanalyze mode, the person's words are shown although the conversation is hidden.
func (h *Header) Hides(part Part) bool {
	return slices.Contains(h.Omit, part) || h.Mode == Reanalyze && part != PartFiles && part != ""
}

// StepParts returns the part that each step of the timeline belongs to, and whether the
// target may see the step. The first request belongs to no part.
func (c *Checkpoint) StepParts() (parts []Part, visible []bool) {
	firstPrompt := slices.IndexFunc(c.Timeline, func(s Step) bool { return s.Kind == event.Prompt })
	answer := c.Last(func(s *Step) bool { return s.Role() == Agent })
	parts, visible = make([]Part, len(c.Timeline)), make([]bool, len(c.Timeline))
	for i := range c.Timeline {
		s := &c.Timeline[i]
		switch {
		case i == firstPrompt:
		case i == answer:
			parts[i] = PartAnswer
		case s.Role() != "":
			parts[i] = PartConversation
		case s.Kind == event.Plan:
			parts[i] = PartPlan
		case s.Failed:
			parts[i] = PartErrors
		case s.Kind == event.Edit || s.Kind == BranchChange:
			parts[i] = PartFiles
		default:
			parts[i] = PartEvidence
		}
		if s.Kind == event.Prompt {
			visible[i] = !slices.Contains(c.Omit, parts[i])
		} else {
			visible[i] = !c.Hides(parts[i]) && (s.Kind != event.Command || !c.Hides(PartEvidence))
		}
	}
	return parts, visible
}

// ForTarget returns a copy of c without the parts that its Mode and Omit hide from the
// target.
func (c *Checkpoint) ForTarget() *Checkpoint {
	shared := *c
	shared.Timeline = nil
	_, visible := c.StepParts()
	for i, s := range c.Timeline {
		if visible[i] {
			shared.Timeline = append(shared.Timeline, s)
		}
	}
	shared.deriveLists()
	if c.Hides(PartFiles) {
		shared.Workspace = nil
	}
	return &shared
}
