// Command manual writes handoff's man pages and shell completions into a folder,
// for a release.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"handoff/internal/frontend/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	man, completions := filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	root := cli.Commands()
	root.DisableAutoGenTag = true
	err := errors.Join(
		os.MkdirAll(man, 0o755),
		os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "handoff", Manual: "handoff manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "handoff.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "handoff.zsh")),
		root.GenFishCompletionFile(filepath.Join(completions, "handoff.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "handoff.ps1")),
	)
	if err != nil {
		log.Fatal(err)
	}
}
