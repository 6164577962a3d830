package workspace

import (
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

type nestedScan struct {
	*scan
	path  string
	moved bool // whether it is anything but a submodule at its recorded commit
}

// A file is a path that may differ from HEAD.
type file struct {
	path    string
	status  Kind        // empty if git did not name it
	info    fs.FileInfo // nil if it is gone
	hash    string      // of its content, or its stamp if omitted
	omitted bool
}

// scan reads the working tree. It looks at the paths also whatever git says of
// them, and not into the folder skip.
func (r *repository) scan(skip string, also []string) (*scan, error) {
	s := &scan{repository: r}
	statuses, err := s.readStatus()
	if err != nil {
		return nil, err
	}
	disk := newDisk(r.root)
	checkedOut := slices.DeleteFunc(r.submodules(), func(name string) bool { return disk.stat(name+"/.git") == nil })
	for _, name := range slices.Concat(checkedOut, also) {
		if _, ok := statuses[name]; !ok {
			statuses[name] = ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(statuses)) {
		full := disk.path(name)
		inNested := slices.ContainsFunc(s.nested, func(n nestedScan) bool { return strings.HasPrefix(name, n.path+"/") })
		if inNested || skip != "" && strings.HasPrefix(full, skip+string(filepath.Separator)) {
			continue
		}
		f := &file{path: name, status: statuses[name], info: disk.stat(name)}
		if f.info != nil && f.info.IsDir() {
			inner, err := open(r.ctx, full)
			if err != nil {
				return nil, err
			}
			if inner != nil && inner.idLength == r.idLength {
				innerScan, err := inner.scan(skip, below(name, also))
				if err != nil {
					return nil, err
				}
				s.nested = append(s.nested, nestedScan{innerScan, name, f.status != ""})
				continue
			}
			if f.status == "" || f.status == Untracked { // a submodule that is not checked out
				continue
			}
		}
		if !isFile(f.info) {
			f.info = nil
		}
		s.files = append(s.files, f)
	}
	s.hashFiles()
	return s, nil
}

// readStatus learns HEAD, and returns what git says of each path that differs.
func (s *scan) readStatus() (map[string]Kind, error) {
	out, err := s.output("", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
	if err != nil {
		return nil, err
	}
	statuses := map[string]Kind{}
	for _, record := range records(out) {
		switch record[0] {
		case '#':
			if head, ok := strings.CutPrefix(record, "# branch.oid "); ok && head != "(initial)" {
				s.head = head
			} else if branch, ok := strings.CutPrefix(record, "# branch.head "); ok && branch != "(detached)" {
				s.branch = branch
			}
		case '1':
			fields := strings.SplitN(record, " ", 9)
			s.staged = s.staged || fields[1][0] != '.'
			switch name := fields[8]; {
			case strings.Contains(fields[1], "D"):
				statuses[name] = Deleted
			case strings.Contains(fields[1], "A"):
				statuses[name] = Added
			default:
				statuses[name] = Modified
			}
		case 'u':
			statuses[strings.SplitN(record, " ", 11)[10]], s.staged = Conflicted, true
		case '?':
			statuses[strings.TrimSuffix(record[2:], "/")] = Untracked
		}
	}
	return statuses, nil
}

// hashFiles spends the limits on the oldest files first, so that what an agent
// adds cannot push out a file that an earlier snapshot holds.
func (s *scan) hashFiles() {
	present := slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return f.info == nil })
	slices.SortStableFunc(present, func(a, b *file) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	var bytes, count int64
	for _, f := range present {
		size := f.info.Size()
		f.omitted = size > maxTracked
		if f.status == Untracked {
			f.omitted = size > maxUntracked || bytes+size > maxBytes || count == maxFiles
			if !f.omitted {
				bytes, count = bytes+size, count+1
			}
		}
		if !f.omitted {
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

// below returns the paths that lie in dir, relative to it.
func below(dir string, paths []string) (inside []string) {
	for _, p := range paths {
		if rest, ok := strings.CutPrefix(p, dir+"/"); ok {
			inside = append(inside, rest)
		}
	}
	return inside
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
