// Package acpserver is an agent for editors that speak the Agent Client Protocol.
//
// What that protocol calls a session is a chat.Conversation. Its models are the backends,
// and its modes the levels of access. Any task can be loaded, under its own id.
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
)

// door is the name under which this package keeps its windows.
const door = "editor"

// notFound is the protocol's error code for a session that does not exist.
const notFound = -32002

type object = map[string]any

type server struct {
	service *service.Service
	version string
	peer    *jsonrpc.Peer

	editing sync.Mutex // held from reading a window to saving it

	mu      sync.Mutex
	forms   bool                  // whether the client can show one
	prompts map[string]*prompting // by session
	ending  bool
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
	Servers []jsonl.Raw `json:"mcpServers"`
	Cursor  string      `json:"cursor"`
	Prompt  []block     `json:"prompt"`
	Option  string      `json:"configId"`
	Value   string      `json:"value"`
	Model   string      `json:"modelId"`
	Mode    string      `json:"modeId"`
}

// Serve answers a client until in or ctx ends, and then stops the runs that it began.
func Serve(ctx context.Context, svc *service.Service, version string, in io.Reader, out io.Writer) error {
	s := &server{service: svc, version: version, prompts: map[string]*prompting{}}
	s.peer = jsonrpc.NewLinePeer(out, jsonrpc.Options{Request: s.request, Notification: s.notified, Malformed: func([]byte, error) bool { return true }})
	defer s.cancelAll()
	return s.peer.ServeLines(ctx, in)
}

func (s *server) request(method string, raw jsonrpc.Raw) jsonrpc.Reply {
	var p params
	var invalid error
	if len(raw) > 0 {
		invalid = jsonl.Decode(raw, &p)
	}
	var reply jsonrpc.Reply
	simply := func(answer func(*service.Service, params) (any, error)) jsonrpc.Reply {
		return func(context.Context) (any, error) { return answer(s.fresh(), p) }
	}
	switch method {
	case "initialize":
		reply = simply(s.initialize)
	case "session/new":
		reply = simply(s.create)
	case "session/list":
		reply = simply(list)
	case "session/load":
		reply = func(ctx context.Context) (any, error) { return s.load(ctx, s.fresh(), p) }
	case "session/resume":
		reply = simply(s.resume)
	case "session/close":
		reply = simply(s.close)
	case "session/set_config_option":
		reply = simply(s.choose)
	case "session/set_model":
		p.Option, p.Value, reply = modelOption, p.Model, simply(s.choose)
	case "session/set_mode":
		p.Option, p.Value, reply = accessOption, p.Mode, simply(s.choose)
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
		return result, explained(err)
	}
}

func explained(err error) error {
	if _, ready := errors.AsType[*jsonrpc.Error](err); ready || err == nil {
		return err
	}
	if refusal.Is(err) {
		return &jsonrpc.Error{Code: jsonrpc.InvalidParams, Message: event.Explain(err)}
	}
	return errors.New(event.Explain(err))
}

func (s *server) notified(method string, raw jsonrpc.Raw) {
	if method == "session/cancel" {
		s.cancel(jsonl.As[params](raw).Session)
	}
}

// fresh reads the config anew, so that an edit to it needs no restart.
func (s *server) fresh() *service.Service { return s.service.Fresh(s.service.Warn) }

func (s *server) initialize(_ *service.Service, p params) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forms = p.Capabilities.Elicitation.Form != nil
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

// update tells the client of something in a session. If it has gone, its input ends too.
func (s *server) update(session, kind string, update object) {
	update["sessionUpdate"] = kind
	_ = s.peer.Notify("session/update", object{"sessionId": session, "update": update})
}
