package workspace

import (
	"context"
	"os"
	"path/filepath"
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
	return r.take(objects)
}

func (r *repository) take(objects string) (Snapshot, error) {
	objects, err := makeObjectFolder(objects)
	if err != nil {
		return Snapshot{}, err
	}
	s, err := r.scan(objects)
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

// makeObjectFolder makes the folder objects, and returns its real path.
func makeObjectFolder(objects string) (string, error) {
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
// is cached under a digest of what went into it, and is not written again.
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
	cacheFile := filepath.Join(objects, "trees", hashText(inputs...))
	if tree, _ := os.ReadFile(cacheFile); len(tree) == s.idLength {
		return string(tree), nil
	}

	edit := treeEdit{base: s.head, grafts: grafts}
	for name := range grafts {
		edit.set(name, s.absent())
	}
	for _, f := range s.files {
		if f.omitted {
			edit.set(f.path, version{modeOpaque, f.hash[:s.idLength]})
		} else {
			f.addTo(&edit, s.repository)
		}
	}
	g := s.writingTo(objects, stores)
	tree, err := edit.write(g)
	if err != nil {
		return "", err
	}
	if s.staged {
		// Git does not write a staged file again, and deletes it once it is no longer staged.
		if err := copyObjects(s.writingTo(objects, nil), g, tree, s.head); err != nil {
			return "", err
		}
	}
	return tree, os.WriteFile(cacheFile, []byte(tree), 0o600)
}
