package conformance

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"handoff/e2e/rig"
	"handoff/internal/plumbing/proc"
)

func init() {
	setups["openclaw"] = func(t *testing.T, r *rig.Rig) harnessSetup {
		r.Install("openclaw")
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		free.Close()
		r.Env["OPENCLAW_NO_AUTO_UPDATE"], r.Env["OPENCLAW_DISABLE_BONJOUR"], r.Env["OPENCLAW_SKIP_CHANNELS"] = "1", "1", "1"
		r.Write(r.Home+"/.openclaw/openclaw.json", fmt.Sprintf(`{
	"models": {"providers": {"scripted": {"baseUrl": "%s/v1", "apiKey": "dummy", "api": "openai-completions",
		"models": [{"id": "a", "name": "a", "reasoning": true, "compat": {"supportsReasoningEffort": true}}]}}},
	"agents": {"defaults": {"model": {"primary": "scripted/a"}, "skipBootstrap": true, "heartbeat": {"every": "0m"}}},
	"logging": {"file": "~/openclaw.log"},
	"gateway": {"mode": "local", "bind": "loopback", "port": %d, "auth": {"mode": "token", "token": "dummy-gateway-token"}},
	"plugins": {"enabled": false}, "update": {"checkOnStart": false}, "discovery": {"mdns": {"mode": "off"}}
}`, r.Model.URL, free.Addr().(*net.TCPAddr).Port))

		const mark = "RIG_GATEWAY="
		log, err := os.Create(r.Home + "/gateway.log")
		if err != nil {
			t.Fatal(err)
		}
		defer log.Close()
		gateway := r.Command("openclaw", "gateway", "run")
		gateway.Stdout, gateway.Stderr, gateway.Env = log, log, append(gateway.Env, "NO_COLOR=1", mark+r.Home)
		if err := gateway.Start(); err != nil {
			t.Fatal(err)
		}
		id := proc.Identify(gateway.Process.Pid)
		t.Cleanup(func() {
			proc.Stop(id, mark+r.Home, time.Second)
			_ = gateway.Wait()
			if t.Failed() {
				t.Log(r.Read(log.Name()))
			}
		})
		rig.Eventually(t, "the gateway", func() bool { return !id.Alive() || strings.Contains(r.Read(log.Name()), "] ready") })
		return harnessSetup{onboard: func() {}, hidesErrors: true, startsElsewhere: true}
	}
}
