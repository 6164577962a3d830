package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"sync"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/manage"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/store"
)

// An endpoint answers one route of the API with a value for JSON.
type endpoint func(call) (any, error)

// A call is one request, with a service that has read the config anew for it.
type call struct {
	*service.Service
	request *http.Request
}

// A reply is the body of every answer of the API.
type reply struct {
	Data     any      `json:"data"`
	Error    string   `json:"error,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func (s *Server) handle(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var mu sync.Mutex
		var warnings []string
		data, err := e(call{s.service.Fresh(func(warning string) {
			mu.Lock()
			defer mu.Unlock()
			warnings = append(warnings, warning)
		}), r})
		if err != nil {
			fail(w, err)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		respond(w, http.StatusOK, reply{Data: data, Warnings: warnings})
	}
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if refusal.Is(err) {
		status = http.StatusBadRequest
	}
	if errors.Is(err, store.ErrNoRun) || errors.Is(err, checkpoint.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		status = http.StatusNotFound
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		status, err = http.StatusRequestEntityTooLarge, fmt.Errorf("the request is over the limit of %d MB", maxRequest/text.MB)
	}
	respond(w, status, reply{Error: event.Explain(err)})
}

func respond(w http.ResponseWriter, status int, body reply) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the page may have gone
}

func (c call) path(name string) string  { return c.request.PathValue(name) }
func (c call) query(name string) string { return c.request.URL.Query().Get(name) }

func (c call) manager() manage.Manager { return manage.New(c.Service) }

// with returns an endpoint that takes its request's body.
func with[T any](e func(call, T) (any, error)) endpoint {
	return func(c call) (any, error) {
		var body T
		decoder := json.NewDecoder(c.request.Body)
		decoder.DisallowUnknownFields() // a misspelt one must not pass for a default
		if err := decoder.Decode(&body); err != nil {
			return nil, refusal.Errorf("the request cannot be read: %w", err)
		}
		return e(c, body)
	}
}

// refused marks an error as one in the request.
func refused(err error) error {
	if err == nil {
		return nil
	}
	return refusal.Error{Err: err}
}

// list makes an empty list [] in JSON.
func list[T any](items []T, err error) (any, error) { return append([]T{}, items...), err }
