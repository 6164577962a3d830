package proc

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
)

func lookup(pid int) (entry, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The program's name is in parentheses and may contain any character, so the fields
	// are read from after the last ')'.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if err != nil || len(fields) < 20 || fields[0] == "Z" || fields[0] == "X" {
		return entry{}, false
	}
	parent, _ := strconv.Atoi(fields[1])
	started, _ := strconv.ParseInt(fields[19], 10, 64)
	return entry{ID{pid, started}, parent}, true
}

func listProcesses() []entry {
	var entries []entry
	dirs, _ := os.ReadDir("/proc")
	for _, dir := range dirs {
		if pid, err := strconv.Atoi(dir.Name()); err == nil {
			if e, ok := lookup(pid); ok {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

func hasEnvEntry(pid int, envEntry string) bool {
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return slices.Contains(strings.Split(string(environ), "\x00"), envEntry)
}
