package proc

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// Command is like exec.Command, but also safe for a batch file. In place of an npm shim it
// starts the shim's program. If another batch file would lose part of an argument, the
// command fails to start.
func Command(program string, args ...string) *exec.Cmd {
	cmd := bypassShim(program, args)
	if cmd.Err != nil || !isBatch(cmd.Path) {
		return cmd
	}
	shell := Shell(batchLine(append([]string{cmd.Path}, args...)))
	shell.Args = cmd.Args // for messages only
	if shell.Err != nil {
		shell.Err = fmt.Errorf("a batch file cannot take these arguments: %w\nName the program that %s starts instead.", shell.Err, cmd.Path)
	}
	return shell
}

func bypassShim(program string, args []string) *exec.Cmd {
	path, err := exec.LookPath(program)
	if err != nil || !isBatch(path) {
		return exec.Command(program, args...)
	}
	if target := npmShimCommand(path); target != nil {
		return exec.Command(target[0], append(target[1:], args...)...)
	}
	return exec.Command(filepath.Clean(path), args...)
}

// Shell returns the command that runs line in the system's shell. Its Err is set if the
// shell cannot run that line.
func Shell(line string) *exec.Cmd {
	system, systemErr := windows.GetSystemDirectory()
	full, err := cmdLine(line)
	return &exec.Cmd{
		Path: filepath.Join(system, "cmd.exe"), Args: []string{"cmd.exe", "/c", line},
		SysProcAttr: &syscall.SysProcAttr{CmdLine: full}, Err: cmp.Or(systemErr, err),
	}
}

// FitsArguments reports whether text arrives whole in the arguments that Command gives program.
func FitsArguments(program, text string) bool {
	return fitsWindows(text, isBatch(bypassShim(program, nil).Path))
}

func isBatch(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".cmd" || extension == ".bat"
}
