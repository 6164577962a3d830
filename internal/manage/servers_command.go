package manage

import (
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/config"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/refusal"
)

// resolveCommand returns a server's command in a form that starts without a shell, in any
// folder. The user may have given a whole command line as the program, a path that starts
// with ~, or one that is relative to dir.
func resolveCommand(command []string, dir string) ([]string, error) {
	if len(command) == 0 {
		return nil, nil
	}
	words := []string{command[0]}
	if !atomicfile.Exists(resolveProgram(command[0], dir)) {
		var err error
		if words, err = config.SplitWords(command[0]); err != nil {
			return nil, refusal.Error{Err: err}
		}
	}
	if slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"&&", "||", "|", ";", "&", "<", ">", "2>&1"}, word)
	}) {
		return nil, refusal.Errorf("the command needs a shell, and a server is started without one\nPut it in a script.")
	}
	words = append(words, command[1:]...)
	for i, word := range words {
		words[i] = home.Expand(word)
	}
	if len(words) > 0 {
		words[0] = resolveProgram(words[0], dir)
	}
	return words, nil
}

// resolveProgram makes a program's path absolute. It leaves alone a bare name, and a URL
// or an assignment, which the list refuses.
func resolveProgram(program, dir string) string {
	for _, variable := range []string{"$HOME/", "${HOME}/"} {
		if rest, ok := strings.CutPrefix(program, variable); ok {
			program = "~/" + rest
		}
	}
	program = home.Expand(program)
	if filepath.IsAbs(program) || filepath.Base(program) == program || strings.ContainsAny(program, ":=") {
		return program
	}
	return filepath.Join(dir, program)
}
