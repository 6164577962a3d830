package setup

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
)

const (
	recordVersion = 1
	// maxSettings is the size of the largest file that setup reads.
	maxSettings = text.MB
)

// A record is what init has installed, or was about to when it was killed.
type record struct {
	Version int                     `json:"version"`
	Program string                  `json:"program,omitempty"` // the path that it all calls
	Found   map[string]string       `json:"found"`             // the folder of each harness's program
	Files   map[string]fileRecord   `json:"files"`
	Hooks   map[string]*hooksRecord `json:"hooks"`
	Folders []string                `json:"folders,omitempty"` // those that init created

	path  string
	saved []byte
}

type fileRecord struct {
	// Digests are of the content that was written last and of the one before,
	// since a kill may leave either.
	Digests []string     `json:"digests"`
	Backend string       `json:"backend,omitempty"`
	Entry   *entryRecord `json:"entry,omitempty"`
}

type hooksRecord struct {
	Harness string `json:"harness"`
	Command string `json:"command"`
	Trusted bool   `json:"trusted,omitempty"`
	Before  before `json:"before"`
}

func loadRecord(dir home.Dir) (*record, error) {
	r := &record{Version: recordVersion, Found: map[string]string{}, Files: map[string]fileRecord{}, Hooks: map[string]*hooksRecord{}, path: dir.Join("installed.json")}
	data, err := text.ReadBytes(r.path, maxSettings)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, r)
	switch {
	case r.Version > recordVersion:
		return nil, fmt.Errorf("%s is from a newer handoff\nUpgrade this one.", home.Abbreviate(r.path))
	case err != nil || r.Found == nil || r.Files == nil || r.Hooks == nil:
		return nil, fmt.Errorf("%s is damaged\nDelete it, and run `handoff init` again.", home.Abbreviate(r.path))
	}
	r.saved = data
	return r, nil
}

// save stores the record if it has changed, and removes one that holds nothing.
func (r *record) save() error {
	if len(r.Files)+len(r.Hooks)+len(r.Folders) == 0 {
		return removeFile(r.path)
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil || bytes.Equal(data, r.saved) {
		return err
	}
	if err = atomicfile.Write(r.path, data); err == nil {
		r.saved = data
	}
	return err
}

// write saves the record, with the folders that path lacks, and then the file.
func (r *record) write(path, content string) error {
	for dir := filepath.Dir(path); !atomicfile.Exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if !slices.Contains(r.Folders, dir) {
			r.Folders = append(r.Folders, dir)
		}
	}
	if err := r.save(); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(content))
}

// tidy removes the folders that init created and that are empty by now.
func (r *record) tidy() {
	slices.Sort(r.Folders)
	for _, dir := range slices.Backward(r.Folders) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			atomicfile.RemoveTempFiles(dir)
			os.Remove(dir)
		}
	}
	r.Folders = slices.DeleteFunc(r.Folders, func(dir string) bool { return !atomicfile.Exists(dir) || len(r.Files)+len(r.Hooks) == 0 })
}

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// readForeign returns a file of the user's byte for byte, and whether it exists.
func readForeign(path string) (content string, found bool, err error) {
	data, err := text.ReadBytes(path, maxSettings)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return string(data), true, err
	case atomicfile.Exists(path):
		return "", true, errors.New("it links to a file that is missing")
	}
	return "", false, nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
