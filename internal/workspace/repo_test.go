//go:build unix

package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Exit(m.Run())
}

// A folder is a place that a test changes as a user or an agent would.
type folder struct {
	testing.TB
	dir, objects string
}

// newRepo commits pairs of name and content, if there are any, to a new repository.
func newRepo(t testing.TB, files ...string) folder {
	f := folder{t, filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "my: repo"), filepath.Join(t.TempDir(), "objects")}
	f.check(os.Mkdir(f.dir, 0o700))
	f.git("init", "-qb", "main")
	if len(files) > 0 {
		f.write(files...)
		f.commit()
	}
	return f
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (f folder) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) equal(got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("got  %q\nwant %q", got, want)
	}
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) in(name string) folder { return folder{f.TB, f.path(name), f.objects} }

func (f folder) git(args ...string) string {
	f.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "protocol.file.allow=always"}, args...)...)
	cmd.Dir, cmd.Env = f.dir, slices.DeleteFunc(os.Environ(), redirectsGit)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f folder) commit() {
	f.git("add", "-A")
	f.git("commit", "-qm", "work")
}

func (f folder) write(files ...string) {
	f.Helper()
	for pair := range slices.Chunk(files, 2) {
		f.check(makeParents(f.path(pair[0])))
		f.check(os.WriteFile(f.path(pair[0]), []byte(pair[1]), 0o644))
	}
}

func (f folder) remove(name string) { f.check(os.RemoveAll(f.path(name))) }

func (f folder) read(name string) string { return string(must(os.ReadFile(f.path(name)))) }

func (f folder) take() Snapshot {
	f.Helper()
	s, err := Take(f.Context(), f.dir, f.objects)
	f.check(err)
	return s
}

// since lists the changes from a snapshot to now.
func (f folder) since(before Snapshot) string {
	f.Helper()
	return f.list(Changes(f.Context(), before, f.take(), f.objects))
}

func (f folder) list(changes []Change, err error) string {
	f.Helper()
	f.check(err)
	var lines []string
	for _, c := range changes {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.Path, " ", c.OldPath)))
	}
	return strings.Join(lines, "; ")
}

// files returns the content of each file outside .git, marked if it is a link or
// executable.
func (f folder) files() map[string]string {
	files := map[string]string{}
	f.check(filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		name := must(filepath.Rel(f.dir, path))
		switch {
		case err != nil || entry.IsDir() || name != "." && slices.Contains(strings.Split(name, "/"), ".git"):
		case entry.Type()&fs.ModeSymlink != 0:
			files[name] = "link " + must(os.Readlink(path))
		case must(entry.Info()).Mode()&0o100 != 0:
			files[name] = "executable " + f.read(name)
		default:
			files[name] = f.read(name)
		}
		return err
	}))
	return files
}

// gitState is what must never change: the index, the refs, the stash and HEAD.
func (f folder) gitState() string {
	return f.read(".git/index") + f.read(".git/HEAD") + f.git("for-each-ref") + f.git("stash", "list")
}

func numbered(lines int) string {
	var s strings.Builder
	for i := range lines {
		fmt.Fprintln(&s, "line", i)
	}
	return s.String()
}

// variedRepo returns a repository with uncommitted work, for variedEdits.
func variedRepo(t testing.TB) folder {
	f := newRepo(t, ".gitignore", "*.log\n", "dirty", "1\n", "gone", "bye\n", "old name", numbered(30), "run.sh", "true\n",
		"image", "\x00\x01", "to-dir", "file\n", "to-file/x", "x\n", "staged", "1\n", "removed", "r\n")
	f.write("dirty", "2\n", "untracked", "mine\n", "staged", "2\n")
	f.git("add", "staged")
	f.remove("removed")
	return f
}

const variedChanges = "modified dirty; deleted gone; modified image; added link; renamed new name old name; modified run.sh; " +
	"deleted to-dir; added to-dir/y; added to-file; deleted to-file/x; added 文档/说\n明.md"

func (f folder) variedEdits() {
	for _, name := range []string{"gone", "old name", "to-dir", "to-file"} {
		f.remove(name)
	}
	f.write("dirty", "3\n", "image", "\x00\x02\xff", "new name", numbered(31), "文档/说\n明.md", "你好\n", "to-dir/y", "why\n", "to-file", "now a file\n")
	f.check(os.Chmod(f.path("run.sh"), 0o755))
	f.check(os.Symlink("nowhere", f.path("link")))
}
