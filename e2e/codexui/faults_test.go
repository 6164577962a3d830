//go:build unix

package codexui

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"handoff/e2e/rig"
	"handoff/e2e/wire"
	"handoff/internal/store"
)

func TestAMalformedMessageIsRefused(t *testing.T) {
	r := newRig(t)
	c := connect(t, r)
	thread := c.startThread("handoff/agent", "on-request")
	turn := c.startTurn(thread, "run true")
	request := c.Await("requestApproval")
	for line, want := range map[string]string{
		`{"id":1,`: "not a JSON-RPC message", `[1]`: "not a JSON-RPC message", `{}`: "needs a method or an id", `{"id":77,"method":5}`: `"id":77`,
		strings.Repeat("x", 64<<20+1): "over the limit of 64 MB",
	} {
		_, _ = io.WriteString(c.In, line+"\n")
		c.Await(`"error"`, want)
	}
	c.CallFails("turn/start", object{"threadId": thread, "input": "text"}, "invalid parameters")
	c.CallFails("thread/turns/list", object{"threadId": thread, "cursor": "nowhere"}, "invalid cursor")
	c.CallFails("thread/read", object{"threadId": "../../config"}, "invalid thread id")
	c.Answer(request, object{"decision": []int{1}})
	c.awaitTurn(turn, "completed")
	equal(t, "what was denied", r.Show().Denied, "[command: true]")
	c.CallFails("turn/start", message(thread, " "), "the prompt is empty")
	c.CallFails("turn/start", object{"threadId": thread, "input": []object{{"type": "image", "url": "data:"}}}, "only text and files")
}

func (c *client) upstreamGroup() int {
	pid, err := strconv.Atoi(strings.TrimSpace(c.r.Read(c.record + ".pid")))
	if err != nil {
		c.Fatal(err)
	}
	return -pid
}

func TestNoRunIsStranded(t *testing.T) {
	for name, fault := range map[string]func(c *client){
		"the client leaves": (*client).disconnect,
		"the client stops reading": func(c *client) {
			c.Out.Close()
			c.CallAsync("model/list", object{})
		},
		"the server is terminated": func(c *client) { _ = c.Cmd.Process.Signal(syscall.SIGTERM) },
		"the terminal closes":      func(c *client) { _ = c.Cmd.Process.Signal(syscall.SIGHUP) },
		"the upstream dies": func(c *client) {
			_ = syscall.Kill(c.upstreamGroup(), syscall.SIGSTOP)
			unanswered := c.CallAsync("config/read", object{})
			c.CallAsync("no/such/method", object{"threadId": c.Await("turn/started").Text("params.threadId")})() // the first has been relayed
			_ = syscall.Kill(c.upstreamGroup(), syscall.SIGKILL)
			containsInOrder(c.T, unanswered().Text("error.message"), "Codex's app-server ended (signal: killed)")
			c.Await("turn/completed", "failed", "Codex's app-server ended")
			code, stderr := c.Wait()
			equal(c.T, "the exit code", code, 1)
			containsInOrder(c.T, stderr, "Codex's app-server ended", "resume the thread")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c := connect(t, r)
			c.startTurn(c.startThread("handoff/agent", "on-request"), "run true")
			c.Await("requestApproval")
			fault(c)
			c.Wait()
			equal(t, "the run", r.Show().Status, store.Interrupted)
		})
	}
}

func TestATurnIsTakenUpAfterTheServerIsKilled(t *testing.T) {
	r := newRig(t)
	c := connect(t, r)
	thread := c.startThread("handoff/agent", "on-request")
	turn := c.startTurn(thread, "say Before.\nrun touch first\nrun touch second")
	c.Answer(c.Await("requestApproval", "first"), object{"decision": "accept"})
	c.Await("requestApproval", "second")
	_ = c.Cmd.Process.Kill()
	equal(t, "the run", r.Show().Status, store.Waiting)

	c = connect(t, r)
	c.Call("thread/resume", object{"threadId": thread})
	c.Await("item/completed", "userMessage", "touch second")
	request := c.Await("requestApproval")
	containsInOrder(t, request.Line, "second")
	c.Answer(request, object{"decision": "accept"})
	c.awaitTurn(turn, "completed")
	equal(t, "the files", r.Show().ChangedFiles, "[first second]")
}

func TestTheSocketIsItsOwnersAlone(t *testing.T) {
	r := newRig(t)
	path := filepath.Join(r.Home, "s")
	dead, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		t.Fatal(err)
	}
	dead.SetUnlinkOnClose(false)
	dead.Close()

	server := wire.Start(t, r.Command("sh", "-c", "umask 0; exec handoff serve codex --socket "+path), nil)
	defer server.Cmd.Process.Signal(syscall.SIGTERM) //nolint:errcheck // it may have ended
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", path) }
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{DialContext: dial}}}
	var socket *websocket.Conn
	rig.Eventually(t, "the socket", func() bool {
		socket, _, err = websocket.Dial(t.Context(), "ws://localhost/rpc", options) //nolint:bodyclose // Dial closes it
		return err == nil
	})
	defer socket.CloseNow() //nolint:errcheck // the server closes it
	info, _ := os.Stat(path)
	equal(t, "the socket's mode", info.Mode().Perm(), "-rw-------")

	_ = socket.Write(t.Context(), websocket.MessageText, []byte(`{"id": 1, "method": "initialize",
		"params": {"clientInfo": {"name": "test", "version": "1"}}}`))
	_, reply, _ := socket.Read(t.Context())
	containsInOrder(t, string(reply), "userAgent")

	for _, taken := range []string{path, r.Path("README.md")} {
		out, _ := r.Command("handoff", "serve", "codex", "--socket", taken).CombinedOutput()
		containsInOrder(t, string(out), "is taken")
	}
	containsInOrder(t, r.Read("README.md"), "Sample")
	_ = server.Cmd.Process.Signal(syscall.SIGTERM)
	server.Wait()
	if exists(path) {
		t.Error("the socket was left behind")
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
