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

// A file is wholly ours, until the user edits it.
type file struct {
	path, what, content string
	backend             string // the one that it serves, if any
	entry               *harness.Entry
}

func hostFile(h Host, f harness.File, program string) file {
	return file{path: f.Path, what: f.Label + " for " + h.Title, content: f.Text(program), backend: f.Backend, entry: f.Entry}
}

// wantedFiles returns the files that belong in hosts, and a sentence for each
// backend that can have no skill.
func wantedFiles(hosts []Host, backends []config.Backend, program string) (files []file, clashes []string) {
	ours, clashes := ownSkills(backends, program)
	var folders []string
	for _, h := range hosts {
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
				files = append(files, hostFile(h, f, program))
			}
		}
	}
	return files, clashes
}

// digestOf returns the digest of a file's text, which an editor's BOM or line
// endings do not change, or "" if it has none.
func digestOf(path string) string {
	content, err := text.ReadFile(path, maxSettings)
	if err != nil {
		return ""
	}
	return digest(content)
}

func (p *Plan) installFile(f file) Step {
	step := Step{Path: f.path, What: f.what}
	known, recorded := p.record.Files[f.path]
	info, err := os.Lstat(f.path)
	now, want := digestOf(f.path), digest(f.content)
	switch {
	case err != nil && atomicfile.Exists(skills.Held(f.path)):
		return step.keep("you disabled it")
	case err != nil:
		step.Action = Create
	case now == want:
		step.Action = Unchanged
	case info.Mode().IsRegular() && slices.Contains(known.Digests, now):
		step.Action = Update
	case recorded:
		return step.keep("you edited it")
	case f.backend != "" && isOldLink(f.path, info):
		step.Action, step.Note = Replace, "a link of handoff-cli's, whose target stays"
	default:
		return step.keep("it is not handoff's")
	}
	if step.Action != Unchanged {
		known.Digests = slices.DeleteFunc(known.Digests, func(d string) bool { return d != now })
	}
	if !slices.Contains(known.Digests, want) {
		known.Digests = append(known.Digests, want)
	}
	known.Backend = f.backend
	write, unlink := step.Action != Unchanged, step.Action == Replace

	var pointing string // the user's list with our entry, if that has to change
	if f.entry != nil {
		step.What += ", listed in " + home.Abbreviate(f.entry.Path)
		if pointing, known.Entry, err = planEntry(f, known.Entry); err != nil {
			return Step{Path: f.entry.Path, What: f.what}.skip(err)
		}
		if pointing != "" && !write {
			step.Action = Update
		}
	}
	step.do = func(context.Context) (err error) {
		if unlink {
			err = os.Remove(f.path)
		}
		if err != nil {
			return err
		}
		p.record.Files[f.path] = known
		if write {
			err = p.record.write(f.path, f.content)
		}
		if err == nil && pointing != "" {
			err = p.record.write(f.entry.Path, pointing)
		}
		return err
	}
	return step
}

// isOldLink reports whether a file is linked to one elsewhere, as handoff-cli
// installed them. A link to a copy of our own file is the user's doing.
func isOldLink(path string, info fs.FileInfo) bool {
	content, _ := text.ReadFile(path, maxSettings)
	return (info.Mode()&fs.ModeSymlink != 0 || info.Mode().IsRegular() && hardLinked(info)) && !strings.Contains(content, harness.InstallNotice)
}

func (p *Plan) uninstallFile(path, why string) {
	known, at := p.record.Files[path], path
	if !atomicfile.Exists(path) && atomicfile.Exists(skills.Held(path)) {
		at = skills.Held(path)
	}
	step := Step{Action: Remove, Path: at, What: why}
	switch info, err := os.Lstat(at); {
	case err != nil:
		step.Action = Unchanged
	case !info.Mode().IsRegular() || !slices.Contains(known.Digests, digestOf(at)):
		step = step.keep("you edited it")
	}
	if known.Entry != nil {
		unlist, err := planUnlisting(path, *known.Entry)
		if err != nil {
			p.add(Step{Path: known.Entry.Path}.skip(err))
			return
		}
		if unlist != nil {
			p.add(Step{Action: Edit, Path: known.Entry.Path, What: "take out the entry for " + filepath.Base(path), do: unlist})
		}
	}
	step.do = func(context.Context) error {
		if known.Entry != nil && isListed(path, known.Entry.Path) {
			return fmt.Errorf("%s still names it", home.Abbreviate(known.Entry.Path))
		}
		if step.Action == Remove {
			if err := removeFile(at); err != nil {
				return err
			}
			if filepath.Base(at) == skills.Main {
				p.record.Folders = append(p.record.Folders, filepath.Dir(at))
			}
		}
		delete(p.record.Files, path)
		return nil
	}
	p.add(step)
}
