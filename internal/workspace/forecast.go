package workspace

import (
	"context"
	"errors"
	"strings"
)

// A Forecast is what landing a worktree would come to, without its check.
type Forecast struct {
	// Taken is set if all of the work has been applied, or has reached the branch.
	Taken     bool     `json:"taken,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
	// OnlyApplies is set if something other than a conflict keeps it from landing.
	// Obstacle says what.
	OnlyApplies bool   `json:"only_applies,omitempty"`
	Obstacle    string `json:"obstacle,omitempty"`
}

func (c *Checkout) cannotLand(cause error) (Forecast, error) {
	obstacle, _, _ := strings.Cut(cause.Error(), "\n")
	return Forecast{OnlyApplies: true, Obstacle: obstacle}, context.Cause(c.ctx)
}

// Forecast tries to land the worktree's commits on its branch, and moves no ref.
func (c *Checkout) Forecast() (Forecast, error) {
	top := c.Parts[0]
	if top.Applied == c.Tip {
		return Forecast{Taken: true}, nil
	}
	if err := c.refuseNestedEdits(); err != nil {
		return c.cannotLand(err)
	}
	if c.Tip == top.Start {
		return Forecast{Taken: c.LastLanding != nil}, nil
	}
	b, err := c.findBranch("")
	if err != nil {
		return c.cannotLand(err)
	}
	r, err := c.newReplay(b)
	if err != nil {
		return Forecast{}, err
	}
	r.squash, r.unsigned = true, true
	err = r.addAll("Forecast")
	if conflict, ok := errors.AsType[*ConflictError](err); ok {
		return Forecast{Conflicts: conflict.Paths}, nil
	} else if err != nil {
		return c.cannotLand(err)
	}
	return Forecast{Taken: len(r.made) == 0}, context.Cause(c.ctx)
}

// BranchTips remembers the tips of the user's branches, so that git is asked once for each.
type BranchTips map[[2]string]string

// Stamp returns a text that changes whenever the worktree's Forecast may.
func (tips BranchTips) Stamp(ctx context.Context, w Worktree) string {
	rec, err := w.readRecord()
	if err != nil {
		return ""
	}
	top := rec.Parts[0]
	key := [2]string{top.Store, rec.Onto}
	if _, known := tips[key]; !known {
		tips[key], _ = gitAt(ctx, top.Store, top.Store, "").findCommit("refs/heads/" + rec.Onto) // it may be gone
	}
	return strings.Join([]string{rec.Tip, top.Applied, tips[key]}, " ")
}
