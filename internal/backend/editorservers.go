package backend

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"handoff/internal/config"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/redact"
	"handoff/internal/service"
	"handoff/internal/store"
)

// ServerCommand is the hidden command that calls ExecServer.
const ServerCommand = "exec-server"

// AddEditorServers gives a turn on b an editor's MCP servers. Each replaces a server of
// the same name in the turn and in statuses. The caller calls stop when the turn has ended.
//
// A server's arguments and environment may hold credentials, and many harnesses take
// their servers from a file. So a harness is given only `handoff exec-server SOCKET NAME`,
// which gets the rest from this process, through a socket in a private folder.
func AddEditorServers(s *service.Service, turn *harness.Turn, b Backend, servers []store.EditorServer, statuses []event.Server) (updated []event.Server, stop func()) {
	if len(servers) == 0 {
		return statuses, func() {}
	}
	self, selfErr := os.Executable()
	socket, stop, err := offerServers(servers)
	err = errors.Join(selfErr, err)
	for _, server := range servers {
		status := event.Server{Name: server.Name, Status: event.Passed}
		switch {
		case !b.Harness.MCP:
			status.Status = event.Unsupported
			s.Warnf("%s cannot be given MCP servers, so it goes without your editor's %s", b.Harness.Title, server.Name)
		case err != nil:
			status.Status, status.Problem = event.ServerFailed, err.Error()
			s.Warnf("your editor's MCP server %s is left out: %v", server.Name, err)
		default:
			others := slices.DeleteFunc(slices.Clone(turn.MCP), func(other harness.MCPServer) bool { return other.Name == server.Name })
			turn.MCP = slices.Concat(others, []harness.MCPServer{{Name: server.Name, Command: self, Args: []string{ServerCommand, socket, server.Name}}})
		}
		statuses = append(slices.DeleteFunc(statuses, func(other event.Server) bool { return other.Name == server.Name }), status)
	}
	return statuses, stop
}

// offerServers sends servers to every connection to a new socket, until stop is called.
// stop is never nil.
func offerServers(servers []store.EditorServer) (socket string, stop func(), err error) {
	// A socket's path is limited to about 100 bytes, which TMPDIR may exceed.
	for _, parent := range []string{os.TempDir(), "/tmp"} {
		dir, dirErr := os.MkdirTemp(parent, "handoff-")
		if dirErr != nil {
			err = errors.Join(err, dirErr)
			continue
		}
		socket = filepath.Join(dir, "mcp")
		listener, listenErr := net.Listen("unix", socket)
		if listenErr != nil {
			err = errors.Join(err, listenErr, os.Remove(dir))
			continue
		}
		go sendServers(listener, servers)
		return socket, func() {
			listener.Close()
			os.RemoveAll(dir)
		}, nil
	}
	return "", func() {}, err
}

func sendServers(listener net.Listener, servers []store.EditorServer) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_ = json.NewEncoder(conn).Encode(servers) // the other side reports a failure
		}()
	}
}

// ExecServer runs the editor's server with a given name, on this process's standard streams.
func ExecServer(socket, name string) error {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return fmt.Errorf("MCP server %s is available only during its run: %w", name, err)
	}
	var servers []store.EditorServer
	if err := errors.Join(json.NewDecoder(conn).Decode(&servers), conn.Close()); err != nil {
		return err
	}
	i := slices.IndexFunc(servers, func(server store.EditorServer) bool { return server.Name == name })
	if i < 0 {
		return fmt.Errorf("the editor has no MCP server %q", name)
	}
	for variable, value := range servers[i].Env { // first, because PATH may be among them
		if err := os.Setenv(variable, value); err != nil {
			return fmt.Errorf("set %q: %w", variable, err)
		}
	}
	cmd := exec.Command(servers[i].Command, servers[i].Args...)
	if cmd.Err == nil && runtime.GOOS != "windows" {
		return fmt.Errorf("start %s: %w", cmd.Path, syscall.Exec(cmd.Path, cmd.Args, os.Environ()))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// EditorSecrets returns the values in the servers' environments that look like
// credentials, by their name or their form. Others, such as paths, must stay readable in
// a run's output.
func EditorSecrets(servers []store.EditorServer) (secrets []string) {
	for _, server := range servers {
		for name, value := range server.Env {
			if config.IsCredential(name) || redact.New(nil).String(value) != value {
				secrets = append(secrets, value)
			}
		}
	}
	return secrets
}
