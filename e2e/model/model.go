// Package model is a scripted model server on loopback, for running real agents
// without an account.
//
// Each request is decoded from a vendor's wire format to a Request. The test's Script
// turns that into a Reply, which is encoded in the same format. To add a format, add
// one file and one entry in formats.
package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A format is one vendor's protocol.
type format struct {
	path   string // the suffix of its requests' URL path
	decode func(*Request) error
	encode func(http.ResponseWriter, Request, Reply)
}

var formats = []format{
	{"/messages", decodeMessages, encodeMessages},
	{":rawPredict", decodeCloud, encodeMessages},
	{":streamRawPredict", decodeCloud, encodeMessages},
	{"/invoke", decodeCloud, encodeMessages},
	{"/invoke-with-response-stream", decodeCloud, encodeBedrockStream},
	{"/responses", decodeResponses, encodeResponses},
	{"/chat/completions", decodeChat, encodeChat},
	{":generateContent", decodeGemini, encodeGemini},
	{":streamGenerateContent", decodeGemini, encodeGemini},
}

// A Server is a fake model API. It runs until its test ends.
type Server struct {
	URL string // without a trailing /v1

	mu       sync.Mutex
	script   Script
	requests []Request
}

// Start starts a server. A nil script says "ok" to everything.
func Start(t testing.TB, script Script) *Server {
	s := &Server{script: script}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// SetScript replaces the script.
func (s *Server) SetScript(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests returns every request so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the newest request that offered tools, or the zero Request.
func (s *Server) Last() Request {
	for _, r := range slices.Backward(s.Requests()) {
		if len(r.Tools) > 0 {
			return r
		}
	}
	return Request{}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(formats, func(f format) bool { return strings.HasSuffix(r.URL.Path, f.path) })
	switch {
	case r.Header.Get("Upgrade") != "":
		w.WriteHeader(http.StatusUpgradeRequired) // makes the client fall back from WebSocket to HTTP
	case i < 0 || r.Method != http.MethodPost:
		http.NotFound(w, r)
	default:
		s.answer(w, r, formats[i])
	}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, f format) {
	body, err := io.ReadAll(r.Body)
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	request := Request{path: r.URL.Path, Header: r.Header, Body: body, Credential: cmp.Or(bearer, r.Header.Get("X-Api-Key"))}
	if err = cmp.Or(err, f.decode(&request)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	script := s.script
	s.mu.Unlock()

	var reply Reply
	if script != nil {
		reply = script(request)
	}
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(reply.RetryAfter))
	}
	switch {
	case reply.Body != "":
		sendJSON(w, reply.Status, json.RawMessage(reply.Body))
	case reply.Hang:
		<-r.Context().Done()
	case reply.Drop:
		panic(http.ErrAbortHandler)
	default:
		f.encode(w, request, reply.withDefaults())
	}
}

type object = map[string]any

// mergeObjects returns the union of objects. Later objects override earlier ones.
func mergeObjects(objects ...object) object {
	all := object{}
	for _, o := range objects {
		maps.Copy(all, o)
	}
	return all
}

// A textParts is text that is sent either as a string or as a list of parts.
type textParts []string

func (p *textParts) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if json.Unmarshal(data, &parts) != nil {
		*p = textParts{""}
		return json.Unmarshal(data, &(*p)[0])
	}
	for _, part := range parts {
		*p = append(*p, part.Text)
	}
	return nil
}

func (p textParts) String() string { return strings.Join(p, "\n") }

func newID(prefix string) string { return prefix + "_" + rand.Text() }

func marshal(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // a mistake in the script
	}
	return string(data)
}

func sendJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, marshal(v))
}

// sendEvent writes one server-sent event whose data names its own type.
func sendEvent(w http.ResponseWriter, kind string, fields object) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, marshal(mergeObjects(fields, object{"type": kind})))
}
