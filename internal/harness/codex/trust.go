package codex

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

// hookTrust implements harness.HookTrust. Codex stores a hash of each trusted hook in its
// config, keyed by the hook's position. handoff asks Codex for the key and the hash, and
// lets Codex write the config.
type hookTrust struct{}

type listedHook struct {
	Key     string `json:"key"`
	Command string `json:"command"`
	Source  string `json:"source"`
	Hash    string `json:"currentHash"`
	Status  string `json:"trustStatus"`
}

func (h listedHook) untrusted() bool { return h.Status != "trusted" }

func (hookTrust) Trusted(ctx context.Context, launch harness.Launch, command string) (trusted bool, err error) {
	err = withAppServer(ctx, launch, func(ctx context.Context, peer *jsonrpc.Peer) error {
		hooks, err := listHooks(ctx, peer, launch.Dir, command)
		trusted = len(hooks) > 0 && !slices.ContainsFunc(hooks, listedHook.untrusted)
		return err
	})
	return trusted, err
}

func (hookTrust) Set(ctx context.Context, launch harness.Launch, command string, trusted bool) error {
	return keepFormat(folders(launch.Getenv).Hooks.TrustPath, func() error { return writeTrust(ctx, launch, command, trusted) })
}

func writeTrust(ctx context.Context, launch harness.Launch, command string, trusted bool) error {
	return withAppServer(ctx, launch, func(ctx context.Context, peer *jsonrpc.Peer) error {
		hooks, err := listHooks(ctx, peer, launch.Dir, command)
		if err != nil {
			return err
		}
		if trusted && len(hooks) == 0 {
			return errors.New("handoff's hooks are not among those that Codex lists")
		}
		var edits []object
		for _, hook := range hooks {
			key := "hooks.state." + strconv.Quote(hook.Key)
			if !trusted {
				edits = append(edits, object{"keyPath": key, "value": nil, "mergeStrategy": "replace"})
			} else if hook.untrusted() {
				edits = append(edits, object{"keyPath": key, "value": object{"trusted_hash": hook.Hash}, "mergeStrategy": "upsert"})
			}
		}
		if len(edits) == 0 {
			return nil
		}
		return peer.Call(ctx, "config/batchWrite", object{"edits": edits}, nil)
	})
}

// listHooks returns the user's hooks that run command. It leaves out project hooks.
func listHooks(ctx context.Context, peer *jsonrpc.Peer, dir, command string) (hooks []listedHook, err error) {
	var list struct {
		Data []struct {
			Hooks []listedHook `json:"hooks"`
		} `json:"data"`
	}
	err = peer.Call(ctx, "hooks/list", object{"cwds": []string{dir}}, &list)
	for _, folder := range list.Data {
		hooks = append(hooks, folder.Hooks...)
	}
	return slices.DeleteFunc(hooks, func(h listedHook) bool { return h.Command != command || h.Source != "user" }), err
}
