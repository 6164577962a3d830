package codex

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

// hookTrust implements harness.HookTrust. Codex keeps a hash of each trusted hook
// in its config, under the hook's position; it is asked for both, and does the writing.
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
	err = consult(ctx, launch, func(ctx context.Context, peer *jsonrpc.Peer) error {
		hooks, err := listHooks(ctx, peer, launch.Dir, command)
		trusted = len(hooks) > 0 && !slices.ContainsFunc(hooks, listedHook.untrusted)
		return err
	})
	return trusted, err
}

func (hookTrust) Set(ctx context.Context, launch harness.Launch, command string, trusted bool) error {
	return consult(ctx, launch, func(ctx context.Context, peer *jsonrpc.Peer) error {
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

// listHooks returns the user's own hooks with a command, and none of a project's.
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
