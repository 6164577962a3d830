package mcplist

import "testing"

func TestWindowsProjectInAnotherCase(t *testing.T) {
	project := Scope{Project: `C:\Src\App`}
	if !project.Same(Scope{Project: `c:\src\app`}) || !project.Covers(Scope{Project: `c:\src\app\web`}) || project.Covers(Scope{Project: `C:\Src\App2`}) {
		t.Error("a project must match its own folders in any case, and no others")
	}
}
