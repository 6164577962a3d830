package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	shimStart = "@ECHO off\nGOTO start\n:find_dp0\nSET dp0=%~dp0\nEXIT /b\n:start\nSETLOCAL\nCALL :find_dp0\n"
	nodeShim  = shimStart + `
IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
  SET PATHEXT=%PATHEXT:;.JS;=;%
)

endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%" --no-warnings "%dp0%\node_modules\a\cli.js" %*
`
)

func TestNpmShimCommand(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(content, "\n", "\r\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	script := filepath.Join(dir, "node_modules", "a", "cli.js")
	for content, want := range map[string][]string{
		nodeShim:                             {"node", "--no-warnings", script},
		shimStart + `"%dp0%\bin\a.exe"   %*`: {filepath.Join(dir, "bin", "a.exe")},
		shimStart + `"%dp0%\bin\a.cmd"   %*`: nil,
		strings.Replace(nodeShim, "SETLOCAL\n", "SETLOCAL\nSET KEY=1\n", 1): nil,
		"@node cli.js %*": nil,
	} {
		if got := npmShimCommand(write("a.cmd", content)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q for\n%s", got, want, content)
		}
	}
	node := write("node.exe", "")
	if got := npmShimCommand(write("a.cmd", nodeShim)); got[0] != node {
		t.Errorf("got %q, want the Node beside the shim", got)
	}
}

func TestBatchLine(t *testing.T) {
	got := batchLine([]string{`C:\my bin\a.cmd`, "-c", "", `k="a & b"`, `a\"b`, `C:\a b\`, "%PATH%"})
	want := `"C:\my bin\a.cmd" -c "" "k=""a & b""" "a\\""b" "C:\a b\\" "%%cd:~,%PATH%%cd:~,%"`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCmdLine(t *testing.T) {
	if got, err := cmdLine("echo \"a b\"\n"); err != nil || got != `cmd.exe /d /s /c "echo "a b""` {
		t.Errorf("got %s, %v", got, err)
	}
	for _, line := range []string{"a\nb", batchLine([]string{"a.cmd", "b\n"}), strings.Repeat("a", maxCmdLine)} {
		if _, err := cmdLine(line); err == nil {
			t.Errorf("%.20q was accepted", line)
		}
	}
}

func TestFitsWindows(t *testing.T) {
	for text, want := range map[string][2]bool{ // for a program, and for a batch file
		"Fix a & b":                 {true, true},
		"a\nb":                      {true, false},
		"%PATH%":                    {true, false},
		strings.Repeat("a", 8000):   {true, false},
		strings.Repeat("a", 32000):  {false, false},
		strings.Repeat(`"`, 17_000): {false, false},
	} {
		if got := [2]bool{fitsWindows(text, false), fitsWindows(text, true)}; got != want {
			t.Errorf("%.20q of %d bytes: got %v, want %v", text, len(text), got, want)
		}
	}
}
