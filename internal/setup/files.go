package setup

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/setup/skills"
)

// A file is a file whose whole content handoff writes. Once the user edits it, handoff
// no longer changes it.
type file struct {
	path, what, content string
	backend             string // the backend that the file is for, if any
	entry               *harness.Entry
}

func targetFile(h Target, f harness.File, program string) file {
	return file{path: f.Path, what: f.Label + " for " + h.Title, content: f.Text(program), backend: f.Backend, entry: f.Entry}
}

// wantedFiles returns the files to install into targets, and a message for each backend
// that cannot have a skill.
func wantedFiles(targets []Target, backends []config.Backend, program string) (files []file, conflicts []string) {
	ours, conflicts := builtInSkills(backends, program)
	var folders []string
	for _, h := range targets {
		if len(h.Skills) > 0 && !slices.Contains(folders, skills.Resolve(h.Skills[0])) {
			folders = append(folders, skills.Resolve(h.Skills[0]))
			for _, skill := range ours {
				skill.path = filepath.Join(h.Skills[0], skill.path)
				files = append(files, skill)
			}
		}
		for _, f := range h.Files {
			_, configured := (&config.Config{Backends: backends}).Backend(f.Backend)
			if (f.Backend == "" || configured) && !slices.ContainsFunc(files, func(other file) bool { return other.path == f.Path }) {
				files = append(files, targetFile(h, f, program))
			}
		}
	}
	return files, conflicts
}

// fileDigest returns the digest of a file's text, or "" if the file cannot be read as
// text. The digest ignores a BOM and the style of line endings, which an editor may
// change.
func fileDigest(path string) string {
	content, err := text.ReadFile(path, maxFileSize)
	if err != nil {
		return ""
	}
	return digest(content)
}

func (p *Plan) installFile(f file) Step {
	step := Step{Path: f.path, What: f.what}
	known, recorded := p.manifest.Files[f.path]
	info, err := os.Lstat(f.path)
	current, want := fileDigest(f.path), digest(f.content)
	switch {
	case err != nil && atomicfile.Exists(skills.DisabledPath(f.path)):
		return step.keep("you disabled it")
	case err != nil:
		step.Action = Create
	case current == want:
		step.Action = Unchanged
	case info.Mode().IsRegular() && slices.Contains(known.Digests, current):
		step.Action = Update
	case recorded:
		return step.keep("you edited it")
	case f.backend != "" && isLegacyLink(f.path, info):
		step.Action, step.Note = Replace, "a link of handoff-cli's, whose target stays"
	default:
		return step.keep("it is not handoff's")
	}
	if step.Action != Unchanged {
		known.Digests = slices.DeleteFunc(known.Digests, func(d string) bool { return d != current })
	}
	if !slices.Contains(known.Digests, want) {
		known.Digests = append(known.Digests, want)
	}
	known.Backend = f.backend
	write, unlink := step.Action != Unchanged, step.Action == Replace

	var newList string // the user's list with our entry added; empty if the list needs no change
	if f.entry != nil {
		step.What += ", listed in " + home.Abbreviate(f.entry.Path)
		newList, known.Entry, err = planEntry(f, known.Entry)
		if err != nil {
			return Step{Path: f.entry.Path, What: f.what}.skip(err)
		}
		if newList != "" && !write {
			step.Action = Update
		}
	}
	step.do = func(context.Context) error {
		if unlink {
			if err := os.Remove(f.path); err != nil {
				return err
			}
		}
		p.manifest.Files[f.path] = known
		if write {
			if err := p.manifest.write(f.path, f.content); err != nil {
				return err
			}
		}
		if newList == "" {
			return nil
		}
		return p.manifest.write(f.entry.Path, newList)
	}
	return step
}

// isLegacyLink reports whether path is a symbolic or hard link, which is how handoff-cli
// installed its files. A link to a copy of our own file does not count, because the user
// made it.
func isLegacyLink(path string, info fs.FileInfo) bool {
	content, _ := text.ReadFile(path, maxFileSize)
	return (info.Mode()&fs.ModeSymlink != 0 || info.Mode().IsRegular() && isHardLinked(info)) && !strings.Contains(content, harness.InstallNotice)
}

func (p *Plan) uninstallFile(path, why string) {
	known, location := p.manifest.Files[path], path
	if !atomicfile.Exists(path) && atomicfile.Exists(skills.DisabledPath(path)) {
		location = skills.DisabledPath(path)
	}
	step := Step{Action: Remove, Path: location, What: why}
	switch info, err := os.Lstat(location); {
	case err != nil:
		step.Action = Unchanged
	case !info.Mode().IsRegular() || !slices.Contains(known.Digests, fileDigest(location)):
		step = step.keep("you edited it")
	}
	if known.Entry != nil {
		removeEntry, err := planEntryRemoval(path, *known.Entry)
		if err != nil {
			p.add(Step{Path: known.Entry.Path}.skip(err))
			return
		}
		if removeEntry != nil {
			p.add(Step{Action: Edit, Path: known.Entry.Path, What: "take out the entry for " + filepath.Base(path), do: removeEntry})
		}
	}
	step.do = func(context.Context) error {
		if known.Entry != nil && isListed(path, known.Entry.Path) {
			return fmt.Errorf("%s still names it", home.Abbreviate(known.Entry.Path))
		}
		if step.Action == Remove {
			if err := removeFile(location); err != nil {
				return err
			}
			if filepath.Base(location) == skills.MainFile {
				p.manifest.Folders = append(p.manifest.Folders, filepath.Dir(location))
			}
		}
		delete(p.manifest.Files, path)
		return nil
	}
	p.add(step)
}
