package task

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/workspace"
)

// These limit the hunks that are kept of one file, and of all files together.
const (
	maxFileLines = 2000
	maxFileBytes = 200_000
	maxAllBytes  = 4 * text.MB
)

// A FileDiff is one file's part of a Diff.
type FileDiff struct {
	workspace.Change
	// OldMode and Mode are set if the mode changed, as git writes it: 100644, 100755 or 120000.
	OldMode string `json:"old_mode,omitempty"`
	Mode    string `json:"mode,omitempty"`
	Binary  bool   `json:"binary"`
	// Added and Removed count all of its lines, including those that Hunks leaves out.
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Hunks   string `json:"hunks"`
	Cut     bool   `json:"cut"` // Hunks is only the start
	// Applied means that Apply has already brought all of the file's changes.
	Applied bool `json:"applied"`
}

// Files returns every file of a diff. Its memory does not grow with the size of the patch.
func Files(d run.Diff) ([]FileDiff, error) {
	changes, err := d.Changes()
	if err != nil {
		return nil, err
	}
	p := patchParser{files: make([]FileDiff, len(changes)), byHeader: map[string]*FileDiff{}}
	for i, change := range changes {
		p.files[i].Change = change
		p.byHeader["a/"+cmp.Or(change.OldPath, change.Path)+" b/"+change.Path] = &p.files[i]
	}
	p.file = new(FileDiff)
	err = d.Diff(&p)
	p.endFile()
	return p.files, err
}

// A patchParser is written a patch, and fills in the files that it names.
type patchParser struct {
	files    []FileDiff
	byHeader map[string]*FileDiff
	keptSize int // of the hunks of all files

	line    []byte // the current line so far, up to just over maxFileBytes
	file    *FileDiff
	inHunks bool
	hunks   []byte
}

func (p *patchParser) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		p.line = append(p.line, piece[:min(len(piece), maxFileBytes+1-len(p.line))]...)
		if piece[len(piece)-1] == '\n' {
			p.readLine(p.line)
			p.line = p.line[:0]
		}
	}
	return len(data), nil
}

func (p *patchParser) readLine(line []byte) {
	if header, ok := bytes.CutPrefix(line, []byte("diff --git ")); ok {
		p.endFile()
		p.file = p.findFile(unquoteNames(strings.TrimSuffix(string(header), "\n")))
		return
	}
	p.inHunks = p.inHunks || line[0] == '@'
	if !p.inHunks {
		p.readHeader(strings.TrimSpace(string(line)))
		return
	}
	switch line[0] {
	case '+':
		p.file.Added++
	case '-':
		p.file.Removed++
	case '#': // a note above the next patch
		return
	}
	f := p.file
	f.Cut = f.Cut || f.Added+f.Removed > maxFileLines || len(p.hunks)+len(line) > maxFileBytes || p.keptSize+len(line) > maxAllBytes
	if !f.Cut {
		p.hunks, p.keptSize = append(p.hunks, line...), p.keptSize+len(line)
	}
}

func (p *patchParser) readHeader(line string) {
	f := p.file
	name, mode, _ := strings.Cut(line, " mode ")
	// If a file became a link or the reverse, git writes it as deleted and then as new.
	switch {
	case name == "old", name == "deleted file" && f.Kind == workspace.Modified:
		f.OldMode = mode
	case name == "new", name == "new file" && f.Kind == workspace.Modified:
		f.Mode = mode
	case line == "GIT binary patch":
		f.Binary = true
	}
}

func (p *patchParser) endFile() {
	p.file.Hunks += string(p.hunks)
	p.hunks, p.inHunks = p.hunks[:0], false
}

// findFile returns the file of a header, "a/OLD b/NEW". A header cannot be split by itself,
// because a name may have " b/" in it.
func (p *patchParser) findFile(header string) *FileDiff {
	if f := p.byHeader[header]; f != nil {
		return f
	}
	// A file that changed in two runs is listed by the first, and may have been renamed in either.
	found := new(FileDiff)
	for i, f := range p.files {
		if strings.HasSuffix(header, " b/"+f.Path) && len(f.Path) > len(found.Path) {
			found = &p.files[i]
		}
	}
	return found
}

// unquoteNames undoes the quoting of unusual names in a header. Git quotes every name
// that has a quotation mark in it.
func unquoteNames(header string) string {
	at := strings.IndexByte(header, '"')
	if at < 0 {
		return header
	}
	quoted, err := strconv.QuotedPrefix(header[at:])
	if err != nil {
		return header
	}
	name, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
	return header[:at] + name + unquoteNames(header[at+len(quoted):])
}
