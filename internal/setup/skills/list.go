package skills

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"handoff/internal/plumbing/text"
)

// maxFrontMatter is how much of a main file is searched for its name and description.
const maxFrontMatter = 64 << 10

// A Skill is one copy of a skill, in one folder.
type Skill struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Path        string   `json:"path"`   // where it lies now
	Folder      string   `json:"folder"` // the skill folder that it belongs to
	Scope       Scope    `json:"scope"`
	Harnesses   []string `json:"harnesses"` // all that share the folder
	Enabled     bool     `json:"enabled"`
	Linked      bool     `json:"linked"` // and therefore read-only
}

// List returns the selected skills, enabled or not, by name.
func List(sel Selection) ([]Skill, error) {
	folders, err := sel.folders()
	var skills []Skill
	for _, f := range folders {
		skills = slices.Concat(skills, f.skills(f.path), f.skills(f.path+heldSuffix))
	}
	slices.SortStableFunc(skills, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return skills, err
}

// skills returns those in dir, which is f or its holding folder.
func (f folder) skills(dir string) (skills []Skill) {
	entries, _ := os.ReadDir(dir) // most folders do not exist
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		main := filepath.Join(path, Main)
		if info, err := os.Stat(main); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		content, _ := text.ReadFile(main, MaxSize) // one that cannot be read goes by its folder's name
		head := readFrontMatter(content)
		skills = append(skills, Skill{
			Name: cmp.Or(head.Name, entry.Name()), Description: head.Description, Path: path, Folder: f.path,
			Scope: f.scope, Harnesses: f.harnesses, Enabled: dir == f.path, Linked: Resolve(path) != path,
		})
	}
	return skills
}

// named reports whether a skill goes by a name, its own or its folder's.
func (s Skill) named(name string) bool {
	return strings.EqualFold(s.Name, name) || strings.EqualFold(filepath.Base(s.Path), name)
}

type frontMatter struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
}

// readFrontMatter reads each field by itself, since real skills often have one
// that is not valid YAML, such as a description with a colon.
func readFrontMatter(content string) (head frontMatter) {
	lines := strings.Split(strings.TrimLeft(text.Head(content, maxFrontMatter), " \t\n"), "\n")
	isRule := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	end := slices.IndexFunc(lines[1:], isRule)
	if !isRule(lines[0]) || end < 0 {
		return head
	}
	lines = lines[1 : end+1]
	field := func(key string) string {
		at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, key+":") })
		if at < 0 {
			return ""
		}
		written := lines[at]
		for _, line := range lines[at+1:] {
			if line != "" && line[0] != ' ' {
				break
			}
			written += "\n" + line
		}
		var parsed map[string]string
		if yaml.Unmarshal([]byte(written), &parsed) != nil {
			return strings.TrimSpace(written[len(key+":"):])
		}
		return strings.TrimSpace(parsed[key])
	}
	return frontMatter{field("name"), field("description")}
}
