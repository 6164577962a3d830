//go:build unix

package proc

import "os/exec"

// maxArgument is Linux's limit on one argument, less some room for an option's name and escapes.
const maxArgument = 120_000

// Command is exec.Command. Only Windows needs more.
func Command(program string, args ...string) *exec.Cmd { return exec.Command(program, args...) }

// Shell returns the command that runs line in the system's shell.
func Shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

// FitsArguments reports whether text arrives whole in the arguments that Command gives a program.
func FitsArguments(_, text string) bool { return len(text) <= maxArgument }
