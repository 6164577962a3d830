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

// Read returns the Markdown file, or the files of the folder, at source. A link
// inside the folder is read as what it leads to, and .git is left out.
func Read(source string) ([]File, error) {
	root, err := filepath.EvalSymlinks(source)
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nGive a Markdown file, or a folder that has a %s.", err, Main)
	}
	r, name := reader{root: root}, ""
	switch info, err := os.Stat(root); {
	case err != nil:
		return nil, err
	case !info.IsDir():
		name = filepath.Base(source)
	case !atomicfile.Exists(filepath.Join(root, Main)) && !atomicfile.Exists(filepath.Join(root, strings.ToLower(Main))):
		return nil, fmt.Errorf("%s has no %s\nGive a Markdown file, or a folder that has one.", source, Main)
	}
	err = r.read(root, name, nil)
	return r.files, err
}

type reader struct {
	root    string
	files   []File
	size    int64
	folders int
}

// read takes what lies at a path as name. It is inside the folders above.
func (r *reader) read(at, name string, above []string) error {
	at, err := filepath.EvalSymlinks(at)
	if inside, _ := filepath.Rel(r.root, at); err != nil || !filepath.IsLocal(inside) || slices.Contains(above, at) {
		return fmt.Errorf("%s is a link that leads outside the skill, nowhere or in a circle\nReplace it with a copy.", name)
	}
	info, err := os.Stat(at)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return r.readFolder(at, name, append(above, at))
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder\nLeave it out.", name)
	case len(r.files) == MaxFiles:
		return errTooMany
	case r.size+info.Size() > MaxSize:
		return errTooLarge
	}
	data, err := text.ReadBytes(at, MaxSize)
	r.files, r.size = append(r.files, File{name, data, info.Mode()&0o100 != 0}), r.size+int64(len(data))
	return err
}

func (r *reader) readFolder(dir, name string, above []string) error {
	r.folders++
	if r.folders > 10*MaxFiles { // links can multiply folders that hold no file
		return errTooMany
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && entry.Name() != ".git" {
			err = r.read(filepath.Join(dir, entry.Name()), path.Join(name, entry.Name()), above)
		}
	}
	return err
}

// prepare checks a skill's files, and returns them as they are installed: at the
// top of their folder, with a main file in plain UTF-8, which every harness reads.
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
		return strings.EqualFold(f.Path, Main) || len(files) == 1 && slices.Contains([]string{".md", ".markdown"}, strings.ToLower(path.Ext(f.Path)))
	})
	if main < 0 {
		return nil, frontMatter{}, fmt.Errorf("the skill has no %s\nGive a Markdown file, or a folder that has one.", Main)
	}
	content, err := text.Decode(files[main].Data)
	if err != nil {
		return nil, frontMatter{}, fmt.Errorf("%s: %w", files[main].Path, err)
	}
	files[main] = File{Path: Main, Data: []byte(strings.TrimLeft(content, " \t\n"))}
	head := readFrontMatter(content)
	return files, head, checkName(head.Name)
}

// dropTopFolder removes the folder's name with which a browser starts every path of an upload.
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
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	switch {
	case name == "":
		return errors.New("the skill has no name\nStart it with front matter: `---`, `name: NAME`, `description: WHEN TO USE IT`, `---`.")
	case strings.ContainsFunc(name, odd) || name[0] == '.' || name[0] == '-' || !filepath.IsLocal(name) || len([]rune(name)) > maxName:
		return fmt.Errorf("%q cannot name a skill\nUse up to %d letters, digits and hyphens.", text.Line(name, 80), maxName)
	}
	return nil
}
