package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Earlier releases made detached worktrees without a record. Their start, and how much
// of them was applied, are snapshots, in which nested repositories are plain folders.

// oldLedgerPath is the file that held the snapshot last applied, as format version 1.
func (w Worktree) oldLedgerPath() string { return w.Path + ".applied.json" }

// upgrade gives such a worktree a record and a branch. It changes none of its files.
func (c *Checkout) upgrade() error {
	var ledger struct {
		Base Snapshot `json:"base"`
	}
	if data, err := os.ReadFile(c.oldLedgerPath()); err == nil {
		if err := json.Unmarshal(data, &ledger); err != nil {
			return fmt.Errorf("%s: %w", c.oldLedgerPath(), err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, folder := range slices.Concat([]string{""}, c.Start.Nested) {
		r, err := openUsers(c.ctx, filepath.Join(c.Path, folder), c.objects)
		if err != nil && folder == "" {
			return err
		} else if err != nil {
			continue // the agent removed it
		}
		p := &part{Path: folder, GitDir: r.gitDir, Store: r.store}
		c.Parts = append(c.Parts, p)
		if folder == "" {
			if err := c.chooseNames(r, c.name()); err != nil {
				return err
			}
		}
		if err := c.upgradePart(p, r, ledger.Base); err != nil {
			return err
		}
	}
	top := c.Parts[0]
	if user, err := openUsers(c.ctx, c.Origin, c.objects); err == nil {
		c.Onto, _ = user.currentBranch() // which one it began on is not known
	}
	c.Tip = top.Start
	if err := c.top().do("update-ref", c.Refs+"/start", top.Start); err != nil {
		return err
	}
	return c.save()
}

func (c *Checkout) upgradePart(p *part, r *repository, applied Snapshot) (err error) {
	p.Base = c.Start.Head
	if p.Path != "" { // the snapshot does not say at which commit it began
		if p.Base, err = r.findCommit("HEAD"); err != nil {
			return err
		}
	}
	if p.Start, err = c.commitSnapshot(p, r, c.Start, p.Base); err != nil {
		return err
	}
	if !applied.IsZero() {
		p.Applied, err = c.commitSnapshot(p, r, applied, p.Start)
	}
	return err
}

// commitSnapshot returns a commit on parent that has a part's files as they are in a snapshot.
func (c *Checkout) commitSnapshot(p *part, r *repository, s Snapshot, parent string) (string, error) {
	source := r.writingTo(c.objects, s.Stores)
	tree, err := source.line("", "rev-parse", "--verify", s.Tree+":"+p.Path)
	if err != nil {
		return "", err
	}
	deltas, err := source.diffTrees(parent, tree)
	if err != nil {
		return "", err
	}
	edit := treeEdit{base: parent}
	for _, d := range deltas {
		name := path.Join(p.Path, d.Path) + "/"
		inNested := slices.ContainsFunc(s.Nested, func(folder string) bool { return len(folder) > len(p.Path) && strings.HasPrefix(name, folder+"/") })
		if !inNested && d.new.mode != modeOpaque {
			edit.set(d.Path, d.new)
		}
	}
	if edit.isEmpty() {
		return parent, nil
	}
	if tree, err = edit.write(source); err != nil {
		return "", err
	}
	if err := copyObjects(r.git, source, tree, parent); err != nil {
		return "", err
	}
	commit, err := r.commitTree(tree, uncommittedMessage, false, parent)
	if err != nil {
		return "", err
	}
	return commit, c.keep(p, commit)
}
