package transfer

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
)

func TestEveryCutAndEveryChangedByteIsFound(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	if size, err := Write(&out, Export{Manifest: Manifest{Keys: []string{"key"}}, Checkpoint: []byte("{}\n")}); err != nil || size != int64(out.Len()) {
		t.Fatalf("Write = %d, %v, and wrote %d bytes", size, err, out.Len())
	}
	whole, dir := out.Bytes(), t.TempDir()
	read := func(data []byte) error {
		_, err := Read(t.Context(), bytes.NewReader(data), dir)
		return err
	}
	if err := read(whole); err != nil {
		t.Fatal(err)
	}
	if read(append(bytes.Clone(whole), 0)) == nil {
		t.Error("a byte at the end was accepted")
	}
	for i := range whole {
		if err := read(whole[:i]); i > 0 && !errors.Is(err, errCut) {
			t.Fatalf("cut at %d: %v", i, err)
		}
		changed := bytes.Clone(whole)
		changed[i] ^= 1
		if read(changed) == nil {
			t.Fatalf("a change at %d was accepted", i)
		}
	}
}

func TestForgedEntries(t *testing.T) {
	t.Parallel()
	const current = `{"version":1,"keys":["key"]}`
	for _, test := range []struct {
		manifest string
		next     tar.Header
		want     string
	}{
		{`{"version":2,"keys":7}`, tar.Header{Name: "new"}, "newer handoff"},
		{current, tar.Header{Name: "../outside"}, "unknown entry"},
		{current, tar.Header{Name: "lfs/../../outside"}, "unknown entry"},
		{current, tar.Header{Name: bundleEntry, Typeflag: tar.TypeSymlink, Linkname: "../outside"}, "no plain file"},
		{current, tar.Header{Name: manifestEntry}, "comes twice"},
		{current, tar.Header{Name: bundleEntry, Size: MaxSize}, "over the limit of 1 GB"},
	} {
		var out bytes.Buffer
		archive, dir := tar.NewWriter(&out), t.TempDir()
		first := entry{name: manifestEntry, data: []byte(test.manifest), size: int64(len(test.manifest))}
		if err := errors.Join(first.write(archive), archive.WriteHeader(&test.next)); err != nil {
			t.Fatal(err)
		}
		_, err := Read(t.Context(), &out, dir)
		if written, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), test.want) || len(written) > 0 {
			t.Errorf("%s: %v and wrote %v, want %q", test.next.Name, err, written, test.want)
		}
	}
}

func TestRelocate(t *testing.T) {
	t.Parallel()
	relocate := Relocator([]string{"/src/app", "/src/app/.handoff/worktrees/1", "/", "e"}, "/new")
	for from, want := range map[string]string{
		"/src/app":                           "/new",
		"see /src/app/a.go:3, in /src/app.":  "see /new/a.go:3, in /new.",
		"/src/app/.handoff/worktrees/1/a.go": "/new/a.go",
		"修改/src/app/a.go":                    "修改/new/a.go",
		"/src/app2 /src/app.old /x/src/app":  "/src/app2 /src/app.old /x/src/app",
	} {
		if got := relocate(from); got != want {
			t.Errorf("%q became %q, want %q", from, got, want)
		}
	}
	got, err := RewriteStrings([]byte(`{"a":"\"C:\\app\\sub\\a.go\"","n":12345678901234567890}`), Relocator([]string{`C:\app`}, "/new"))
	if want := `{"a":"\"/new/sub/a.go\"","n":12345678901234567890}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}
