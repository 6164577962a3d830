package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/task"
	"handoff/internal/workspace"
)

func (a *app) exportCommand() *cobra.Command {
	var o task.ExportOptions
	var output string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "export [SOURCE] -o FILE",
		Short: "Write a session or task, with its code, to a file for another machine",
		Long: `Write a session or task to one file, for ` + "`handoff import`" + ` on another machine: its
redacted checkpoint, the commits that no remote has, and the uncommitted work.
The code is not redacted. Ignored files, logins and transcripts stay behind.

` + sourceHelp,
		Example: `  handoff export -o task.handoff
  handoff export -o - | ssh dev 'cd src/shop && handoff import -'`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Source = firstArg(args)
			if cmd.Flags().Changed("have") {
				o.Have = slices.DeleteFunc(append([]string{}, o.Have...), func(id string) bool { return id == "none" })
			}
			return a.export(run.Interruptible(), o, output, asJSON)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write, or - for standard output")
	cmd.Flags().StringSliceVar(&o.Have, "have", nil, "the full id of a `COMMIT` that the other machine has, or none; by default it has what your remotes have")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) export(ctx context.Context, o task.ExportOptions, output string, asJSON bool) error {
	switch {
	case output == "":
		return refusal.Errorf("no file to write\nGive -o FILE, or -o - for standard output.")
	case output == "-" && (asJSON || isTerminal(os.Stdout)):
		return refusal.Errorf("an export on standard output needs a pipe or a file to itself\nGive -o FILE.")
	case output == "-":
		exported, err := task.Export(ctx, a.Service, os.Stdout, o)
		if err == nil {
			fmt.Fprint(os.Stderr, text.EscapeControls(describeExport(exported, "standard output")))
		}
		return err
	}
	file := &outputFile{path: output}
	defer file.discard()
	exported, err := task.Export(ctx, a.Service, file, o)
	if err != nil {
		return err
	}
	if err := file.commit(); err != nil {
		return err
	}
	if asJSON {
		return printJSON(struct {
			Path string `json:"path"`
			task.Exported
		}{output, exported})
	}
	return printText(describeExport(exported, output))
}

func describeExport(e task.Exported, destination string) string {
	s := fmt.Sprintf("exported %s to %s (%d KB)\n", e.Source, destination, (e.Bytes+1023)/1024)
	if e.Contents == nil {
		return s + "It holds the redacted checkpoint, and no code.\n"
	}
	if e.Commits == 0 {
		return s + "It holds the redacted checkpoint, and no code: all of that is in commits that the other machine has or can fetch.\n"
	}
	s += fmt.Sprintf("It holds the redacted checkpoint, and %d commit(s) of code, which is not redacted.\n", e.Commits)
	if len(e.Changed) > 0 {
		s += "Changed since your last commit: " + workspace.NameFiles(e.Changed) + "\n"
	}
	if len(e.Untracked) > 0 {
		s += "Untracked files in it:\n"
	}
	for _, name := range e.Untracked { // all of them, since any may hold a secret
		s += "  " + text.Line(name, 1000) + "\n"
	}
	return s
}

// An outputFile is made on the first write, so that an export in the project does not hold
// itself. A regular file gets its name only when it is whole.
type outputFile struct {
	path string
	file *os.File
}

func (o *outputFile) Write(p []byte) (n int, err error) {
	if o.file == nil {
		if info, statErr := os.Stat(o.path); statErr == nil && !info.Mode().IsRegular() { // such as a pipe
			o.file, err = os.OpenFile(o.path, os.O_WRONLY, 0)
		} else {
			o.file, err = os.CreateTemp(filepath.Dir(o.path), ".handoff-export-*")
		}
		if err != nil {
			return 0, fmt.Errorf("write %s: %w", o.path, errors.Unwrap(err))
		}
	}
	return o.file.Write(p)
}

func (o *outputFile) commit() error {
	if err := o.file.Close(); err != nil || o.file.Name() == o.path {
		return err
	}
	return os.Rename(o.file.Name(), o.path)
}

// discard removes what commit has not given its name.
func (o *outputFile) discard() {
	if o.file != nil && o.file.Name() != o.path {
		o.file.Close()
		os.Remove(o.file.Name())
	}
}
