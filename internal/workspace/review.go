package workspace

import (
	"slices"
	"strings"
)

// A WorkCommit is one of a task's own commits.
type WorkCommit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
}

// Commits returns the commits that hold the task's work, oldest first. Land may join
// some of them, and gives them new ids if the branch has moved.
func (c *Checkout) Commits() ([]WorkCommit, error) {
	upstream, err := c.findUpstream(c.Parts[0], c.Tip, "")
	if err != nil {
		return nil, err
	}
	r := replay{Checkout: c, git: c.top().git, end: c.Tip, work: work{upstream: upstream}}
	own, err := r.taskCommits()
	var commits []WorkCommit
	for _, one := range own {
		if len(one.parents) < 2 { // a merge only brings in the user's commits
			subject, _, _ := strings.Cut(joinMessages([]taskCommit{one}, false, ""), "\n")
			commits = append(commits, WorkCommit{one.id, subject})
		}
	}
	return commits, err
}

// WasApplied reports whether any of the task's work has been applied.
func (c *Checkout) WasApplied() bool {
	return slices.ContainsFunc(c.Parts, func(p *part) bool { return p.Applied != "" })
}

// Unapplied is like Changes, but leaves out what an earlier Apply has brought.
func (c *Checkout) Unapplied() ([]Change, error) {
	all, err := c.currentWork()
	if err != nil {
		return nil, err
	}
	for i, w := range all {
		if all[i].from, err = c.after(w.part, w.work, w.Applied, w.destination); err != nil {
			return nil, err
		}
	}
	return c.changesIn(all)
}
