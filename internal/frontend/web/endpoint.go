package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"sync"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/manage"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/store"
)

// An endpoint handles one route of the API. Its result is sent as JSON.
type endpoint func(apiRequest) (any, error)

// A apiRequest is one request, with a service that has just read the config again.
type apiRequest struct {
	*service.Service
	request *http.Request
	// serving ends only when the server does. It is for work that must finish even if
	// the page is reloaded, or its connection is lost.
	serving context.Context
}

// A response is the body of every API response.
type response struct {
	Data     any      `json:"data"`
	Error    string   `json:"error,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func (s *Server) handle(ctx context.Context, e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var mu sync.Mutex
		var warnings []string
		data, err := e(apiRequest{s.service.Fresh(func(warning string) {
			mu.Lock()
			defer mu.Unlock()
			if shown := reword(warning); !slices.Contains(warnings, shown) {
				warnings = append(warnings, shown)
			}
		}), r, ctx})
		if err != nil {
			writeError(w, err)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		writeJSON(w, http.StatusOK, response{Data: data, Warnings: warnings})
	}
}

func writeError(w http.ResponseWriter, err error) {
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
	writeJSON(w, status, response{Error: reword(event.Explain(err))})
}

func writeJSON(w http.ResponseWriter, status int, body response) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have disconnected
}

func (c apiRequest) path(name string) string  { return c.request.PathValue(name) }
func (c apiRequest) query(name string) string { return c.request.URL.Query().Get(name) }

func (c apiRequest) manager() manage.Manager { return manage.New(c.Service) }

// withBody returns an endpoint that decodes the request's JSON body and passes it to e.
func withBody[T any](e func(apiRequest, T) (any, error)) endpoint {
	return func(c apiRequest) (any, error) {
		var body T
		decoder := json.NewDecoder(c.request.Body)
		decoder.DisallowUnknownFields() // otherwise a misspelt field would silently get its default
		if err := decoder.Decode(&body); err != nil {
			return nil, refusal.Errorf("the request cannot be read: %w", err)
		}
		return e(c, body)
	}
}

// badRequest marks an error as the client's mistake.
func badRequest(err error) error {
	if err == nil {
		return nil
	}
	return refusal.Error{Err: err}
}

// jsonList makes sure that an empty list is [] in JSON, not null.
func jsonList[T any](items []T, err error) (any, error) { return append([]T{}, items...), err }
