package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

const protocolVersion = 1

// A greeting is the reply to initialize.
type greeting struct {
	Version      int `json:"protocolVersion"`
	Capabilities struct {
		Load    bool                 `json:"loadSession"`
		Session map[string]jsonl.Raw `json:"sessionCapabilities"`
	} `json:"agentCapabilities"`
}

func (g greeting) offers(capability string) bool {
	return g.Capabilities.Session[capability].Kind() == '{'
}

// open readies the turn's session, up to its prompt.
func (c *client) open(ctx context.Context, p *plan) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.startLimit, harness.ErrSilent)
	defer cancel()
	hello, err := c.greet(ctx)
	if err != nil {
		return err
	}
	opened, err := c.openSession(ctx, p, hello)
	for err != nil && c.dropBroken(p, err) {
		opened, err = c.openSession(ctx, p, hello)
	}
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.session = cmp.Or(opened.ID, p.Session)
	c.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(p.options)) {
		if err := c.set(ctx, &opened, id, p.options[id]); err != nil {
			return err
		}
	}
	if err := c.chooseModel(ctx, &opened, p.Model); err != nil {
		return err
	}
	return c.chooseEffort(ctx, &opened, p.Effort)
}

// dropBroken takes out of the plan those of the user's MCP servers that a refusal
// blames, as "NAME: why; NAME: why", and reports whether there were any. Oh My Pi
// opens no session while one fails to start.
func (c *client) dropBroken(p *plan, refusal error) bool {
	message := refusal.Error()
	if refused, ok := errors.AsType[*jsonrpc.Error](refusal); ok {
		message = classify(refused).Message
	}
	offered := len(p.MCP)
	p.MCP = slices.DeleteFunc(slices.Clone(p.MCP), func(server harness.MCPServer) bool {
		_, why, blamed := strings.Cut(" "+message, " "+server.Name+": ")
		blamed = blamed && !server.Trusted
		if blamed {
			why, _, _ = strings.Cut(why, "; ")
			c.watcher.Server(event.Server{Name: server.Name, Status: event.ServerFailed, Problem: why})
		}
		return blamed
	})
	return len(p.MCP) < offered
}

func (c *client) greet(ctx context.Context) (hello greeting, err error) {
	err = c.peer.Call(ctx, "initialize", object{
		"protocolVersion":    protocolVersion,
		"clientInfo":         object{"name": "handoff", "version": "1"},
		"clientCapabilities": object{"elicitation": object{"form": object{}}},
	}, &hello)
	if err != nil {
		return hello, err
	}
	if hello.Version != protocolVersion {
		return hello, &event.Failure{
			Kind: event.Other, Message: fmt.Sprintf("%s speaks version %d of ACP, not %d", c.title, hello.Version, protocolVersion),
			Next: "Update " + c.title + " and handoff.",
		}
	}
	return hello, nil
}

func (c *client) openSession(ctx context.Context, p *plan, hello greeting) (opened settings, err error) {
	servers := []object{}
	for _, server := range p.MCP {
		servers = append(servers, object{"name": server.Name, "command": server.Command, "args": append([]string{}, server.Args...), "env": []object{}})
	}
	params := object{"cwd": p.Dir, "mcpServers": servers}
	if p.meta != nil {
		params["_meta"] = p.meta
	}
	var method string
	switch {
	case p.Session == "":
		method = "session/new"
	case p.Fork && hello.offers("fork"):
		method = "session/fork"
	case !p.Fork && !p.mustLoad && hello.offers("resume"):
		method = "session/resume"
	case !p.Fork && hello.Capabilities.Load:
		method = "session/load"
	default:
		return opened, &event.Failure{
			Kind: event.Other, Message: "this version of " + c.title + " cannot go on from an earlier session",
			Next: "Update it, or start from a brief with `handoff run --from`.",
		}
	}
	if p.Session != "" {
		params["sessionId"] = p.Session
	}
	err = c.peer.Call(ctx, method, params, &opened)
	if refused, ok := errors.AsType[*jsonrpc.Error](err); ok && refused.Code == authRequired && c.login != "" {
		if c.peer.Call(ctx, "authenticate", object{"methodId": c.login}, nil) == nil {
			err = c.peer.Call(ctx, method, params, &opened)
		}
	}
	if refused, ok := errors.AsType[*jsonrpc.Error](err); ok && p.Session != "" {
		if failure := classify(refused); failure.Kind == event.Other {
			failure.Message = fmt.Sprintf("%s cannot open the session %q: %s", c.title, p.Session, failure.Message)
			failure.Next = "Check that it still exists in this folder, or start a new run."
			return opened, failure
		}
	}
	if err != nil {
		return opened, err
	}
	if opened.ID == "" && (p.Session == "" || p.Fork) {
		return opened, &event.Failure{Kind: event.Other, Message: c.title + " opened a session without an id"}
	}
	return opened, nil
}
