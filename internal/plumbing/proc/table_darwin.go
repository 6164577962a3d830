package proc

import (
	"bytes"

	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB in sys/proc.h

func toEntry(p *unix.KinfoProc) (entry, bool) {
	if p.Proc.P_stat == zombie {
		return entry{}, false
	}
	return entry{ID{int(p.Proc.P_pid), p.Proc.P_starttime.Nano()}, int(p.Eproc.Ppid)}, true
}

func lookup(pid int) (entry, bool) {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, false
	}
	return toEntry(p)
}

func listProcesses() []entry {
	var entries []entry
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		if e, ok := toEntry(&all[i]); ok {
			entries = append(entries, e)
		}
	}
	return entries
}

func hasEnvEntry(pid int, envEntry string) bool {
	argsAndEnviron, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnviron, []byte("\x00"+envEntry+"\x00"))
}
