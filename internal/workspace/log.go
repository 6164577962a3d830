package workspace

import (
	"context"
	"slices"
	"strings"
)

// logLength is how many commits Log returns at most.
const logLength = "100"

// A Commit is one commit of the current branch.
type Commit struct {
	Hash    string `json:"hash"` // abbreviated
	Subject string `json:"subject"`
	Pushed  bool   `json:"pushed"` // whether a remote-tracking branch has it
}

// Log returns the latest commits of the repository that holds dir, newest first. HEAD must
// be a commit.
func Log(ctx context.Context, dir string) ([]Commit, error) {
	g := git{ctx: ctx, dir: dir}
	lines, err := g.list("log", "-z", "--first-parent", "-n", logLength, "--format=%H %h %s", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	unpushed, err := g.words("rev-list", "--first-parent", "-n", logLength, "HEAD", "--not", "--remotes", "--")
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for _, line := range lines {
		id, rest, _ := strings.Cut(line, " ")
		hash, subject, _ := strings.Cut(rest, " ")
		commits = append(commits, Commit{hash, subject, !slices.Contains(unpushed, id)})
	}
	return commits, nil
}
