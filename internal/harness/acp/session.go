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

// An initializeResult is the reply to initialize.
type initializeResult struct {
	Version      int `json:"protocolVersion"`
	Capabilities struct {
		Load    bool                 `json:"loadSession"`
		Session map[string]jsonl.Raw `json:"sessionCapabilities"`
	} `json:"agentCapabilities"`
}

func (g initializeResult) supports(capability string) bool {
	return g.Capabilities.Session[capability].Kind() == '{'
}

// prepareSession does everything that comes before the prompt: it initializes the agent,
// opens the session and sets its options.
func (c *client) prepareSession(ctx context.Context, p *turnConfig) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.startTimeout, harness.ErrStartTimeout)
	defer cancel()
	initResult, err := c.initialize(ctx)
	if err != nil {
		return err
	}
	opened, err := c.openSession(ctx, p, initResult)
	for err != nil && c.dropFailedServers(p, err) {
		opened, err = c.openSession(ctx, p, initResult)
	}
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.session = cmp.Or(opened.ID, p.Session)
	c.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(p.options)) {
		if err := c.setOption(ctx, &opened, id, p.options[id]); err != nil {
			return err
		}
	}
	if err := c.chooseModel(ctx, &opened, p.Model); err != nil {
		return err
	}
	return c.chooseEffort(ctx, &opened, p.Effort)
}

// dropFailedServers removes from p the user's MCP servers that an error names, in the form
// "NAME: why; NAME: why", and reports whether it removed any. Oh My Pi does not open a
// session if any server fails to start.
func (c *client) dropFailedServers(p *turnConfig, openErr error) bool {
	message := openErr.Error()
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](openErr); ok {
		message = classify(rpcErr).Message
	}
	offered := len(p.MCP)
	p.MCP = slices.DeleteFunc(slices.Clone(p.MCP), func(server harness.MCPServer) bool {
		_, why, failed := strings.Cut(" "+message, " "+server.Name+": ")
		failed = failed && !server.Trusted
		if failed {
			why, _, _ = strings.Cut(why, "; ")
			c.watcher.Server(event.Server{Name: server.Name, Status: event.ServerFailed, Problem: why})
		}
		return failed
	})
	return len(p.MCP) < offered
}

func (c *client) initialize(ctx context.Context) (initResult initializeResult, err error) {
	err = c.peer.Call(ctx, "initialize", object{
		"protocolVersion":    protocolVersion,
		"clientInfo":         object{"name": "handoff", "version": "1"},
		"clientCapabilities": object{"elicitation": object{"form": object{}}},
	}, &initResult)
	if err != nil {
		return initResult, err
	}
	if initResult.Version != protocolVersion {
		return initResult, &event.Failure{
			Kind: event.Other, Message: fmt.Sprintf("%s speaks version %d of ACP, not %d", c.title, initResult.Version, protocolVersion),
			Next: "Update " + c.title + " and handoff.",
		}
	}
	return initResult, nil
}

func (c *client) openSession(ctx context.Context, p *turnConfig, initResult initializeResult) (opened sessionSettings, err error) {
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
	case p.Fork && initResult.supports("fork"):
		method = "session/fork"
	case !p.Fork && !p.mustLoad && initResult.supports("resume"):
		method = "session/resume"
	case !p.Fork && initResult.Capabilities.Load:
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
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok && rpcErr.Code == authRequired && c.authMethod != "" {
		if c.peer.Call(ctx, "authenticate", object{"methodId": c.authMethod}, nil) == nil {
			err = c.peer.Call(ctx, method, params, &opened)
		}
	}
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok && p.Session != "" {
		if failure := classify(rpcErr); failure.Kind == event.Other {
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
