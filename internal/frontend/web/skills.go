package web

import (
	"bytes"

	"handoff/internal/plumbing/home"
	"handoff/internal/setup/skills"
)

func (s scope) skills(c apiRequest) skills.Selection {
	return skills.Selection{Dir: s.dir(), Harness: s.Harness, Project: s.Project != "", Global: s.Global, Accounts: c.Accounts()}
}

// listSkills also returns the upload limits, so that the page can stop reading a folder
// that is too large.
func listSkills(c apiRequest) (any, error) {
	found, err := skills.List(scope{}.skills(c))
	for i := range found {
		found[i].Folder = home.Abbreviate(found[i].Folder)
	}
	return map[string]any{"skills": append([]skills.Skill{}, found...), "max_files": skills.MaxFiles, "max_size": skills.MaxSize}, err
}

type skillUpload struct {
	scope
	Files   []skills.File
	Replace bool
}

func addSkill(c apiRequest, u skillUpload) (any, error) {
	for i, f := range u.Files {
		u.Files[i].Executable = bytes.HasPrefix(f.Data, []byte("#!")) // a browser does not report a file's mode
	}
	install := skills.Add
	if u.Replace {
		install = skills.Replace
	}
	added, err := install(u.Files, u.skills(c))
	return added, badRequest(err)
}

// removeSkill returns the folders that keep the removed copies.
func removeSkill(c apiRequest, s scope) (any, error) {
	removed, err := skills.Remove(c.path("name"), s.skills(c))
	var kept []string
	for _, one := range removed {
		kept = append(kept, home.Abbreviate(one.Path))
	}
	return jsonList(kept, badRequest(err))
}

func enableSkill(c apiRequest, t toggle) (any, error) {
	changed, err := skills.SetEnabled(c.path("name"), t.Enabled, t.skills(c))
	return changed, badRequest(err)
}
