package windows

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	_ "handoff/e2e/windows/wine"
	"handoff/internal/plumbing/proc"
)

var program = flag.String("handoff", "../../bin/windows/handoff.exe", "the Windows build to test")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"args": printArgs, "node": printArgs, "hold": hold, "run-hook": runHook})
}

// defaultConfig serves a scenario that brings no config. Its backends take their scripts
// from their prompts.
const defaultConfig = `backends:
  alpha: {type: scripted}
  beta: {type: scripted}
`

// TestScenarios runs each file in testdata, in the folder $WORK\project. The home and
// handoff's own folder have a space in their paths.
func TestScenarios(t *testing.T) {
	bin := filepath.Join(t.TempDir(), "Jo's programs")
	build, err := os.ReadFile(*program)
	if err != nil {
		t.Fatalf("%v\nRun `make test-windows`.", err)
	}
	if err := write(filepath.Join(bin, "handoff.exe"), build); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { return setUp(env, bin) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"capture": capture, "exits": exits, "until": until, "gone": gone, "terminate": terminate, "expand": expand, "nomatch": noMatch,
		},
	})
}

func setUp(env *testscript.Env, bin string) error {
	home := filepath.Join(env.WorkDir, "Jo Doe")
	env.Cd = filepath.Join(env.WorkDir, "project")
	helpers, _, _ := strings.Cut(env.Getenv("PATH"), ";")
	system := filepath.Join(os.Getenv("SystemRoot"), "system32")
	env.Setenv("PATH", strings.Join([]string{filepath.Join(env.WorkDir, "bin"), bin, helpers, system}, ";"))
	env.Setenv("PATHEXT", ".COM;.EXE;.BAT;.CMD")
	env.Setenv("USERPROFILE", home)
	env.Setenv("TASKS", filepath.Join(home, ".handoff", "tasks"))
	env.Setenv("LINES", "exit 0\nexit 1")
	env.Setenv("PROJECT_NAME", regexp.MustCompile(`[^a-z0-9]`).ReplaceAllString(strings.ToLower(env.Cd), "-"))
	env.Setenv("LOWER", filepath.ToSlash(strings.ToLower(env.WorkDir)))
	config, err := os.ReadFile(filepath.Join(env.WorkDir, "config.yaml"))
	if err != nil {
		config = []byte(defaultConfig)
	}
	return errors.Join(os.MkdirAll(env.Cd, 0o700), write(filepath.Join(home, ".handoff", "config.yaml"), config))
}

func write(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o700))
}

// expand FROM TO copies a file, and replaces the variables in it.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(write(ts.MkAbs(args[1]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv))))
}

// nomatch PATTERN waits until no file matches.
func noMatch(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, "the removal of "+args[0], func() bool {
		files, err := filepath.Glob(args[0])
		return err == nil && len(files) == 0
	})
}

// capture NAME [PATTERN] sets a variable from the last standard output: to the
// pattern's first group, or else to the run's id.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	pattern := append(args, `RUN_ID=(\S+)`)[1]
	match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", pattern)
	}
	ts.Setenv(args[0], match[1])
}

// exits CODE COMMAND... runs a command that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit code %s", err, args[0])
	}
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

// until PATTERN COMMAND... repeats a command until its standard output matches.
func until(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	eventually(ts, args[0], func() bool { return ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) })
}

// pidIn waits for a file to hold a process id.
func pidIn(ts *testscript.TestScript, file string) (pid int) {
	eventually(ts, file, func() bool {
		data, _ := os.ReadFile(ts.MkAbs(file))
		pid, _ = strconv.Atoi(string(data))
		return pid > 0
	})
	return pid
}

// terminate FILE ends the process whose id is in a file.
func terminate(ts *testscript.TestScript, _ bool, args []string) {
	process, err := os.FindProcess(pidIn(ts, args[0]))
	ts.Check(err)
	ts.Check(errors.Join(process.Kill(), process.Release()))
}

// gone FILE waits for the end of the process whose id is in a file. Negated, it
// waits for the file, and the process must be alive.
func gone(ts *testscript.TestScript, alive bool, args []string) {
	id := proc.Identify(pidIn(ts, args[0]))
	eventually(ts, "the process in "+args[0], func() bool { return id.Alive() == alive })
}
