package notify

import (
	"slices"
	"strings"
	"testing"
)

func TestTheDesktopGetsTextOnlyAsData(t *testing.T) {
	const title = `"; touch x; '$(y)`
	for _, system := range []string{"linux", "darwin", "windows"} {
		cmd := desktopCommand(system, Notice{Event: "ended", Task: "hd-0101-01", Title: title, Status: "success"})
		code, data := cmd.Args, cmd.Env
		if end := slices.Index(cmd.Args, "--"); end >= 0 {
			code, data = cmd.Args[:end], cmd.Args[end:]
		}
		if strings.Contains(strings.Join(code, " "), "touch") || !strings.HasSuffix(data[len(data)-1], title) {
			t.Errorf("on %s the command is %q", system, cmd.Args)
		}
	}
}
