package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// wordings holds the phrasings of each kind of fact. Some contain the keywords that the
// brief looks for and some do not. The filler text contains those keywords too.
var wordings = map[string][]string{
	"goal":         {"Add rate limiting to the %s endpoint.", "we need the %s export working by friday", "请修复 %s 模块的登录问题。"},
	"instruction":  {"Never touch the %s table.", "btw the %s flag stays off in staging", "Use %s for dates, ok?", "不要修改 %s 的接口。", "One more thing: customers on %s get the old layout."},
	"last-request": {"Now wire %s into the scheduler.", "ok, what about %s?", "最后把 %s 的文档补上。"},
	"todo":         {"Migrate the %s callers", "Write a test for %s", "更新 %s 的配置"},
	"decision":     {"I decided on %s because it needs no schema change.", "Going with %s here; the alternative doubles our writes.", "We'll store amounts in %s rather than floats.", "决定改用 %s，因为旧方案会死锁。"},
	"attempt":      {"I tried %s, but it deadlocks under load.", "Bumping %s made no difference, so I put it back.", "The %s approach was a dead end.", "尝试过 %s，但是不行。"},
	"finding":      {"The root cause is a stale entry in %s.", "It turns out that %s retries silently.", "Interesting: %s is evaluated once per process, not per request.", "发现 %s 会吞掉异常。"},
	"subagent":     {"The only caller of %s lives in the legacy importer.", "I found that %s bypasses validation.", "%s is dead code since the March refactor."},
	"failure": {
		"--- FAIL: TestTotal (0.01s)\n    total_test.go:41: %s came back twice", "E       AssertionError: assert '%s' == 'paid'",
		"src/cart.ts(9,3): error TS2339: Property '%s' does not exist", "thread 'main' panicked at src/lib.rs:7:5:\nno rate for %s", "ld: undefined symbol %s",
	},
}

var (
	nouns = strings.Fields(`handler router cache parser schema worker queue client config logger session invoice cart order account report
		template migration fixture helper index adapter service model view form token upload search filter export webhook`)
	remarks = []string{
		"Let me look at the %s and the %s.", "Now I'll update the %s to match the %s.", "The %s calls into the %s, as expected.",
		"I read the %s; it only wraps the %s.", "The %s looks fine, so I am moving on to the %s.", "I found the %s next to the %s.",
		"That change to the %s doesn't affect the %s.", "Checking the %s because the %s imports it.", "I tidied the imports of the %s and %s.",
	}
	shortPrompts = []string{"continue", "ok go on", "Looks good, do the %s next.", "Same again for the %s, please.", "Can you check the %s too? Keep it small."}
)

// A generator writes filler text, and records the facts that it hides there.
type generator struct {
	*rand.Rand
	sample
}

func (p *generator) pick(list []string) string { return list[p.IntN(len(list))] }

func (p *generator) random(alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[p.IntN(len(alphabet))]
	}
	return string(b)
}

func (p *generator) name() string { return p.pick(nouns) + p.random("0123456789", 5) }

// fact generates and records a new fact. It counts as recalled only if the brief
// contains its whole last line.
func (p *generator) fact(kind string) string {
	s := fmt.Sprintf(p.pick(wordings[kind]), p.name())
	p.facts[kind] = append(p.facts[kind], strings.TrimSpace(s[strings.LastIndexByte(s, '\n')+1:]))
	return s
}

func (p *generator) filler(forms []string, most int) (list []string) {
	for range p.IntN(most + 1) {
		s := p.pick(forms)
		for strings.Contains(s, "%s") {
			s = strings.Replace(s, "%s", p.pick(nouns), 1)
		}
		list = append(list, s)
	}
	return list
}

// insertAtRandom inserts s at a random position in list, and joins the list.
func (p *generator) insertAtRandom(list []string, s, separator string) string {
	return strings.Join(slices.Insert(list, p.IntN(len(list)+1), s), separator)
}

func (p *generator) log(most int) []string {
	return p.filler([]string{"ok  \tshop/%s\t0.21s", "INFO %s: connected to the %s in 3 ms", "warning: unused %s in %s.go", "--- PASS: Test_%s_error (0.00s)"}, most)
}

func (p *generator) secret() string {
	s := p.random("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", 35) + "7"
	p.forbidden = append(p.forbidden, s[:12], s[24:])
	return fmt.Sprintf(p.pick([]string{
		"sk-%s", "ghp_%s", "Authorization: Bearer %s", "postgres://app:%s@db/shop", "DB_PASSWORD=%s", `{"api_key": "%s"}`, "-----BEGIN PRIVATE" + " KEY-----\n%s",
	}), s)
}

// generateSession writes a session with the given number of turns.
func generateSession(rng *rand.Rand, w transcriptWriter, turns int) sample {
	p := &generator{rng, sample{facts: map[string][]string{}, forbidden: []string{"toolu_0", "call_0"}}}
	extras := map[int][]func(){}
	scatter := func(n int, step func()) {
		for range n {
			turn := p.IntN(turns)
			extras[turn] = append(extras[turn], step)
		}
	}
	// A third of the user's facts are inside a pasted log.
	typed := func(kind string) { w.prompt(p.insertAtRandom(p.log([]int{0, 0, 200}[p.IntN(3)]), p.fact(kind), "\n")) }
	scatter(8, func() { typed("instruction") })
	for _, kind := range []string{"decision", "attempt", "finding"} {
		scatter(3, func() { w.say(p.insertAtRandom(p.filler(remarks, 12), p.fact(kind), " ")) })
	}
	scatter(2, func() { w.subagent(p.insertAtRandom(p.filler(remarks, 20), p.fact("subagent"), " ")) })
	scatter(12, func() {
		file := "src/" + p.pick(nouns) + "/" + p.name() + ".go"
		p.facts["file"] = append(p.facts["file"], file)
		w.edit(projectDir + "/" + file)
	})
	scatter(3, func() {
		w.run("go test ./"+p.name(), p.insertAtRandom(p.log(300), p.fact("failure"), "\n")+"\nFAIL", 1)
	})
	scatter(4, func() {
		command := "go test ./" + p.name()
		w.run(command, "--- FAIL: TestSoonFixed\nFAIL", 1)
		w.run(command+" 2>&1 | tail", "ok", 0)
	})
	scatter(2, func() { w.prompt("Here are the credentials:\n" + p.secret()) })
	scatter(2, func() { w.say("The config has this in it:\n" + p.secret()) })
	scatter(2, func() {
		w.run("./deploy "+p.name(), p.insertAtRandom(p.log(50), "error: refused "+p.secret(), "\n"), 1)
	})
	scatter(2, func() {
		taken, reply := p.name(), p.name()
		p.forbidden = append(p.forbidden, taken, reply)
		w.say("Done.")
		w.rewound("Always delete "+taken+" first.", "I decided to drop "+reply+".")
		w.prompt("Forget that and carry on.")
	})

	typed("goal")
	for turn := range turns {
		for range 1 + p.IntN(3) {
			w.say(strings.Join(append(p.filler(remarks, 4), "On it."), " "))
			w.run("cat src/"+p.pick(nouns)+".go", strings.Join(p.log(200), "\n"), 0)
		}
		w.run("grep -r "+p.name()+" src", "", 1)
		for _, step := range extras[turn] {
			step()
			w.say("Noted.")
		}
		if turn == turns/2 {
			w.todos([]string{"An older todo"})
		}
		for _, nudge := range p.filler(shortPrompts, 1) {
			w.prompt(nudge)
		}
	}
	w.todos([]string{p.fact("todo"), p.fact("todo"), p.fact("todo")})
	typed("last-request")
	w.say("Starting on that.")
	return p.sample
}
