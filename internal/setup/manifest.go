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
	manifestVersion = 1
	// maxFileSize is the size of the largest file that setup reads.
	maxFileSize = text.MB
)

// A manifest lists what init has installed, or was about to install when it was killed.
type manifest struct {
	Version int                     `json:"version"`
	Program string                  `json:"program,omitempty"` // the path of handoff in the installed files and hooks
	Found   map[string]string       `json:"found"`             // the folder of each harness's program
	Files   map[string]fileRecord   `json:"files"`
	Hooks   map[string]*hooksRecord `json:"hooks"`
	Folders []string                `json:"folders,omitempty"` // the folders that init created

	path  string
	saved []byte
}

type fileRecord struct {
	// Digests holds the digests of the latest content and of the previous content. If init
	// is killed, the file may have either one.
	Digests []string     `json:"digests"`
	Backend string       `json:"backend,omitempty"`
	Entry   *entryRecord `json:"entry,omitempty"`
}

type hooksRecord struct {
	Harness  string        `json:"harness"`
	Command  string        `json:"command"`
	Trusted  bool          `json:"trusted,omitempty"`
	Original originalState `json:"before"`

	Exemption string `json:"exemption,omitempty"` // the pattern that lets launch out of the sandbox
}

func loadManifest(dir home.Dir) (*manifest, error) {
	r := &manifest{Version: manifestVersion, Found: map[string]string{}, Files: map[string]fileRecord{}, Hooks: map[string]*hooksRecord{}, path: dir.Join("installed.json")}
	data, err := text.ReadBytes(r.path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, r)
	switch {
	case r.Version > manifestVersion:
		return nil, fmt.Errorf("%s is from a newer handoff\nUpgrade this one.", home.Abbreviate(r.path))
	case err != nil || r.Found == nil || r.Files == nil || r.Hooks == nil:
		return nil, fmt.Errorf("%s is damaged\nDelete it, and run `handoff init` again.", home.Abbreviate(r.path))
	}
	r.saved = data
	return r, nil
}

// save writes the manifest if it has changed. It removes the file if the manifest is
// empty.
func (r *manifest) save() error {
	if len(r.Files)+len(r.Hooks)+len(r.Folders) == 0 {
		return removeFile(r.path)
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil || bytes.Equal(data, r.saved) {
		return err
	}
	if err := atomicfile.Write(r.path, data); err != nil {
		return err
	}
	r.saved = data
	return nil
}

// write adds the missing parent folders of path to the manifest, saves the manifest, and
// then writes the file.
func (r *manifest) write(path, content string) error {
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

// removeEmptyFolders removes the folders that init created and that are now empty.
func (r *manifest) removeEmptyFolders() {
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

// readUserFile returns the exact content of a file of the user's, and whether the file
// exists.
func readUserFile(path string) (content string, found bool, err error) {
	data, err := text.ReadBytes(path, maxFileSize)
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
