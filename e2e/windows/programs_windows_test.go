package windows

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"handoff/internal/plumbing/proc"
)

// printArgs prints each argument on a line, quoted. If one names a file to read, it
// prints that file too.
func printArgs() {
	for _, arg := range os.Args[1:] {
		fmt.Printf("%q\n", arg)
		if match := regexp.MustCompile(` in (.+\.md)\. Read all`).FindStringSubmatch(arg); match != nil {
			fmt.Printf("file: %q\n", must(os.ReadFile(match[1])))
		}
	}
}

// hold NAME writes its process id to NAME.pid, and its supervisor's to NAME.supervisor.
// Then it waits until the file NAME.go exists.
func hold() {
	name := os.Args[1]
	supervisor := parentOf(os.Getppid()) // cmd.exe is between them
	check(write(name+".supervisor", []byte(strconv.Itoa(supervisor))))
	check(write(name+".pid", []byte(strconv.Itoa(os.Getpid()))))
	for _, err := os.Stat(name + ".go"); err != nil; _, err = os.Stat(name + ".go") {
		time.Sleep(100 * time.Millisecond)
	}
}

func parentOf(pid int) int {
	snapshot := must(windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0))
	p := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	check(windows.Process32First(snapshot, &p))
	for int(p.ProcessID) != pid {
		check(windows.Process32Next(snapshot, &p))
	}
	return int(p.ParentProcessID)
}

// run-hook FILE runs the SessionStart hook of a settings file in cmd.exe.
func runHook() {
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	check(json.Unmarshal(must(os.ReadFile(os.Args[1])), &settings))
	cmd := proc.Shell(settings.Hooks["SessionStart"][0].Hooks[0].Command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	check(cmd.Run())
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
