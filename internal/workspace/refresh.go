package workspace

// refreshing returns r with a `git status` that may update the index, unless that is locked.
// It is never used in the user's own checkout.
//
// Git compares times in whole seconds, so it cannot trust a file that was written in the same
// second as the index. After a large checkout, every status reads those files again, until one
// writes the index in a later second.
func (r *repository) refreshing() *repository {
	refreshing := *r
	refreshing.git = r.withEnv("GIT_OPTIONAL_LOCKS=1")
	refreshing.detached = true // so that a kill leaves no lock
	return &refreshing
}

// RefreshIndex makes later commands in a new worktree faster.
func (c *Checkout) RefreshIndex() error {
	return c.top().refreshing().do("status", "--porcelain", "--untracked-files=no", "--no-renames", "--ignore-submodules=all")
}
