package skills

import (
	"cmp"
	"fmt"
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
	Path        string   `json:"path"`   // its current location
	Folder      string   `json:"folder"` // the skill folder that it belongs to
	Scope       Scope    `json:"scope"`
	Harnesses   []string `json:"harnesses"` // the harnesses that read the folder
	Enabled     bool     `json:"enabled"`
	Linked      bool     `json:"linked"` // reached through a link, which makes it read-only

	Removed  bool   `json:"removed,omitempty"`  // set by Remove
	Replaced string `json:"replaced,omitempty"` // where Replace keeps the copy that was at Path
}

// List returns the selected skills, both enabled and disabled, sorted by name.
func List(sel Selection) ([]Skill, error) {
	folders, err := sel.folders()
	var skills []Skill
	for _, f := range folders {
		skills = slices.Concat(skills, f.skills(f.path), f.skills(f.path+disabledSuffix))
	}
	slices.SortStableFunc(skills, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return skills, err
}

// find returns the selected copies of a skill. It fails if there are none.
func find(name string, sel Selection) ([]Skill, error) {
	copies, err := List(sel)
	if err != nil {
		return nil, err
	}
	copies = slices.DeleteFunc(copies, func(s Skill) bool { return !s.hasName(name) })
	if len(copies) == 0 {
		return nil, fmt.Errorf("no skill is named %q\nSee `handoff skills list`.", name)
	}
	return copies, nil
}

// skills returns the skills in dir, which is either f's path or its folder for disabled
// skills.
func (f folder) skills(dir string) (skills []Skill) {
	entries, _ := os.ReadDir(dir) // most folders do not exist
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		main := filepath.Join(path, MainFile)
		if info, err := os.Stat(main); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		content, _ := text.ReadFile(main, MaxSize) // if it cannot be read, the folder's name is used
		meta := readFrontMatter(content)
		skills = append(skills, Skill{
			Name: cmp.Or(meta.Name, entry.Name()), Description: meta.Description, Path: path, Folder: f.path,
			Scope: f.scope, Harnesses: f.harnesses, Enabled: dir == f.path, Linked: Resolve(path) != path,
		})
	}
	return skills
}

// hasName reports whether name is the name of the skill or of its folder, ignoring
// letter case.
func (s Skill) hasName(name string) bool {
	return strings.EqualFold(s.Name, name) || strings.EqualFold(filepath.Base(s.Path), name)
}

type frontMatter struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
}

// readFrontMatter parses each field separately. Real skills often have a field that is
// not valid YAML, such as a description with a colon.
func readFrontMatter(content string) (meta frontMatter) {
	lines := strings.Split(strings.TrimLeft(text.Head(content, maxFrontMatter), " \t\n"), "\n")
	isDelimiter := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	end := slices.IndexFunc(lines[1:], isDelimiter)
	if !isDelimiter(lines[0]) || end < 0 {
		return meta
	}
	lines = lines[1 : end+1]
	field := func(key string) string {
		at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, key+":") })
		if at < 0 {
			return ""
		}
		source := lines[at]
		for _, line := range lines[at+1:] {
			if line != "" && line[0] != ' ' {
				break
			}
			source += "\n" + line
		}
		var parsed map[string]string
		if yaml.Unmarshal([]byte(source), &parsed) != nil {
			return strings.TrimSpace(source[len(key+":"):])
		}
		return strings.TrimSpace(parsed[key])
	}
	return frontMatter{field("name"), field("description")}
}
