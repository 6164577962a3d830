package web

import (
	"bytes"

	"handoff/internal/plumbing/home"
	"handoff/internal/setup/skills"
)

func (s scope) skills(c apiRequest) skills.Selection {
	return skills.Selection{Dir: s.dir(), Harness: s.Harness, Project: s.Project != "", Accounts: c.Accounts()}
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
	Files []skills.File
}

func addSkill(c apiRequest, u skillUpload) (any, error) {
	for i, f := range u.Files {
		u.Files[i].Executable = bytes.HasPrefix(f.Data, []byte("#!")) // a browser does not report a file's mode
	}
	added, err := skills.Add(u.Files, u.skills(c))
	return added, badRequest(err)
}

func enableSkill(c apiRequest, t toggle) (any, error) {
	changed, err := skills.SetEnabled(c.path("name"), t.Enabled, t.skills(c))
	return changed, badRequest(err)
}
