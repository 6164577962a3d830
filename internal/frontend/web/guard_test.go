package web

import (
	"context"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"handoff/internal/plumbing/home"
	"handoff/internal/service"
	"handoff/internal/task"
)

// serve starts a server on an empty home.
func serve(t *testing.T) *Server {
	t.Setenv("HOME", t.TempDir())
	s, err := Listen(service.New(home.Dir(t.TempDir()), func(string) {}), 0)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return s
}

type testResponse struct {
	status int
	header http.Header
	body   string
}

// doRequest does not follow redirects. Headers are pairs of name and value.
func doRequest(t *testing.T, method, address string, body io.Reader, headers ...string) testResponse {
	t.Helper()
	request, err := http.NewRequest(method, address, body)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Transport{DisableKeepAlives: true, ExpectContinueTimeout: time.Minute}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return testResponse{response.StatusCode, response.Header, string(data)}
}

// everyRoute returns a method and a path for each endpoint and file.
func everyRoute(t *testing.T) [][2]string {
	routes := [][2]string{{"GET", ""}, {"GET", "api/tasks/1/stream"}, {"GET", "nothing"}, {"OPTIONS", "api/tasks"}}
	for pattern := range endpoints() {
		method, path, _ := strings.Cut(pattern, " /")
		routes = append(routes, [2]string{method, regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "1")})
	}
	err := fs.WalkDir(static, "static", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			routes = append(routes, [2]string{"GET", strings.TrimPrefix(path, "static/")})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return routes
}

func TestEveryRouteNeedsTheTokenAndThePagesOwnAddress(t *testing.T) {
	s := serve(t)
	token, address := s.guard.token, s.listener.Addr().(*net.TCPAddr)
	if !address.IP.IsLoopback() || len(token) < 26 || token == serve(t).guard.token {
		t.Errorf("it listens on %v with the token %q", address, token)
	}
	root := "http://" + address.String()
	for _, route := range everyRoute(t) {
		method, path := route[0], route[1]
		refuses := func(url string, headers ...string) {
			t.Helper()
			if got := doRequest(t, method, url, nil, headers...); got.status != http.StatusForbidden || strings.Contains(got.body+got.header.Get("Location"), token) {
				t.Errorf("%s %s with %q: %+v", method, url, headers, got)
			}
		}
		for _, prefix := range []string{"/", "//", "/" + token[1:] + "/", "/" + token + "x/", "/" + strings.ToLower(token) + "/", "/x/../" + token + "/"} {
			refuses(root + prefix + path)
		}
		refuses(root+"/"+path+"?token="+token, "Cookie", "token="+token)
		for _, host := range []string{"example.invalid", "127.0.0.1.example.invalid", "localhost.example.invalid:80"} {
			refuses(s.Link()+path, "Host", host, "Origin", "http://"+host)
		}
		for _, origin := range []string{"http://example.invalid", "null", "http://127.0.0.1:1", "https://" + address.String()} {
			refuses(s.Link()+path, "Origin", origin)
		}
	}
	for _, host := range []string{address.String(), "localhost:8000", "[::1]:8000"} {
		if got := doRequest(t, "GET", s.Link()+"api/tasks", nil, "Host", host, "Origin", "http://"+host); got.status != http.StatusOK {
			t.Errorf("as %s, the page's own request gets %+v", host, got)
		}
	}
}

func TestTheInvitationWorksOnce(t *testing.T) {
	s := serve(t)
	if got := doRequest(t, "GET", s.OneTimeLink(), nil); got.header.Get("Location") != "/"+s.guard.token+"/" || strings.Contains(s.OneTimeLink(), s.guard.token) {
		t.Errorf("the first use of %s gets %+v", s.OneTimeLink(), got)
	}
	if got := doRequest(t, "GET", s.OneTimeLink(), nil); got.status != http.StatusForbidden {
		t.Errorf("the second use gets %+v", got)
	}
}

func TestEveryAnswerHasTheContentPolicy(t *testing.T) {
	s := serve(t)
	for _, address := range []string{s.Link(), s.Link() + "js/main.js", s.Link() + "icon.svg", s.Link() + "api/tasks", s.Link() + "api/tasks/1/stream", s.Link() + "nothing", s.address("wrong")} {
		header := doRequest(t, "GET", address, nil).header
		given := header.Get("Content-Security-Policy")
		sources := regexp.MustCompile(`(^|; )[a-z-]+ '(none|self|script)'`).ReplaceAllString(given, "")
		if sources != "" || !strings.HasPrefix(given, "default-src 'none'") || !strings.Contains(given, "frame-ancestors 'none'") || !strings.Contains(given, "require-trusted-types-for") {
			t.Errorf("%s has the policy %q", address, given)
		}
		if header.Get("Referrer-Policy") != "no-referrer" || header.Get("X-Content-Type-Options") != "nosniff" || header.Get("Access-Control-Allow-Origin") != "" {
			t.Errorf("%s has the headers %v", address, header)
		}
	}
}

func TestBadRequestsAreRefusedWithTheirCause(t *testing.T) {
	s := serve(t)
	if err := os.WriteFile(s.service.Home.Config(), []byte("backends:\n  agent: {type: scripted}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	prompt := func(size int) string { return `{"prompt": "` + strings.Repeat("x", size) + `"}` }
	for _, c := range []struct {
		route, body string
		status      int
		cause       string
	}{
		{"POST api/tasks", prompt(maxRequest), 413, "limit of 16 MB"},
		{"POST api/tasks", prompt(task.MaxPrompt + 1), 400, "limit of 8 MB"},
		{"POST api/tasks", `{"prompt": " "}`, 400, "empty"},
		{"POST api/tasks", `{"prompt": "hello", "acess": "read-only"}`, 400, "acess"},
		{"POST api/tasks", `{"prompt": "hello", "access": "most"}`, 400, "unknown access level"},
		{"POST api/tasks", `{"prompt": "@agent"}`, 400, "nothing to do"},
		{"POST api/tasks", `{`, 400, "cannot be read"},
		{"POST api/switches", `{"backend": "agent"}`, 400, "no source"},
		{"POST api/runs/1/answer", `{"allow": true}`, 400, "no request"},
		{"POST api/skills", `{"files": [{"path": "../SKILL.md", "data": ""}]}`, 400, "outside the skill"},
		{"GET api/checkpoints/..%2Fconfig.yaml", "", 404, "checkpoint"},
		{"GET api/runs/1/events?before=-1", "", 400, "no offset"},
		{"GET api/tasks/1/diff", "", 404, "no such run"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		// The length is unknown, so the server finds the size only by reading.
		got := doRequest(t, method, s.Link()+path, io.NopCloser(strings.NewReader(c.body)))
		if got.status != c.status || !strings.Contains(got.body, c.cause) {
			t.Errorf("%s with %.50s: %d %s", c.route, c.body, got.status, got.body)
		}
	}
	if got := doRequest(t, "POST", s.Link()+"api/tasks", strings.NewReader(prompt(maxRequest)), "Expect", "100-continue"); got.status != http.StatusRequestEntityTooLarge {
		t.Errorf("a body that declares itself too long gets %+v", got)
	}
	if got := doRequest(t, "GET", s.Link(), nil, "Filler", strings.Repeat("x", 80<<10)); got.status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("a long header gets %d", got.status)
	}
}
