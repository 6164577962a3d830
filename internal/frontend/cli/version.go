package cli

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// A release sets these with the linker's -X. Other builds use what Go recorded.
var release, commit string

func version() string {
	name, revision := release, commit
	if info, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(name, strings.Trim(info.Main.Version, "v()"))
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = cmp.Or(revision, setting.Value)
			}
		}
	}
	name = cmp.Or(name, "devel")
	if revision == "" {
		return name
	}
	return name + " (" + revision[:min(len(revision), 12)] + ")"
}
