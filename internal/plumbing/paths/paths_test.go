package paths

import "testing"

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		dir, name    string
		same, within bool
	}{
		{`C:\Src\Über`, `c:/src/über/`, true, true},
		{`C:\src`, `\\?\C:\src`, true, true},
		{`\\host\share`, `\\?\UNC\HOST\share\a`, false, true},
		{`C:\`, `c:\src`, false, true},
		{`C:\src`, `C:\src2`, false, false},
		{`C:\src`, `D:\src`, false, false},
		{"/src", "/Src", false, false},
		{"/src", `/src\a`, false, false},
		{"/src/", "/src/a/..", true, true},
		{"/", "/src", false, true},
		{"", "/", false, true},
		{"/", "", false, false},
	} {
		if same, within := Same(c.dir, c.name), Within(c.dir, c.name); same != c.same || within != c.within {
			t.Errorf("%q and %q: same is %t, and within is %t", c.dir, c.name, same, within)
		}
	}
}

func TestCutPrefix(t *testing.T) {
	if rest, ok := CutPrefix(`c:\users\jo\App`, `C:\Users\Jo`); !ok || rest != `\App` {
		t.Errorf("got %q, %t", rest, ok)
	}
	if _, ok := CutPrefix("/home/jo", "/Home"); ok {
		t.Error("a Unix path matched in another case")
	}
}
