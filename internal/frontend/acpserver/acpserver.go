// Package acpserver is an agent for editors that speak the Agent Client Protocol.
//
// A session of that protocol is a chat.Conversation. Its models are the backends, and its
// modes are the access levels. Any task can be loaded by its own id.
package acpserver

import (
	"context"
	"errors"
	"io"
	"sync"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
)

// clientName is the name under which this package stores its conversations.
const clientName = "editor"

// notFound is the protocol's error code for a session that does not exist.
const notFound = -32002

type object = map[string]any

type server struct {
	service *service.Service
	version string
	peer    *jsonrpc.Peer

	conversationMu sync.Mutex // held from loading a conversation until it is saved

	mu            sync.Mutex
	supportsForms bool                            // whether the client can show a form
	prompts       map[string]*activePrompt        // by session
	servers       map[string][]store.EditorServer // by session
	closing       bool
}

// params holds the parameters of every request.
type params struct {
	Capabilities struct {
		Elicitation struct {
			Form *struct{} `json:"form"`
		} `json:"elicitation"`
	} `json:"clientCapabilities"`
	Session string      `json:"sessionId"`
	Cwd     string      `json:"cwd"`
	Servers []mcpServer `json:"mcpServers"`
	Cursor  string      `json:"cursor"`
	Prompt  []block     `json:"prompt"`
	Option  string      `json:"configId"`
	Value   string      `json:"value"`
	Model   string      `json:"modelId"`
	Mode    string      `json:"modeId"`
}

// Serve answers a client until in or ctx ends, and then stops the runs that it started.
func Serve(ctx context.Context, svc *service.Service, version string, in io.Reader, out io.Writer) error {
	s := &server{service: svc, version: version, prompts: map[string]*activePrompt{}, servers: map[string][]store.EditorServer{}}
	s.peer = jsonrpc.NewLinePeer(out, jsonrpc.Options{Request: s.handleRequest, Notification: s.handleNotification, Malformed: func([]byte, error) bool { return true }})
	defer s.cancelAll()
	return s.peer.ServeLines(ctx, in)
}

func (s *server) handleRequest(method string, raw jsonrpc.Raw) jsonrpc.Reply {
	var p params
	var invalid error
	if len(raw) > 0 {
		invalid = jsonl.Decode(raw, &p)
	}
	var reply jsonrpc.Reply
	withService := func(answer func(*service.Service, params) (any, error)) jsonrpc.Reply {
		return func(context.Context) (any, error) { return answer(s.freshService(), p) }
	}
	switch method {
	case "initialize":
		reply = withService(s.initialize)
	case "session/new":
		reply = withService(s.create)
	case "session/list":
		reply = withService(list)
	case "session/load":
		reply = func(ctx context.Context) (any, error) { return s.load(ctx, s.freshService(), p) }
	case "session/resume":
		reply = withService(s.resume)
	case "session/close":
		reply = withService(s.close)
	case "session/set_config_option":
		reply = withService(s.setOption)
	case "session/set_model":
		p.Option, p.Value, reply = modelOption, p.Model, withService(s.setOption)
	case "session/set_mode":
		p.Option, p.Value, reply = accessOption, p.Mode, withService(s.setOption)
	case "session/prompt":
		if invalid == nil {
			reply = s.prompt(p)
		}
	default:
		return nil
	}
	return func(ctx context.Context) (any, error) {
		if invalid != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.InvalidParams, Message: "invalid parameters: " + invalid.Error()}
		}
		result, err := reply(ctx)
		return result, rpcError(err)
	}
}

func rpcError(err error) error {
	if _, isRPC := errors.AsType[*jsonrpc.Error](err); isRPC || err == nil {
		return err
	}
	if refusal.Is(err) {
		return &jsonrpc.Error{Code: jsonrpc.InvalidParams, Message: event.Explain(err)}
	}
	return errors.New(event.Explain(err))
}

func (s *server) handleNotification(method string, raw jsonrpc.Raw) {
	if method == "session/cancel" {
		s.cancel(jsonl.As[params](raw).Session)
	}
}

// freshService reads the config again, so that editing it needs no restart.
func (s *server) freshService() *service.Service { return s.service.Fresh(s.service.Warn) }

func (s *server) initialize(_ *service.Service, p params) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.supportsForms = p.Capabilities.Elicitation.Form != nil
	return object{
		"protocolVersion": 1,
		"agentInfo":       object{"name": "handoff", "version": s.version},
		"authMethods":     []object{},
		"agentCapabilities": object{
			"loadSession":         true,
			"promptCapabilities":  object{"embeddedContext": true},
			"sessionCapabilities": object{"list": object{}, "resume": object{}, "close": object{}},
		},
	}, nil
}

// update sends a session/update notification. It ignores a write error: if the client has
// gone, its input ends too, and Serve returns.
func (s *server) update(session, kind string, update object) {
	update["sessionUpdate"] = kind
	_ = s.peer.Notify("session/update", object{"sessionId": session, "update": update})
}
