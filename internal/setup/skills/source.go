package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
)

// The limits of one skill.
const (
	MaxSize  = 10 * text.MB
	MaxFiles = 500
	maxName  = 64
)

var (
	errTooLarge = fmt.Errorf("the skill is over the limit of %d MB\nLeave its bulk out.", MaxSize/text.MB)
	errTooMany  = fmt.Errorf("the skill is over the limit of %d files\nLeave its bulk out.", MaxFiles)
)

// A File is one file of a skill that is to be added, read from disk or uploaded.
type File struct {
	Path       string // relative, with forward slashes
	Data       []byte
	Executable bool
}

// Read returns the Markdown file at source, or the files of the folder at source. It
// follows links inside the folder, and skips .git.
func Read(source string) ([]File, error) {
	root, err := realPath(source)
	if err != nil {
		return nil, fmt.Errorf("%w\nGive a Markdown file, or a folder that has a %s.", err, MainFile)
	}
	r, name := reader{root: root}, ""
	switch info, err := os.Stat(root); {
	case err != nil:
		return nil, err
	case !info.IsDir():
		name = filepath.Base(source)
	case !atomicfile.Exists(filepath.Join(root, MainFile)) && !atomicfile.Exists(filepath.Join(root, strings.ToLower(MainFile))):
		return nil, fmt.Errorf("%s has no %s\nGive a Markdown file, or a folder that has one.", source, MainFile)
	}
	err = r.read(root, name, nil)
	return r.files, err
}

// realPath returns the absolute form of path, with its links resolved.
func realPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(resolved)
}

type reader struct {
	root    string
	files   []File
	size    int64
	folders int
}

// read adds the file or folder at source to the skill, under name. parents lists the
// folders that contain it, to detect link cycles.
func (r *reader) read(source, name string, parents []string) error {
	source, err := filepath.EvalSymlinks(source)
	inside, _ := filepath.Rel(r.root, source)
	if err != nil || !filepath.IsLocal(inside) || slices.Contains(parents, source) {
		return fmt.Errorf("%s is a link that leads outside the skill, nowhere or in a circle\nReplace it with a copy.", name)
	}
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return r.readFolder(source, name, append(parents, source))
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder\nLeave it out.", name)
	case len(r.files) == MaxFiles:
		return errTooMany
	case r.size+info.Size() > MaxSize:
		return errTooLarge
	}
	data, err := text.ReadBytes(source, MaxSize)
	r.files, r.size = append(r.files, File{name, data, info.Mode()&0o100 != 0}), r.size+int64(len(data))
	return err
}

func (r *reader) readFolder(dir, name string, parents []string) error {
	r.folders++
	if r.folders > 10*MaxFiles { // links can create very many folders without any file
		return errTooMany
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		if err := r.read(filepath.Join(dir, entry.Name()), path.Join(name, entry.Name()), parents); err != nil {
			return err
		}
	}
	return nil
}

// prepare validates a skill's files, and returns them in the form in which they are
// installed. Their paths are relative to the skill's folder, and the main file is plain
// UTF-8, which every harness can read.
func prepare(files []File) ([]File, frontMatter, error) {
	files, size := slices.Clone(files), 0
	for _, f := range files {
		size += len(f.Data)
		if !fs.ValidPath(f.Path) || !filepath.IsLocal(f.Path) || f.Path == "." || strings.Contains(f.Path, `\`) {
			return nil, frontMatter{}, fmt.Errorf("the path %q leads outside the skill\nRename that file.", f.Path)
		}
	}
	switch {
	case len(files) > MaxFiles:
		return nil, frontMatter{}, errTooMany
	case size > MaxSize:
		return nil, frontMatter{}, errTooLarge
	}
	dropTopFolder(files)
	main := slices.IndexFunc(files, func(f File) bool {
		return strings.EqualFold(f.Path, MainFile) || len(files) == 1 && slices.Contains([]string{".md", ".markdown"}, strings.ToLower(path.Ext(f.Path)))
	})
	if main < 0 {
		return nil, frontMatter{}, fmt.Errorf("the skill has no %s\nGive a Markdown file, or a folder that has one.", MainFile)
	}
	content, err := text.Decode(files[main].Data)
	if err != nil {
		return nil, frontMatter{}, fmt.Errorf("%s: %w", files[main].Path, err)
	}
	files[main] = File{Path: MainFile, Data: []byte(strings.TrimLeft(content, " \t\n"))}
	meta := readFrontMatter(content)
	return files, meta, checkName(meta.Name)
}

// dropTopFolder removes the first path element if all files share it. A browser starts
// every path of an upload with the folder's name.
func dropTopFolder(files []File) {
	if len(files) == 0 {
		return
	}
	top, _, _ := strings.Cut(files[0].Path, "/")
	if !slices.ContainsFunc(files, func(f File) bool { return !strings.HasPrefix(f.Path, top+"/") }) {
		for i := range files {
			files[i].Path = files[i].Path[len(top+"/"):]
		}
	}
}

func checkName(name string) error {
	invalid := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	switch {
	case name == "":
		return errors.New("the skill has no name\nStart it with front matter: `---`, `name: NAME`, `description: WHEN TO USE IT`, `---`.")
	case strings.ContainsFunc(name, invalid) || name[0] == '.' || name[0] == '-' || !filepath.IsLocal(name) || len([]rune(name)) > maxName:
		return fmt.Errorf("%q cannot name a skill\nUse up to %d letters, digits and hyphens.", text.Line(name, 80), maxName)
	}
	return nil
}
