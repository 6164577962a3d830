package proc

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Detach makes cmd start without the caller's console.
func Detach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
}

// KillGroup does nothing: a Windows process group cannot be ended as a whole.
func KillGroup(int) {}

// Wake does nothing, because Windows has no suitable signal. Receivers also poll.
func Wake(ID) {}

// Wakeups returns a channel that never receives.
func Wakeups() <-chan os.Signal { return nil }

func terminate(pid int) { kill(pid) }

func kill(pid int) {
	if p, err := os.FindProcess(pid); err == nil {
		_ = p.Kill()
		_ = p.Release()
	}
}

func hasEnvEntry(int, string) bool { return false }

func lookup(pid int) (entry, bool) {
	h, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return entry{}, false
	}
	defer windows.CloseHandle(h) //nolint:errcheck // a read-only handle
	var created, exited, kernel, user windows.Filetime
	if windows.GetProcessTimes(h, &created, &exited, &kernel, &user) != nil || exited != (windows.Filetime{}) {
		return entry{}, false
	}
	return entry{ID: ID{pid, created.Nanoseconds()}}, true
}

func listProcesses() []entry {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil
	}
	defer windows.CloseHandle(snapshot) //nolint:errcheck // a read-only handle
	var entries []entry
	p := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &p); err == nil; err = windows.Process32Next(snapshot, &p) {
		if e, ok := lookup(int(p.ProcessID)); ok {
			entries = append(entries, entry{e.ID, int(p.ParentProcessID)})
		}
	}
	return entries
}

// WithPrivateUmask only calls create. On Windows a file inherits the permissions of its folder.
func WithPrivateUmask(create func()) { create() }
