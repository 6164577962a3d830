// Package skills manages the skills in every harness's folders.
package skills

import "path/filepath"

// Main is the file that makes a folder a skill.
const Main = "SKILL.md"

// heldSuffix turns a skill folder's path into that of its holding folder.
const heldSuffix = "-disabled"

// Held returns where the main file of a skill lies while the skill is disabled.
func Held(main string) string {
	skill := filepath.Dir(main)
	return filepath.Join(filepath.Dir(skill)+heldSuffix, filepath.Base(skill), filepath.Base(main))
}

// Resolve follows the links in as much of a path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}
