package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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
