package workspace

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/text"
)

// A file past these limits is known by its size and time, and is never read.
const (
	maxTracked   = 100 * text.MB // one file that git tracks
	maxUntracked = 16 * text.MB  // one that it does not
	maxBytes     = 128 * text.MB // all untracked files of a repository
	maxFiles     = 5000          // their number
)

// A scan is how a working tree differs from its HEAD.
type scan struct {
	*repository
	head, branch string // empty with no commit, and when detached
	files        []*file
	nested       []nestedScan
	staged       bool // whether the user's index differs from HEAD
}

// A nestedScan is a submodule, or any other repository inside the working tree.
type nestedScan struct {
	*scan
	path   string
	status Kind // empty for a submodule at its recorded commit
}

// A file is a path that may differ from HEAD.
type file struct {
	path   string
	status Kind        // empty if git did not name it
	info   fs.FileInfo // nil if it is gone
	// staged is set if the index has a change, and git sees no further one on disk.
	staged  version
	hash    string // of its content, or its stamp if omitted
	omitted bool
}

// scan reads the working tree and the repositories in it, except for the folder skip.
func (r *repository) scan(skip string) (*scan, error) {
	s, err := r.scanOwnFiles(skip, nil)
	if err != nil {
		return nil, err
	}
	s.hashFiles()
	for i, n := range s.nested {
		if s.nested[i].scan, err = n.repository.scan(skip); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// scanOwnFiles is scan without reading any file or looking into a nested repository.
// It includes the paths also if they exist, whatever git says of them.
func (r *repository) scanOwnFiles(skip string, also []string) (*scan, error) {
	s := &scan{repository: r}
	files, err := s.readStatus()
	if err != nil {
		return nil, err
	}
	disk := newDisk(r.root)
	for _, name := range slices.Concat(r.submodules(), also) {
		if files[name] == nil && disk.stat(name) != nil {
			files[name] = &file{path: name}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		inNested := slices.ContainsFunc(s.nested, func(n nestedScan) bool { return strings.HasPrefix(name, n.path+"/") })
		if inNested || skip != "" && strings.HasPrefix(disk.path(name), skip+string(filepath.Separator)) {
			continue
		}
		f := files[name]
		if isDir(disk.stat(name)) {
			inner, err := open(r.ctx, disk.path(name))
			if err != nil {
				return nil, err
			}
			if inner != nil && inner.idLength == r.idLength {
				s.nested = append(s.nested, nestedScan{&scan{repository: inner}, name, f.status})
				continue
			}
			if f.status == "" || f.status == Untracked { // a submodule that is not checked out
				continue
			}
		} else if isFile(disk.stat(name)) {
			f.info = disk.stat(name)
		}
		s.files = append(s.files, f)
	}
	return s, nil
}

// readStatus sets the scan's head and branch, and returns the paths that differ.
func (s *scan) readStatus() (map[string]*file, error) {
	entries, err := s.list("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
	if err != nil {
		return nil, err
	}
	files := map[string]*file{}
	for _, entry := range entries {
		f := new(file)
		switch entry[0] {
		case '#':
			if head, ok := strings.CutPrefix(entry, "# branch.oid "); ok && head != "(initial)" {
				s.head = head
			} else if branch, ok := strings.CutPrefix(entry, "# branch.head "); ok && branch != "(detached)" {
				s.branch = branch
			}
			continue
		case '1':
			fields := strings.SplitN(entry, " ", 9)
			letters := fields[1] // for the index, and for the disk
			f.path, f.status = fields[8], Modified
			if strings.Contains(letters, "D") {
				f.status = Deleted
			} else if strings.Contains(letters, "A") {
				f.status = Added
			}
			if letters[1] == '.' {
				f.staged = version{fields[4], fields[7]}
			}
			s.staged = s.staged || letters[0] != '.'
		case 'u':
			f.path, f.status, s.staged = strings.SplitN(entry, " ", 11)[10], Conflicted, true
		case '?':
			f.path, f.status = strings.TrimSuffix(entry[2:], "/"), Untracked
		}
		files[f.path] = f
	}
	return files, nil
}

// conflicts returns the paths that an unfinished merge left unresolved.
func (s *scan) conflicts() (paths []string) {
	for _, f := range s.files {
		if f.status == Conflicted {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// addTo makes an edit take a file as it is now.
func (f *file) addTo(edit *treeEdit, r *repository) {
	if f.info != nil {
		edit.read = append(edit.read, f.path)
	} else { // a staged file may be missing because of a sparse checkout
		edit.set(f.path, cmp.Or(f.staged, r.absent()))
	}
}

// applyLimits marks the files that are past the limits as omitted. It counts the
// oldest first, so that what an agent adds cannot push out a file that an earlier
// snapshot holds.
func (s *scan) applyLimits() {
	present := slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return f.info == nil })
	slices.SortStableFunc(present, func(a, b *file) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	var bytes, count int64
	for _, f := range present {
		size := f.info.Size()
		f.omitted = size > maxTracked
		if f.status == Untracked {
			f.omitted = size > maxUntracked || bytes+size > maxBytes || count == maxFiles || !isReadable(filepath.Join(s.root, f.path), f.info)
			if !f.omitted {
				bytes, count = bytes+size, count+1
			}
		}
	}
}

func isReadable(name string, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() {
		return true
	}
	f, err := os.Open(name)
	return err == nil && f.Close() == nil
}

func (s *scan) hashFiles() {
	s.applyLimits()
	for _, f := range s.files {
		if f.info != nil && !f.omitted {
			var err error
			f.hash, err = hashFile(filepath.Join(s.root, f.path), f.info)
			f.omitted = err != nil // one unreadable file must not cost the whole snapshot
		}
		if f.omitted {
			f.hash = stamp(f.info)
		}
	}
}

// digest changes whenever one of the scan's own files does.
func (s *scan) digest() string {
	sum := sha256.New()
	for _, f := range s.files {
		fmt.Fprintf(sum, "%s\x00%s\x00", f.path, f.hash)
		if f.info != nil {
			fmt.Fprint(sum, f.info.Mode()&(fs.ModeSymlink|0o100))
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// walk visits s and then each scan nested in it, with its path from s.
func (s *scan) walk(prefix string, visit func(prefix string, s *scan)) {
	visit(prefix, s)
	for _, n := range s.nested {
		n.walk(path.Join(prefix, n.path), visit)
	}
}

func hashFile(path string, info fs.FileInfo) (string, error) {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return hashText(target), err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return hex.EncodeToString(sum.Sum(nil)), err
}

func hashText(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

// stamp stands in for the hash of a file that is not read.
func stamp(info fs.FileInfo) string {
	return hashText(fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
}
