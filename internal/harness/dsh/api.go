package dsh

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/coder/websocket"
	"github.com/google/uuid"

	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

// An apiClient calls the web API of one dsh process.
type apiClient struct {
	url    string
	client *http.Client
}

// newAPIClient returns a client that never uses a proxy.
func newAPIClient(url string) apiClient {
	return apiClient{url: url + "/api/", client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

// An apiError is an error response from the API.
type apiError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *apiError) Error() string { return r.Message }

// callForSession calls a method and returns the session id in its result, if any.
func (a apiClient) callForSession(ctx context.Context, method string, payload object) (session string, err error) {
	var value struct {
		Session string `json:"sessionId"`
	}
	err = a.call(ctx, method, payload, &value)
	return value.Session, err
}

// call calls a method and decodes its result into value, which must be a pointer.
func (a apiClient) call(ctx context.Context, method string, payload object, value any) error {
	var reply struct {
		Result struct {
			OK    bool     `json:"ok"`
			Error apiError `json:"error"`
			Value any      `json:"value"`
		} `json:"result"`
	}
	reply.Result.Value = value
	request := object{"type": "client-request", "rpcId": uuid.NewString(), "method": method, "payload": payload}
	if err := a.post(ctx, method, request, &reply); err != nil {
		return err
	}
	if !reply.Result.OK {
		reply.Result.Error.Message = cmp.Or(reply.Result.Error.Message, "DSH refused "+method)
		return &reply.Result.Error
	}
	return nil
}

// respond answers a request that arrived on the event stream.
func (a apiClient) respond(ctx context.Context, id string, result object) error {
	var ack struct {
		Accepted bool   `json:"accepted"`
		Reason   string `json:"reason"`
	}
	if err := a.post(ctx, "respond", object{"type": "client-response", "rpcId": id, "result": result}, &ack); err != nil {
		return err
	}
	if !ack.Accepted && ack.Reason != "not-pending" {
		return fmt.Errorf("DSH did not take the answer to its request: %s", ack.Reason)
	}
	return nil
}

func (a apiClient) post(ctx context.Context, path string, body object, reply any) error {
	data, err := jsonl.Encode(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := a.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err = text.ReadAll(response.Body, text.MB)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK || jsonl.Decode(data, reply) != nil {
		return fmt.Errorf("DSH answered %s with %s: %s\nUpdate DSH.", path, response.Status, text.Line(string(data), 200))
	}
	return nil
}

// listen connects to the event stream and delivers the frames of all sessions until
// the connection or ctx ends. start limits only the time to connect.
func (a apiClient) listen(ctx, start context.Context) (<-chan []byte, error) {
	conn, _, err := websocket.Dial(start, a.url+"events.mux", &websocket.DialOptions{HTTPClient: a.client}) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, fmt.Errorf("listen to DSH: %w", err)
	}
	conn.SetReadLimit(jsonl.MaxLine)
	frames := make(chan []byte)
	go func() {
		defer close(frames)
		defer func() { _ = conn.CloseNow() }()
		for {
			_, frame, err := conn.Read(ctx)
			if err != nil {
				return
			}
			select {
			case frames <- frame:
			case <-ctx.Done():
			}
		}
	}()
	return frames, nil
}
