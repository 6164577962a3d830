package bench

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoff/internal/plumbing/parallel"
)

// needle is a word that the agent says in one session of fifty.
const needle = "zugzwang"

// A corpus writes sessions whose words are as varied as a real history's: they follow Zipf's
// law, and have identifiers, paths, hashes and Chinese among them. As in real sessions, most
// bytes are tool output and bookkeeping.
type corpus struct {
	words  []string
	output []string // lines of tool output, already escaped
}

func newCorpus() *corpus {
	rng, c := rand.New(rand.NewPCG(1, 1)), new(corpus)
	for rank := range 200_000 {
		var word []byte
		for range 1 + int(math.Log10(float64(rank+1))/2) + rng.IntN(2) {
			word = append(word, "bcdfghjklmnprstvw"[rng.IntN(17)], "aeiou"[rng.IntN(5)])
			if rng.IntN(3) == 0 {
				word = append(word, "nrstl"[rng.IntN(5)])
			}
		}
		c.words = append(c.words, string(word))
	}
	w := c.newWriter(0)
	for range 50_000 {
		c.output = append(c.output, fmt.Sprintf(`\t%s := %s(\"%s\") // %s\n`, w.word(), w.identifier(), w.word(), w.prose(6)))
	}
	return c
}

// write stores at least size bytes in sessions of about mean bytes, two of Claude Code's for
// each of Codex's. It returns their number and their real size.
func (c *corpus) write(b *testing.B, home string, size, mean int) (count int, stored int64) {
	var total atomic.Int64
	count = size / mean
	weights, sum, rng := make([]float64, count), 0.0, rand.New(rand.NewPCG(3, 3))
	for n := range weights {
		weights[n] = 0.05 + rng.ExpFloat64()
		sum += weights[n]
	}
	parallel.Each(count, func(n int) {
		w := c.newWriter(n)
		path := filepath.Join(home, ".claude", "projects", strings.ReplaceAll(w.dir, "/", "-"), w.id+".jsonl")
		if w.codex {
			path = filepath.Join(home, ".codex", "sessions", w.now.Format("2006/01/02/rollout-2006-01-02T15-04-05-")+w.id+".jsonl")
			w.codexRecord("session_meta", `"id":%q,"cwd":%q,"source":"cli","base_instructions":{"text":"%s"}`, w.id, w.dir, w.toolOutput(12_000))
			w.codexRecord("turn_context", `"cwd":%q,"model":"gpt-5.5"`, w.dir)
		}
		for limit := float64(size) * weights[n] / sum; float64(w.Len()) < limit; {
			w.turn(limit)
		}
		if n%50 == 0 {
			w.say(w.prose(20) + " " + needle + " " + w.prose(20))
		}
		total.Add(int64(w.Len()))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, w.Bytes(), 0o600)); err != nil {
			b.Error(err)
		}
	})
	return count, total.Load()
}

type corpusWriter struct {
	*corpus
	*rand.Rand
	bytes.Buffer
	zipf          *rand.Zipf
	codex         bool
	id, dir, last string
	now           time.Time
	tokens        int
}

func (c *corpus) newWriter(n int) *corpusWriter {
	w := &corpusWriter{corpus: c, Rand: rand.New(rand.NewPCG(2, uint64(n))), codex: n%3 == 2, dir: "/work/" + c.words[1000+n%40], last: "null"}
	w.zipf, w.id = rand.NewZipf(w.Rand, 1.1, 2, uint64(len(c.words)-1)), w.uuid()
	w.now = time.Date(2026, 1, 1, w.IntN(24*180), 0, 0, 0, time.UTC)
	return w
}

func (w *corpusWriter) uuid() string {
	return fmt.Sprintf("%08x-%04x-4000-8000-%012x", w.Uint32(), w.IntN(1<<16), w.Int64N(1<<48))
}

func (w *corpusWriter) word() string { return w.words[w.zipf.Uint64()] }

func (w *corpusWriter) identifier() string {
	second := w.word()
	return w.word() + strings.ToUpper(second[:1]) + second[1:]
}

func (w *corpusWriter) path() string {
	return w.dir + "/src/" + w.word() + "/" + w.word() + "_" + w.word() + ".go"
}

func (w *corpusWriter) prose(words int) string {
	list := make([]string, words)
	for i := range list {
		switch kind := w.IntN(100); {
		case kind < 4:
			list[i] = "`" + w.identifier() + "`"
		case kind < 5:
			list[i] = w.path()
		case kind < 6:
			list[i] = fmt.Sprintf("%07x", w.IntN(1<<28))
		case kind < 10:
			list[i] = string([]rune{0x4e00 + rune(w.zipf.Uint64()%3000), 0x4e00 + rune(w.zipf.Uint64()%3000)})
		default:
			list[i] = w.word()
		}
	}
	return strings.Join(list, " ")
}

func (w *corpusWriter) toolOutput(size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(w.output[w.IntN(len(w.output))])
	}
	return b.String()
}

func (w *corpusWriter) turn(limit float64) {
	if prompt := w.prose(10 + w.IntN(100)); w.codex {
		w.codexRecord("event_msg", `"type":"task_started"`)
		w.codexRecord("response_item", `"type":"message","role":"user","content":[{"type":"input_text","text":"%s"}]`, prompt)
		w.codexRecord("event_msg", `"type":"user_message","message":"%s"`, prompt)
	} else {
		w.claudeRecord("user", `"`+prompt+`"`, "")
	}
	for steps := w.IntN(20); steps > 0 && float64(w.Len()) < limit; steps-- {
		if w.IntN(2) == 0 {
			w.say(w.prose(10 + w.IntN(60)))
		}
		output := w.toolOutput(int(3500 * w.ExpFloat64()))
		switch kind := w.IntN(20); {
		case kind < 1:
			w.call("Bash", "command", "go test "+w.path(), output+`--- FAIL: `+w.identifier()+`\nerror: `+w.prose(10), 1)
		case kind < 9:
			w.call("Bash", "command", "rg -n "+w.prose(4)+" "+w.path(), output, 0)
		case kind < 13:
			w.call("Edit", "file_path", w.path(), output, 0)
		default:
			w.call("Read", "file_path", w.path(), output, 0)
		}
	}
	w.say(w.prose(50 + w.IntN(250)))
}

func (w *corpusWriter) say(s string) {
	if !w.codex {
		w.claudeRecord("assistant", `[{"type":"text","text":"`+s+`"}]`, "")
		return
	}
	w.codexRecord("event_msg", `"type":"agent_message","message":"%s"`, s)
	w.codexRecord("response_item", `"type":"message","role":"assistant","content":[{"type":"output_text","text":"%s"}]`, s)
}

func (w *corpusWriter) call(tool, field, input, output string, code int) {
	id := "toolu_" + strconv.FormatUint(w.Uint64(), 36)
	if !w.codex {
		w.claudeRecord("assistant", fmt.Sprintf(`[{"type":"tool_use","id":%q,"name":%q,"input":{%q:"%s"}}]`, id, tool, field, input), "")
		w.claudeRecord("user", fmt.Sprintf(`[{"tool_use_id":%q,"type":"tool_result","content":"%s","is_error":%t}]`, id, output, code != 0), `,"toolUseResult":{"stdout":"`+output+`"}`)
		return
	}
	if tool != "Bash" {
		input = "sed -n 1,200p " + input
	}
	w.codexRecord("response_item", `"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"%s\"}","call_id":%q`, input, id)
	w.codexRecord("response_item", `"type":"function_call_output","call_id":%q,"output":"Wall time: 0.1 seconds\nProcess exited with code %d\nOutput:\n%s"`, id, code, output)
	used := 1000 + w.IntN(90_000)
	w.tokens += used
	const counts = `{"input_tokens":%d,"cached_input_tokens":900,"output_tokens":%d,"reasoning_output_tokens":0}`
	w.codexRecord("event_msg", `"type":"token_count","info":{"total_token_usage":`+counts+`,"last_token_usage":`+counts+`}`, w.tokens, w.tokens/100, used, used/100)
	w.codexRecord("response_item", `"type":"reasoning","summary":[],"encrypted_content":"%s"`, w.toolOutput(2500))
}

func (w *corpusWriter) timestamp() string {
	w.now = w.now.Add(time.Duration(w.IntN(9000)) * time.Millisecond)
	return w.now.Format("2006-01-02T15:04:05.000Z")
}

func (w *corpusWriter) claudeRecord(role, content, rest string) {
	id, reply := w.uuid(), ""
	if role == "assistant" {
		reply = fmt.Sprintf(`,"id":"msg_%x","model":"claude-opus-4-6","usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d}`,
			w.Uint64(), w.IntN(10), w.IntN(5000), w.IntN(150_000), w.IntN(900))
	}
	fmt.Fprintf(w, `{"parentUuid":%s,"isSidechain":false,"userType":"external","cwd":%q,"sessionId":%q,"version":"2.1.121","gitBranch":"main","type":%q,`+
		`"message":{"role":%[4]q,"content":%s%s},"uuid":%q,"timestamp":%q%s}`+"\n", w.last, w.dir, w.id, role, content, reply, id, w.timestamp(), rest)
	w.last = strconv.Quote(id)
}

func (w *corpusWriter) codexRecord(kind, format string, args ...any) {
	fmt.Fprintf(w, `{"timestamp":%q,"type":%q,"payload":{%s}}`+"\n", w.timestamp(), kind, fmt.Sprintf(format, args...))
}
