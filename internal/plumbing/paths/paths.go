// Package paths compares absolute paths by their text, without reading the disk.
//
// A Windows path is compared without regard to letter case or the kind of slash. Such a
// path is known by its form, because a transcript may come from another system.
package paths

import (
	"path"
	"strings"
)

// IsWindows reports whether name begins with a drive letter or a network share.
func IsWindows(name string) bool {
	return strings.HasPrefix(name, `\\`) || len(name) > 2 && (name[1:3] == `:\` || name[1:3] == ":/")
}

// Key returns a text that is equal for all spellings of a path. It ends with a slash,
// so a folder's key begins the key of all that is in it. The key of "" is "".
func Key(name string) string {
	if name == "" {
		return ""
	}
	if IsWindows(name) {
		name = strings.ToUpper(strings.ReplaceAll(name, `\`, "/"))
		if share, ok := strings.CutPrefix(name, "//?/UNC/"); ok {
			name = "//" + share
		}
		name = strings.TrimPrefix(name, "//?/")
	}
	return strings.TrimSuffix(path.Clean(name), "/") + "/"
}

// Same reports whether a and b are the same path.
func Same(a, b string) bool { return a == b || Key(a) == Key(b) }

// Within reports whether name is dir or lies inside it. Every name is within "".
func Within(dir, name string) bool { return strings.HasPrefix(Key(name), Key(dir)) }

// CutPrefix is like strings.CutPrefix, but ignores letter case if prefix is a Windows path.
func CutPrefix(name, prefix string) (rest string, found bool) {
	if IsWindows(prefix) && len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
		return name[len(prefix):], true
	}
	return strings.CutPrefix(name, prefix)
}
