package web

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"handoff/internal/plumbing/text"
)

// maxRequest leaves room for the longest prompt, or the largest skill, as JSON.
const maxRequest = 16 * text.MB

// policy lets the page load only its own files, and never turn a string into HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// A guard knows the secrets that may begin a request's path.
type guard struct {
	token string
	pass  string // is exchanged for the token, once
	used  atomic.Bool
}

// protect passes on, without the token, the requests that come from the page itself.
func (g *guard) protect(next http.Handler) http.Handler {
	next = http.StripPrefix("/"+g.token, http.MaxBytesHandler(next, maxRequest))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")

		given, _, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch origin := r.Header.Get("Origin"); {
		case !isLoopback(r.Host):
			http.Error(w, "this page answers only as 127.0.0.1 or localhost", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "this page takes no request from another", http.StatusForbidden)
		case same(given, g.token) && !slash, same(given, g.pass) && !g.used.Swap(true):
			http.Redirect(w, r, "/"+g.token+"/", http.StatusFound)
		case !same(given, g.token):
			http.Error(w, "this link has no valid token\nOpen the one that `handoff web` printed.", http.StatusForbidden)
		case r.ContentLength > maxRequest:
			fail(w, &http.MaxBytesError{Limit: maxRequest})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// isLoopback refuses a name that someone else could point at this machine. The
// port may be any, since a tunnel changes it.
func isLoopback(host string) bool {
	return slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, (&url.URL{Host: host}).Hostname())
}
