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

// maxRequest is large enough for the longest prompt, or the largest skill, as JSON.
const maxRequest = 16 * text.MB

// contentSecurityPolicy lets the page load only its own files, and never turn a string into HTML.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// A guard checks the token at the start of each request's path.
type guard struct {
	token        string
	oneTimeToken string // redirects to token, once
	oneTimeUsed  atomic.Bool
}

// protect lets through only requests from the page itself. It removes the token from the path.
func (g *guard) protect(next http.Handler) http.Handler {
	next = http.StripPrefix("/"+g.token, http.MaxBytesHandler(next, maxRequest))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")

		given, _, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		origin := r.Header.Get("Origin")
		switch {
		case !isLoopback(r.Host):
			http.Error(w, "this page answers only as 127.0.0.1 or localhost", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "this page takes no request from another", http.StatusForbidden)
		case equalSecrets(given, g.token) && !slash, equalSecrets(given, g.oneTimeToken) && !g.oneTimeUsed.Swap(true):
			http.Redirect(w, r, "/"+g.token+"/", http.StatusFound)
		case !equalSecrets(given, g.token):
			http.Error(w, "this link has no valid token\nOpen the one that `handoff web` printed.", http.StatusForbidden)
		case r.ContentLength > maxRequest:
			writeError(w, &http.MaxBytesError{Limit: maxRequest})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func equalSecrets(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// isLoopback accepts only loopback names, because someone else could point any other
// name at this machine. It accepts any port, because a tunnel changes the port.
func isLoopback(host string) bool {
	return slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, (&url.URL{Host: host}).Hostname())
}
