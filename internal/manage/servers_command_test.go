package manage

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestResolveCommand(t *testing.T) {
	newManager(t)
	dir, user := newProject(t), os.Getenv("HOME")
	must(t, os.WriteFile(filepath.Join(user, "my server"), nil, 0o700))
	for _, test := range []struct {
		command, want []string
		wantErr       string
	}{
		{command: []string{"~/bin/server", "~/notes", "a b"}, want: []string{user + "/bin/server", user + "/notes", "a b"}},
		{command: []string{"$HOME/bin/server"}, want: []string{user + "/bin/server"}},
		{command: []string{"npx -y @scope/server 'a b'", "c"}, want: []string{"npx", "-y", "@scope/server", "a b", "c"}},
		{command: []string{"~/bin/server --root /srv"}, want: []string{user + "/bin/server", "--root", "/srv"}},
		{command: []string{"./server --stdio"}, want: []string{dir + "/server", "--stdio"}},
		{command: []string{"~/my server"}, want: []string{user + "/my server"}},
		{command: []string{"cd a && ./server"}, wantErr: "needs a shell"},
		{command: []string{"server 'a"}, wantErr: "not closed"},
	} {
		got, err := resolveCommand(test.command, dir)
		checkError(t, err, test.wantErr)
		if !slices.Equal(got, test.want) {
			t.Errorf("%q became %q, want %q", test.command, got, test.want)
		}
	}
}
