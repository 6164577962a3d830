package harness

import "testing"

func TestHookCommand(t *testing.T) {
	for _, c := range []struct {
		program string
		shell   WindowsShell
		want    string
	}{
		{"/opt/handoff", PowerShell, `/opt/handoff hook x || exit 0`},
		{`/it's "a" b/handoff`, AnyShell, `'/it'\''s "a" b/handoff' hook x || exit 0`},
		{`C:\Jo's $a’\handoff.exe`, PowerShell, `& 'C:/Jo''s $a’’/handoff.exe' hook x; exit 0`},
		{`\\host\bin\handoff.exe`, PowerShell, `& '//host/bin/handoff.exe' hook x; exit 0`},
		{`C:\bin\handoff.exe`, AnyShell, `C:/bin/handoff.exe hook x ; exit 0`},
		{`C:\Jo's bin\a,b\handoff.exe`, AnyShell, `C:/"Jo's bin"/"a,b"/handoff.exe hook x ; exit 0`},
		{`C:\Jo's $bin\handoff.exe`, AnyShell, `C:/'Jo'"'"'s $bin'/handoff.exe hook x ; exit 0`},
	} {
		got := HookCommand(c.program, "x", c.shell)
		if got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
		if !IsHookCommand(got, "x") || IsHookCommand(got, "y") {
			t.Errorf("%s is not recognised as the hook of its own harness only", got)
		}
	}
}

func TestIsHookCommand(t *testing.T) {
	for command, want := range map[string]bool{
		`'C:/Old place/handoff.exe' hook x || exit 0`: true,
		`C:/bin/handoff.exe hook x || exit 0`:         true,
		`/opt/handoff hook x; exit 0`:                 false,
		`nice /opt/handoff hook x || exit 0`:          false,
		`& 'C:/a.exe' 'C:/handoff' hook x; exit 0`:    false,
		`C:/bin/other.exe hook x ; exit 0`:            false,
	} {
		if IsHookCommand(command, "x") != want {
			t.Errorf("%s: want %t", command, want)
		}
	}
}
