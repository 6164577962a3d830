package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Git's modes for an entry of a tree.
const (
	modeAbsent     = "000000"
	modeRegular    = "100644"
	modeExecutable = "100755"
	// modeOpaque is git's mode for a submodule: an id with no object behind it. An
	// omitted file is entered that way too, with its stamp for an id.
	modeOpaque = "160000"
)

// A Snapshot is a repository's files at one moment. The zero Snapshot stands for
// a folder that is in no repository, or a machine without git.
type Snapshot struct {
	Root string `json:"root,omitempty"`
	Head string `json:"head,omitempty"` // empty before the first commit
	Tree string `json:"tree,omitempty"` // the files: a tree, or Head if they match it
	// Stores lists the git folders whose objects Tree relies on, Root's first.
	Stores []string `json:"stores,omitempty"`
	Nested []string `json:"nested,omitempty"` // the repositories folded into Tree
}

// IsZero reports whether s records nothing.
func (s Snapshot) IsZero() bool { return s.Root == "" }

// Take records the files of the repository that holds dir: committed or not,
// tracked or not, but not ignored. What git does not have yet is kept in the
// folder objects. Of a very large file only the size and time are recorded.
//
// It starts no process outside a repository, and one if the files match HEAD or
// an earlier snapshot.
func Take(ctx context.Context, dir, objects string) (Snapshot, error) {
	r, _, err := locate(ctx, dir)
	if r == nil || err != nil {
		return Snapshot{}, err
	}
	return r.take(objects, nil)
}

func (r *repository) take(objects string, also []string) (Snapshot, error) {
	objects, err := prepare(objects)
	if err != nil {
		return Snapshot{}, err
	}
	s, err := r.scan(objects, also)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{Root: r.root, Head: s.head}
	s.walk("", func(prefix string, s *scan) {
		snapshot.Stores = append(snapshot.Stores, s.store)
		if prefix != "" {
			snapshot.Nested = append(snapshot.Nested, prefix)
		}
	})
	if snapshot.Tree, err = s.tree(objects, snapshot.Stores); err != nil {
		return Snapshot{}, err
	}
	return snapshot, nil
}

// prepare makes the folder objects, and returns its real path.
func prepare(objects string) (string, error) {
	objects, err := filepath.Abs(objects)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Join(objects, "trees"), 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(objects)
}

// tree returns the name of a tree that holds the scanned files. Each one written
// is noted under a digest of what went into it, and is not written again.
func (s *scan) tree(objects string, stores []string) (string, error) {
	if s.head != "" && len(s.files)+len(s.nested) == 0 {
		return s.head, nil
	}
	grafts := map[string]string{}
	inputs := []string{s.root, s.head, s.digest()}
	for _, n := range s.nested {
		tree, err := n.tree(objects, stores)
		if err != nil {
			return "", err
		}
		grafts[n.path], inputs = tree, append(inputs, n.path, tree)
	}
	note := filepath.Join(objects, "trees", hashText(inputs...))
	if tree, _ := os.ReadFile(note); len(tree) == s.idLength {
		return string(tree), nil
	}

	edit := treeEdit{base: s.head, grafts: grafts}
	absent := version{modeAbsent, strings.Repeat("0", s.idLength)}
	for name := range grafts {
		edit.set(name, absent)
	}
	for _, f := range s.files {
		switch {
		case f.info == nil:
			edit.set(f.path, absent)
		case f.omitted:
			edit.set(f.path, version{modeOpaque, f.hash[:s.idLength]})
		default:
			edit.read = append(edit.read, f.path)
		}
	}
	g := s.writingTo(objects, stores)
	tree, err := edit.write(g, objects)
	if err == nil && s.staged {
		err = s.keep(tree, g, objects)
	}
	if err != nil {
		return "", err
	}
	return tree, os.WriteFile(note, []byte(tree), 0o600)
}

// keep copies what tree adds to HEAD into objects. Git does not write a staged
// file again, but collects it once it is no longer staged.
func (s *scan) keep(tree string, g git, objects string) error {
	revisions := tree + "\n"
	if s.head != "" {
		revisions += "^" + s.head + "^{tree}\n"
	}
	pack, err := g.output(revisions, "pack-objects", "--revs", "--stdout", "--quiet", "--window=0")
	if err != nil {
		return err
	}
	_, err = s.writingTo(objects, nil).output(pack, "unpack-objects", "-q")
	return err
}

// A version is what a tree holds at one path.
type version struct{ mode, id string }

// A treeEdit makes a tree from another, in a temporary index.
type treeEdit struct {
	base    string            // empty for no files
	entries []string          // in the form of `update-index --index-info`
	read    []string          // the paths to take from the working tree
	grafts  map[string]string // the trees to place, by folder
}

func (e *treeEdit) set(path string, v version) {
	e.entries = append(e.entries, fmt.Sprintf("%s %s\t%s", v.mode, v.id, path))
}

func (e *treeEdit) write(g git, objects string) (string, error) {
	scratch, err := os.MkdirTemp(objects, "index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	g = g.withEnv("GIT_INDEX_FILE=" + filepath.Join(scratch, "index"))
	for _, setting := range []string{"core.splitIndex", "core.sparseCheckout", "core.ignoreStat", "core.safecrlf", "submodule.recurse"} {
		g = g.withConfig(setting, "false")
	}
	step := func(needed bool, input []string, args ...string) {
		if needed && err == nil {
			_, err = g.output(strings.Join(input, "\x00"), args...)
		}
	}
	step(e.base != "", nil, "read-tree", e.base)
	step(len(e.entries) > 0, e.entries, "update-index", "-z", "--index-info")
	step(len(e.read) > 0, e.read, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	for dir, tree := range e.grafts {
		step(true, nil, "read-tree", "--prefix="+dir+"/", tree)
	}
	if err != nil {
		return "", err
	}
	return g.line("", "write-tree", "--missing-ok")
}
