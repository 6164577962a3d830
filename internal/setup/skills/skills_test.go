package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func emptyHome(t *testing.T) string {
	dir := Resolve(t.TempDir())
	for name, value := range map[string]string{"HOME": dir, "PATH": "", "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""} {
		t.Setenv(name, value)
	}
	return dir
}

func mainFile(path, name string) File {
	return File{Path: path, Data: []byte("---\nname: " + name + "\ndescription: Use when: asked\n---\nBody\n")}
}

func TestAnUploadedFolderIsInstalledByItsFrontMatter(t *testing.T) {
	dir, main := emptyHome(t), mainFile("upload/skill.md", "'notes' # quoted")
	clean := string(main.Data)
	main.Data = []byte("\uFEFF\r\n" + strings.ReplaceAll(clean, "\n", "\r\n"))
	added, err := Add([]File{{Path: "upload/bin/go.sh", Data: []byte("x\r\n")}, main}, Selection{Harness: "Claude"})
	if err != nil || len(added) != 1 || added[0].Description != "Use when: asked" {
		t.Fatal(added, err)
	}
	for path, want := range map[string]string{MainFile: clean, "bin/go.sh": "x\r\n"} {
		if got, _ := os.ReadFile(filepath.Join(dir, ".claude/skills/notes", path)); string(got) != want {
			t.Errorf("%s holds %q", path, got)
		}
	}
}

func TestARefusedUploadLeavesNothing(t *testing.T) {
	dir, good := emptyHome(t), mainFile(MainFile, "good")
	many := []File{good}
	for i := range MaxFiles {
		many = append(many, File{Path: fmt.Sprint(i)})
	}
	for _, test := range []struct {
		want  string
		files []File
	}{
		{"no SKILL.md", nil},
		{"no SKILL.md", []File{mainFile("a.txt", "a")}},
		{"no name", []File{{Path: "a.md", Data: []byte("name: a\n")}}},
		{"cannot name", []File{mainFile("a.md", "../a")}},
		{"cannot name", []File{mainFile("a.md", "..")}},
		{"outside", []File{good, {Path: "../a"}}},
		{"outside", []File{good, {Path: "/a"}}},
		{"outside", []File{good, {Path: `..\a`}}},
		{"twice", []File{good, {Path: "a"}, {Path: "a"}}},
		{"not a directory", []File{good, {Path: "a"}, {Path: "a/b"}}},
		{"500 files", many},
		{"10 MB", []File{good, {Path: "a", Data: make([]byte, MaxSize)}}},
	} {
		_, err := Add(test.files, Selection{Harness: "claude"})
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), test.want) || len(left) > 0 {
			t.Errorf("want %q, got %v, leaving %v", test.want, err, left)
		}
	}
	if _, err := Add(many[:MaxFiles], Selection{Harness: "claude"}); err != nil {
		t.Error("at the limit:", err)
	}
}
