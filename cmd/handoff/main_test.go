package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"handoff/internal/plumbing/proc"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"handoff": main}) }

// defaultConfig serves a scenario that brings no home/.handoff/config.yaml. Its
// backends take their scripts from their prompts.
const defaultConfig = `backends:
  alpha: {type: scripted, model: small, pro_model: large}
  beta: {type: scripted}
`

// TestScenarios runs each file in testdata, in a repository $WORK/project with a
// home of its own and no real agent on PATH.
func TestScenarios(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup:               setUp,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"capture": capture, "exits": exits, "until": until, "signal": signal, "gone": gone,
		},
	})
}

func setUp(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Cd = filepath.Join(env.WorkDir, "project")
	ours, _, _ := strings.Cut(env.Getenv("PATH"), string(os.PathListSeparator))
	env.Setenv("PATH", filepath.Join(env.WorkDir, "bin")+":"+ours+":/usr/bin:/bin")
	env.Setenv("HOME", home)
	env.Setenv("TASKS", filepath.Join(home, ".handoff", "tasks"))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	watchForRaces(env)
	cmd := exec.Command("/bin/sh", "-ec", `
		mkdir -p project bin home/.handoff; chmod -R +x bin
		test -e home/.handoff/config.yaml || printf %s "$1" > home/.handoff/config.yaml
		printf '[user]\nname = test\nemail = test@example.com\n' > home/.gitconfig
		cd project; git init -qb main; git add -A; git commit -q --allow-empty -m start`, "sh", defaultConfig)
	cmd.Dir, cmd.Env = env.WorkDir, env.Vars
	return cmd.Run()
}

// watchForRaces fails a scenario in which the race detector reported on any of
// its processes. Nobody sees a supervisor's standard error or exit code.
func watchForRaces(env *testscript.Env) {
	log := filepath.Join(env.WorkDir, "race")
	env.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+log)
	env.Defer(func() {
		reports, _ := filepath.Glob(log + ".*")
		for _, path := range reports {
			report, _ := os.ReadFile(path)
			env.T().(testing.TB).Errorf("%s", report)
		}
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
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(30 * time.Millisecond) {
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
		pid, _ = strconv.Atoi(string(bytes.TrimSpace(data)))
		return pid > 0
	})
	return pid
}

// signal NAME FILE signals the process whose id is in a file.
func signal(ts *testscript.TestScript, _ bool, args []string) {
	signals := map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "KILL": syscall.SIGKILL, "ABRT": syscall.SIGABRT}
	process, err := os.FindProcess(pidIn(ts, args[1]))
	ts.Check(err)
	ts.Check(process.Signal(signals[args[0]]))
}

// gone FILE waits for the end of the process whose id is in a file. Negated, it
// waits for the file, and the process must be alive.
func gone(ts *testscript.TestScript, alive bool, args []string) {
	id := proc.Identify(pidIn(ts, args[0]))
	eventually(ts, "the process in "+args[0], func() bool { return id.Alive() == alive })
}
