package search

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/store"
)

const hash = "9fceb02d0ae598e95dc970b74767f19372d61af8"

func TestWhatIsFound(t *testing.T) {
	h := newHome(t)
	h.newSession("claude", "/work/shop").prompt("one").say("The checkout test is flaky, because parseHTTPHeader races with retry_count.").
		run("cat notes", "a tangerine\nTypeError: no mango here\n", 0).run("make", "compiling papaya\nerror: undefined kumquat\ndone\n", 2).
		run("git commit -am x", "[main 1a2b3c4] Round once\n", 0).edit("/work/shop/src/auth/Login.ts").save(0)
	h.newSession("codex", "/work/blog").prompt("two").say("修复登录页面，失败了。ログインをテスト 로그인을").prompt("ΟΔΟΣ Straße ПРИВЕТ İstanbul Ｆｕｌｌ cafe\u0301 🚀").
		say("test the checkout").say("See "+hash+" in hd-1227-3-fix.").edit("/work/blog/oauth/login.ts").run("git show 5d41402", "", 0).save(0)
	for query, want := range map[string]string{
		"FLAKY": "one", "flak": "one", `"flak"`: "", "flaky kumquat make": "one", "flaky 登录": "",
		`"checkout test"`: "one", `“test the checkout”`: "two", `"checkout see"`: "", `"is flaky`: "one",
		"parsehttpheader": "one", "HttpHeader": "one", "header": "one", "retry_count": "one", "count_retry": "",
		"src/auth": "one", "auth/login.ts": "one", "work/blog": "two",
		"tangerine": "", "papaya": "", "mango": "one",
		hash: "two", hash[:7]: "two", "1a2b3c4": "one", "5d41402abc4b2a76b9719d911017c592aaaaaaaa": "two", "hd-1227-3": "two", "hd-1227-4": "",
		"登录": "two", "登": "two", "录登": "", "面失": "", "页面，失败": "two", "テスト": "two", "ﾛｸﾞｲﾝ": "two", "로그인": "two",
		"οδός": "two", "STRASSE": "two", "привет": "two", "istanbul": "two", "full": "two", "CAFÉ": "two", "🚀": "two",
		"": "", `"`: "", `* ^ ( ) : - "" ¶`: "", "flaky*": "one", "(flaky": "one", "-flaky": "one", "flaky \x00\xff": "one",
		"flaky OR NOT": "", "person:flaky": "", "NEAR(flaky": "", "'; DROP TABLE words; --": "", "⑴ ¼ ﷺ": "",
	} {
		if got := h.titles(Query{Words: query}); got != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
	for want, queries := range map[string][]Query{
		"two one": {{File: "login.ts"}},
		"one":     {{File: "auth/login.ts"}, {File: `.\src\auth\login.ts`}, {File: "/work/shop/src/auth/Login.ts"}, {File: "login.ts", Words: "flaky"}, {Words: "checkout", Folder: "/work/shop"}},
		"two":     {{Words: "checkout", Harness: "codex"}, {File: "login.ts", Limit: 1}, {Words: "checkout", Since: h.now}},
		"":        {{File: "gin.ts"}, {File: "%"}, {Words: "checkout", Folder: "/work/sho"}, {Words: "checkout", Since: h.now.Add(time.Second)}},
	} {
		for _, q := range queries {
			if got := h.titles(q); got != want {
				t.Errorf("%+v found %q, want %q", q, got, want)
			}
		}
	}
	for query, want := range map[string]string{
		"kumquat": "error: error: undefined kumquat", "one header checkout": "agent: The checkout test is flaky, because parseHTTPHeader races with retry_count.",
		"retry_count": "agent: …test is flaky, because parseHTTPHeader races with retry_count.", "blog codex": "edit: /work/blog/oauth/login.ts", "codex": "session: codex",
	} {
		if r := h.find(Query{Words: query})[0]; r.Role+": "+r.Snippet != want {
			t.Errorf("%q shows %s: %s, want %s", query, r.Role, r.Snippet, want)
		}
	}
	if _, err := Find(t.Context(), h.service(), Query{Words: strings.Repeat("登", MaxQuery+1)}); !refusal.Is(err) {
		t.Errorf("a long query: %v", err)
	}
}

func TestBestComesFirst(t *testing.T) {
	h := newHome(t)
	filler := strings.Repeat("and so on ", 30)
	h.newSession("claude", "/a").prompt("often").say(strings.Repeat("cache miss ", 9) + filler).save(0)
	h.newSession("claude", "/a").prompt("together").say("a cache miss " + filler).save(0)
	h.newSession("claude", "/a").prompt("older").say("a miss cache " + filler).save(0)
	h.newSession("claude", "/a").prompt("newer").say("a miss cache " + filler).save(0)
	h.newSession("claude", "/a").prompt("prefix").say("a missing caches " + filler).save(0)
	if got := h.titles(Query{Words: "cache miss"}); got != "often together newer older prefix" {
		t.Error(got)
	}
}

func TestWordsFarApartAndInASubagent(t *testing.T) {
	h := newHome(t)
	s := h.newSession("claude", "/a").prompt("first").say(strings.Repeat("filler ", chunkSize)).say("last").save(0)
	sub := filepath.Join(strings.TrimSuffix(s.path, ".jsonl"), "subagents", "agent-a1.jsonl")
	h.append(sub, `{"type":"assistant","isSidechain":true,"sessionId":"`+s.id+`","message":{"content":"nested"}}`+"\n")
	if got := h.titles(Query{Words: "first last nested"}); got != "first" {
		t.Errorf("found %q", got)
	}
	if got := h.find(Query{Words: "nested"})[0].Role; got != "subagent" {
		t.Errorf("a subagent's words have the role %s", got)
	}
	h.check(os.Remove(s.path))
	if got := h.titles(Query{Words: "nested"}); got != "" {
		t.Errorf("without its session, found %q", got)
	}
}

func TestRewoundFirstPromptIsNotTheTitle(t *testing.T) {
	for _, harness := range bookmarked {
		t.Run(harness, func(t *testing.T) {
			h := newHome(t)
			s := h.newSession(harness, "/a").prompt("mistake").say("hello").save(0)
			h.find(Query{Words: "mistake"})
			s.rewind(1).prompt("meant").say("hello").save(0)
			if got := h.titles(Query{Words: "mistake"}) + h.titles(Query{Words: "hello"}); got != "meant" {
				t.Errorf("found %q", got)
			}
		})
	}
}

func TestSessionThatMoved(t *testing.T) {
	h := newHome(t)
	first, last := t.TempDir(), t.TempDir()
	s := h.newSession("codex", first).prompt("one").save(0)
	h.find(Query{Words: "one"})
	s.unwritten = fmt.Sprintf(`{"type":"turn_context","payload":{"cwd":%q}}`+"\n", last)
	s.say("moved").save(0)
	for _, folder := range []string{first, last} {
		if found := h.find(Query{Words: "moved", Folder: folder}); len(found) != 1 || found[0].Dir != last {
			t.Errorf("in %s, found %+v", folder, found)
		}
		if listed, err := Sessions(t.Context(), h.service(), Query{Folder: folder}); len(listed.Results) != 1 {
			t.Errorf("in %s, listed %+v: %v", folder, listed, err)
		}
	}
	h.check(os.Remove(last))
	if got := h.find(Query{Words: "moved"})[0].Dir; got != first {
		t.Errorf("with its last folder removed, it is in %s", got)
	}
}

func TestSessionWithOnlyAHashOfItsFolder(t *testing.T) {
	h := newHome(t)
	project := fmt.Sprintf("%x", sha256.Sum256([]byte("/work/shop")))
	h.append(filepath.Join(h.dir, ".gemini", "tmp", project, "chats", "session-1.json"),
		`{"sessionId":"s","projectHash":"`+project+`","messages":[{"id":"1","type":"user","content":"flaky"}]}`)
	for folder, want := range map[string]string{"": "flaky", "/work/shop": "flaky", "/work/blog": ""} {
		if got := h.titles(Query{Words: "flaky", Folder: folder}); got != want {
			t.Errorf("in %q, found %q", folder, got)
		}
	}
}

// A run of `switch --open` has ended before its session begins.
func TestOpenedSessionJoinsItsTask(t *testing.T) {
	h := newHome(t)
	st, err := h.service().Store()
	h.check(err)
	defer st.Close()
	prompt := checkpoint.WrapBrief("", "The walrus is flaky.\n")
	r := &store.Run{Checkpoint: "cp-1", Title: "Mend the walrus", Harness: "claude", Cwd: "/a", Status: store.Success, StartedAt: h.now, EndedAt: new(h.now)}
	r.State.Opened, r.State.NewSession = true, true
	h.check(st.AssignID(r, ""))
	h.check(st.Insert(r, prompt))
	h.find(Query{Words: "flaky"})

	r.SessionID = h.newSession("claude", "/a").prompt(prompt).save(0).id
	h.check(st.Save(r))
	found := h.find(Query{Words: "flaky"})
	if len(found) != 1 || found[0].SessionID != r.SessionID || found[0].Task != r.Task || found[0].Title != r.Title || found[0].Role != "brief" {
		t.Errorf("found %+v", found)
	}
}

func TestIndexHoldsNoSecret(t *testing.T) {
	h := newHome(t)
	const known, later = "sk-" + "Zq8Lm2Vx7Rt4Yw9Kp3Nd6Hb1", "plain-looking-value"
	h.newSession("claude", "/a").prompt("use "+known).run("deploy "+later, "error: refused "+known, 1).save(0)
	h.newSession("codex", "/a").prompt(strings.Repeat("a ", 32) + known).save(0) // its title ends inside the secret
	if got := h.titles(Query{Words: later}); got != "use [REDACTED]" {
		t.Errorf("found %q", got)
	}
	h.append(h.service().Home.Config(), "backends:\n  own: {type: claude, env: {ANTHROPIC_AUTH_TOKEN: "+later+"}}\n")
	dump := h.dump(h.service())
	path := h.service().Home.SearchIndex()
	stored, err := os.ReadFile(path)
	h.check(err)
	for _, part := range []string{known[3:12], known[6:], "looking"} {
		if strings.Contains(strings.ToLower(dump+string(stored)), strings.ToLower(part)) {
			t.Errorf("the index holds %s", part)
		}
	}
	for path, want := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
}

func TestDamagedIndexIsRebuilt(t *testing.T) {
	h := newHome(t)
	h.newSession("claude", "/a").prompt("one").say("flaky").save(0)
	h.find(Query{Words: "flaky"})
	path := h.service().Home.SearchIndex()
	good, err := os.ReadFile(path)
	h.check(err)
	const page, versionAt = 4096, 60
	damaged := []string{"", "no database", string(good[:len(good)/2]), string(good[:versionAt]) + "\x00\x00\x00\x02" + string(good[versionAt+4:])}
	for from := 0; from < len(good); from += page {
		damaged = append(damaged, string(good[:from])+strings.Repeat("x", page)+string(good[from+page:]))
	}
	for i, content := range damaged {
		h.check(os.WriteFile(path, []byte(content), 0o600))
		if found := h.find(Query{Words: "flaky"}); len(found) != 1 || found[0].Snippet != "flaky" {
			t.Errorf("after damage %d, found %+v", i, found)
		}
	}
}

func TestUnwritableHome(t *testing.T) {
	h := newHome(t)
	s := h.newSession("claude", "/a").prompt("one").save(0)
	h.find(Query{Words: "one"})
	lock := lockPath(h.service().Home.SearchIndex())
	h.check(os.Remove(lock))
	h.check(os.Mkdir(lock, 0o700)) // permissions would not stop root
	s.say("flaky").save(0)
	if got := h.titles(Query{Words: "flaky"}); got != "one" {
		t.Errorf("found %q", got)
	}
}

func TestSearchesAtOnce(t *testing.T) {
	h := newHome(t)
	var sessions []*testSession
	for i := range 30 {
		sessions = append(sessions, h.newSession(bookmarked[i%3], "/a").prompt("start"))
	}
	for _, word := range []string{"first", "second"} {
		for _, s := range sessions {
			s.say(word).save(0)
		}
		var searches sync.WaitGroup
		for range 4 {
			searches.Go(func() {
				if answer, err := Find(t.Context(), h.service(), Query{Words: word}); len(answer.Results) != len(sessions) {
					t.Errorf("found %d sessions: %v", len(answer.Results), err)
				}
			})
		}
		searches.Wait()
	}
	h.expectAsFresh("searches at once", Query{Words: "second"})
}
