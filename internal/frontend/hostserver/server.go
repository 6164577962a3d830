// Package hostserver is `handoff serve host`: this machine's end of a connection from
// another machine's handoff. It keeps no state. The runs that it starts are ordinary runs
// here, and go on when the connection is lost.
package hostserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/google/uuid"

	"handoff/internal/event"
	"handoff/internal/host"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/setup"
	"handoff/internal/task"
)

// Serve answers one sender until in ends.
func Serve(ctx context.Context, s *service.Service, version string, in io.Reader, out io.Writer) error {
	temp, err := run.Acquire(s.Home, uuid.NewString())
	if err != nil {
		return err
	}
	defer temp.Release()
	greeting, err := json.Marshal(host.Greeting{Protocol: host.Protocol, Version: version})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(out, "%s%s\n", host.GreetingPrefix, greeting); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	srv := &server{service: s, temp: temp.Dir}
	srv.peer = jsonrpc.NewLinePeer(out, jsonrpc.Options{Notification: srv.notified, Request: srv.request})
	go func() {
		defer stop()
		for range time.Tick(host.Heartbeat) {
			if srv.peer.Notify(host.Alive, nil) != nil {
				return
			}
		}
	}()
	defer srv.starts.Wait()
	return srv.peer.ServeLines(ctx, in)
}

type server struct {
	service *service.Service
	peer    *jsonrpc.Peer
	temp    string // a folder
	starts  sync.WaitGroup

	// download is the export that the next request is about.
	download    *host.Download
	downloadErr error
}

func (srv *server) notified(method string, params jsonrpc.Raw) {
	if method != host.Data || srv.downloadErr != nil {
		return
	}
	if srv.download == nil {
		srv.download, srv.downloadErr = host.NewDownload(srv.temp)
	}
	if srv.downloadErr == nil {
		srv.downloadErr = srv.download.Add(params)
	}
}

func (srv *server) request(method string, params jsonrpc.Raw) jsonrpc.Reply {
	// Each request reads the config anew, and has its own warnings.
	var warnings []string
	var mu sync.Mutex
	s := srv.service.Fresh(func(warning string) {
		mu.Lock()
		defer mu.Unlock()
		warnings = append(warnings, warning)
	})
	switch method {
	case host.Diagnose:
		return reply(params, func(ctx context.Context, _ struct{}) (any, error) { return setup.DiagnoseAsHost(ctx, s), nil })
	case host.Validate:
		return reply(params, func(_ context.Context, job host.Job) (any, error) { return task.ValidateSent(s, job) })
	case host.Offer:
		return reply(params, func(ctx context.Context, t host.Task) (any, error) { return task.FindSent(ctx, s, t) })
	case host.SetBranch:
		return replyWithExport(srv, params, func(ctx context.Context, t host.Task, d *host.Download) (any, error) {
			return nil, task.SetSentBranch(ctx, s, t, d)
		})
	case host.Start:
		srv.starts.Add(1)
		start := replyWithExport(srv, params, func(ctx context.Context, job host.Job, d *host.Download) (any, error) {
			started, err := task.StartSent(context.WithoutCancel(ctx), s, job, d) // the sender may leave as soon as it has sent all
			started.Warnings = warnings
			return started, err
		})
		return func(ctx context.Context) (any, error) {
			defer srv.starts.Done()
			return start(ctx)
		}
	case host.Watch:
		return reply(params, func(ctx context.Context, from host.Cursor) (any, error) { return watch(ctx, s, from, srv.peer) })
	case host.Decide:
		return reply(params, func(_ context.Context, d host.Decision) (any, error) {
			return task.Decide(s, d.Run, d.Request, d.Answer)
		})
	case host.Cancel:
		return reply(params, func(ctx context.Context, ref host.RunRef) (any, error) { return task.Cancel(ctx, s, ref.Run) })
	case host.Fetch:
		return reply(params, func(ctx context.Context, wanted host.Wanted) (any, error) {
			out, err := task.SentWork(ctx, s, wanted)
			if err != nil {
				return nil, err
			}
			err = out.WriteTo(ctx, srv.peer, srv.temp)
			return out.Work.Contents.Warnings(), err
		})
	case host.Received:
		return reply(params, func(ctx context.Context, ref host.RunRef) (any, error) {
			return nil, task.MarkReturned(ctx, s, ref.Run)
		})
	case host.CheckCommit:
		return replyWithExport(srv, params, func(ctx context.Context, check host.Check, d *host.Download) (any, error) {
			return task.CheckSentCommit(ctx, s, check, d)
		})
	}
	return nil
}

// reply returns the reply that handle gives to a request's decoded parameters.
func reply[P any](params jsonrpc.Raw, handle func(context.Context, P) (any, error)) jsonrpc.Reply {
	return func(ctx context.Context) (any, error) {
		var decoded P
		if err := json.Unmarshal(params, &decoded); err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.InvalidParams, Message: err.Error()}
		}
		result, err := handle(ctx, decoded)
		switch {
		case err != nil && ctx.Err() != nil:
			return nil, &jsonrpc.Error{Code: host.StoppedCode, Message: err.Error()}
		case refusal.Is(err):
			return nil, &jsonrpc.Error{Code: host.RefusedCode, Message: event.Explain(err)}
		case err != nil:
			return nil, &jsonrpc.Error{Code: jsonrpc.InternalError, Message: event.Explain(err)}
		}
		return host.Encode(result), nil
	}
}

// replyWithExport is reply for a request that follows an export.
func replyWithExport[P any](srv *server, params jsonrpc.Raw, handle func(context.Context, P, *host.Download) (any, error)) jsonrpc.Reply {
	download, err := srv.download, srv.downloadErr
	srv.download, srv.downloadErr = nil, nil
	return reply(params, func(ctx context.Context, decoded P) (any, error) {
		if download != nil {
			defer download.Remove()
		}
		switch {
		case err != nil:
			return nil, err
		case download == nil:
			return nil, errors.New("no export came before the request")
		}
		return handle(ctx, decoded, download)
	})
}
