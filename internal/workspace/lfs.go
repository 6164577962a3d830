package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/plumbing/atomicfile"
)

// A commit holds only a pointer to a Git LFS file. Its content is in the repository's
// LFS folder until it is pushed, so an export has to carry that too.

// lfsPointerID matches the line of a pointer that names its content.
var lfsPointerID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^version https://git-lfs\.github\.com/spec/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})$`)
})

// lfsFolder returns the folder of the repository's LFS objects.
func (r *repository) lfsFolder() (string, error) {
	storage, err := r.lookUp("config", "lfs.storage")
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(r.store, cmp.Or(storage, "lfs"))
	}
	return filepath.Join(storage, "objects"), err
}

func lfsPath(folder, id string) string { return filepath.Join(folder, id[:2], id[2:4], id) }

// findLFSObjects returns the files of the LFS objects that some revisions point to, by
// their ids, and the ids of those that are not here.
func (r *repository) findLFSObjects(revisions string) (files map[string]string, missing []string, err error) {
	folder, err := r.lfsFolder()
	if err != nil || !atomicfile.Exists(folder) {
		return nil, nil, err
	}
	small, err := r.output(revisions, "rev-list", "--objects", "--no-object-names", "--filter=blob:limit=1k", "--filter=object:type=blob", "--stdin")
	if err != nil {
		return nil, nil, err
	}
	contents, err := r.output(small, "cat-file", "--batch")
	if err != nil {
		return nil, nil, err
	}
	files = map[string]string{}
	for _, match := range lfsPointerID().FindAllStringSubmatch(contents, -1) {
		if id := match[1]; atomicfile.Exists(lfsPath(folder, id)) {
			files[id] = lfsPath(folder, id)
		} else {
			missing = append(missing, id)
		}
	}
	return files, missing, nil
}

// lfsConfigFile is the file of a project in which Git LFS looks for its server.
const lfsConfigFile = ".lfsconfig"

// noLFSDownloadsWarning tells of record.NoLFSDownloads.
const noLFSDownloadsWarning = "The work has a " + lfsConfigFile + " that is not yours, so handoff downloads no Git LFS content in its worktree. " +
	"Read that file before you land the work, or use git there."

// bringsLFSConfig reports whether the work has an LFS config that the commit own does not have.
func (in *Incoming) bringsLFSConfig(own string) (bool, error) {
	for _, commit := range slices.Compact([]string{in.Start, in.Tip}) { // a check may check out Start
		entries, err := in.repo.list("ls-tree", "-z", commit)
		if err != nil {
			return false, err
		}
		for _, entry := range entries {
			if _, name, _ := strings.Cut(entry, "\t"); !strings.EqualFold(name, lfsConfigFile) { // some disks ignore case
				continue
			}
			if known, _ := in.repo.list("ls-tree", "-z", own); !slices.Contains(known, entry) { // own may have no commit yet
				return true, nil
			}
		}
	}
	return false, nil
}

// withoutLFSDownloads leaves as a pointer each LFS file whose content is not here.
func (g git) withoutLFSDownloads() git {
	return g.withConfig("lfs.url", "").withEnv("GIT_LFS_SKIP_DOWNLOAD_ERRORS=1")
}

// checkLFSObjects refuses a file that does not match its id.
func checkLFSObjects(files map[string]string) error {
	for id, name := range files {
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		if hash, err := hashFile(name, info); err != nil || hash != id {
			return cmp.Or(err, fmt.Errorf("the LFS object %.12s does not match its hash", id))
		}
	}
	return nil
}

// addLFSObjects copies checked files into the repository's LFS folder.
func (r *repository) addLFSObjects(files map[string]string) error {
	if len(files) == 0 {
		return nil
	}
	folder, err := r.lfsFolder()
	if err != nil {
		return err
	}
	for id, from := range files {
		to := lfsPath(folder, id)
		if atomicfile.Exists(to) {
			continue
		}
		partial := to + ".part"
		if err := errors.Join(makeParents(to), os.RemoveAll(partial), copyFile(partial, from)); err != nil {
			return err
		}
		if err := os.Rename(partial, to); err != nil {
			return err
		}
	}
	return nil
}
