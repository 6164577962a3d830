package rig

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"handoff/internal/plumbing/text"
)

// An SSH is a real sshd on loopback, through which one rig reaches another.
type SSH struct {
	client *Rig
	dir    string
}

// AddHost starts an sshd that runs commands in the rig host, and adds that to r's config under
// a name. It puts an ssh on r's PATH that knows only this server and a throwaway key.
func (r *Rig) AddHost(name string, host *Rig) *SSH {
	r.t.Helper()
	s := &SSH{client: r, dir: r.t.TempDir()}
	ssh, sshd := r.SystemProgram("ssh"), r.SystemProgram("/usr/sbin/sshd")
	for _, key := range []string{"server", "client"} {
		r.Run(r.SystemProgram("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", s.path(key))
	}
	port := s.startServer(sshd, host)
	account, err := user.Current()
	check(r.t, err)
	r.Write(s.path("known_hosts"), fmt.Sprintf("[127.0.0.1]:%d %s", port, r.Read(s.path("server.pub"))))
	r.Write(s.path("ssh_config"), fmt.Sprintf(`Host %s
HostName 127.0.0.1
Port %d
User %s
IdentityFile %s
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile %s
GlobalKnownHostsFile /dev/null
`, name, port, account.Username, s.path("client"), s.path("known_hosts")))
	// ssh finds its config by the account, and not by HOME.
	wrapper := fmt.Sprintf("#!/bin/sh\necho $$ > %s\nexec %s -F %s \"$@\"\n", s.path("pid"), ssh, s.path("ssh_config"))
	check(r.t, os.WriteFile(filepath.Join(r.Bin, "ssh"), []byte(wrapper), 0o700))
	r.Config(r.Read(filepath.Join(r.Home, ".handoff", "config.yaml")) + fmt.Sprintf("hosts:\n  %s: {ssh: %[1]s}\n", name))
	return s
}

func (s *SSH) path(name string) string { return filepath.Join(s.dir, name) }

// startServer returns the port of a new sshd. A login gets the host's environment, and nothing
// of the account's own.
func (s *SSH) startServer(sshd string, host *Rig) (port int) {
	r := s.client
	if os.Geteuid() == 0 {
		check(r.t, os.MkdirAll("/run/sshd", 0o755)) // where it drops its privileges
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(r.t, err)
	r.t.Cleanup(func() { listener.Close() })
	r.Write(s.path("login"), fmt.Sprintf("cd %s && exec env -i %s /bin/sh -c \"$SSH_ORIGINAL_COMMAND\"\n", text.ShellQuote(host.Home), text.ShellLine(host.Environ())))
	r.Write(s.path("sshd_config"), fmt.Sprintf(`HostKey %s
AuthorizedKeysFile %s
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
SetEnv HOME=%s
ForceCommand /bin/sh %s
`, s.path("server"), s.path("client.pub"), host.Home, s.path("login")))
	// The test holds the port, and gives each connection to an sshd of its own, as inetd does.
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(sshd, conn.(*net.TCPConn)) //nolint:forcetypeassert // the listener is for TCP
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port //nolint:forcetypeassert // as above
}

func (s *SSH) serve(sshd string, conn *net.TCPConn) {
	socket, err := conn.File()
	conn.Close()
	if err != nil {
		return // the client reports it
	}
	cmd := exec.CommandContext(s.client.t.Context(), sshd, "-i", "-f", s.path("sshd_config"), "-E", s.path("sshd_log"))
	cmd.Stdin, cmd.Stdout, cmd.Env = socket, socket, []string{}
	err = cmd.Start()
	socket.Close()
	if err == nil {
		_ = cmd.Wait() // a connection that is cut ends it with an error
	}
}

// Disconnect kills the latest ssh, and keeps new ones from logging in until restore is called.
func (s *SSH) Disconnect() (restore func()) {
	r := s.client
	r.t.Helper()
	check(r.t, os.Rename(s.path("client.pub"), s.path("revoked")))
	pid, err := strconv.Atoi(strings.TrimSpace(r.Read(s.path("pid"))))
	check(r.t, err)
	process, err := os.FindProcess(pid)
	check(r.t, err)
	check(r.t, process.Signal(syscall.SIGKILL))
	return func() { check(r.t, os.Rename(s.path("revoked"), s.path("client.pub"))) }
}
