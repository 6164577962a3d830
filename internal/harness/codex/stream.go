package codex

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

// A stream turns the server's notifications into events, and decides when the
// turn has ended. Any thread but its own is a subagent's.
type stream struct {
	watcher     harness.Watcher
	outageLimit time.Duration
	ended       chan ending
	rollout     rolloutMark
	compacting  bool // the turn is a compaction that the person asked for

	mu       sync.Mutex
	thread   string
	model    string
	stored   bool      // the thread is on disk, and the watcher knows it
	answered bool      // the model has been heard from
	outage   time.Time // since when its requests have failed
	resetAt  time.Time // when the exhausted rate limits return
	answer   string
	final    bool // the model marked answer as its last word

	turns  map[string]bool   // the turns begun by this process
	totals map[string]tokens // each thread's running total
	open   map[string]item   // the items in progress
	asked  map[string]bool   // those of them that were put to the watcher
}

// An ending is how Codex ended a turn.
type ending struct {
	err   error
	retry bool // err is an outage that may yet pass
}

// A notice holds the parameters of every notification that we read.
type notice struct {
	Thread string `json:"threadId"`
	TurnID string `json:"turnId"`
	Turn   struct {
		ID     string    `json:"id"`
		Status string    `json:"status"`
		Error  turnError `json:"error"`
	} `json:"turn"`
	Item       item      `json:"item"`
	Delta      string    `json:"delta"`
	Plan       []step    `json:"plan"`
	Error      jsonl.Raw `json:"error"`
	WillRetry  bool      `json:"willRetry"`
	Message    string    `json:"message"`
	Server     string    `json:"name"`
	TokenUsage struct {
		Last  tokens `json:"last"`
		Total tokens `json:"total"`
	} `json:"tokenUsage"`
	RateLimits rateLimits `json:"rateLimits"`
}

type tokens struct {
	Input      int64 `json:"inputTokens"` // the cached ones included
	CacheRead  int64 `json:"cachedInputTokens"`
	CacheWrite int64 `json:"cacheWriteInputTokens"`
	Output     int64 `json:"outputTokens"`
	Reasoning  int64 `json:"reasoningOutputTokens"`
}

func newStream(watcher harness.Watcher, outageLimit time.Duration) *stream {
	return &stream{
		watcher: watcher, outageLimit: outageLimit, ended: make(chan ending, 1),
		turns: map[string]bool{}, totals: map[string]tokens{}, open: map[string]item{}, asked: map[string]bool{},
	}
}

// follow names the stream's own thread. A new one is not stored, and so cannot
// be resumed, until it has its prompt.
func (s *stream) follow(thread, model string, stored bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thread, s.model = thread, model
	if stored {
		s.announce()
	}
}

func (s *stream) announce() {
	if !s.stored {
		s.stored = true
		s.watcher.Session(s.thread, s.model)
	}
}

func (s *stream) notified(method string, params jsonrpc.Raw) {
	var n notice
	jsonl.DecodeLoosely(params, &n)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch method {
	case "turn/started":
		s.turns[n.Turn.ID] = true
	case "item/started":
		s.itemStarted(n)
	case "item/completed":
		s.itemCompleted(n)
	case "item/agentMessage/delta":
		s.emit(n, event.Event{Kind: event.Message, Partial: true, Text: n.Delta})
	case "item/reasoning/summaryTextDelta", "item/reasoning/textDelta":
		s.emit(n, event.Event{Kind: event.Reasoning, Partial: true, Text: n.Delta})
	case "turn/plan/updated":
		s.emit(n, planEvent(n.Plan))
	case "thread/tokenUsage/updated":
		s.spent(n)
	case "account/rateLimits/updated":
		s.resetAt = n.RateLimits.resetAt()
	case "warning":
		s.emit(n, event.Event{Kind: event.Error, Text: n.Message})
	case "mcpServer/startupStatus/updated":
		if problem := textOf(n.Error); problem != "" {
			_, why, _ := strings.Cut(problem, "MCP startup failed: ")
			s.watcher.Server(event.Server{Name: n.Server, Status: event.ServerFailed, Problem: cmp.Or(why, problem)})
		}
	case "error":
		s.erred(n)
	case "turn/completed":
		if n.Thread == s.thread {
			s.turnCompleted(n)
		}
	}
}

func (s *stream) emit(n notice, e event.Event) {
	e.Subagent = n.Thread != "" && s.thread != "" && n.Thread != s.thread
	s.watcher.Emit(e)
}

// heard notes that the model is answering.
func (s *stream) heard(n notice) {
	if n.Thread == s.thread {
		s.answered, s.outage = true, time.Time{}
	}
}

func (s *stream) itemStarted(n notice) {
	s.open[n.Item.ID] = n.Item
	for _, e := range n.Item.events() {
		if e.Kind == event.Command || e.Kind == event.ToolCall {
			s.emit(n, event.Event{Kind: e.Kind, Partial: true, ID: e.ID, Tool: e.Tool, Text: e.Text})
		}
	}
}

func (s *stream) itemCompleted(n notice) {
	it, own := n.Item, n.Thread == s.thread
	if own {
		s.announce()
	}
	if it.refused() && !s.asked[it.ID] {
		request := it.request()
		s.emit(n, event.Event{Kind: event.Permission, Request: &request, Outcome: event.NotRun})
	}
	delete(s.open, it.ID)
	delete(s.asked, it.ID)
	for _, e := range it.events() {
		if e.Kind == event.Compaction && own && s.compacting {
			e.Trigger = event.Manual
		}
		s.emit(n, e)
		if e.Kind != event.Compaction {
			s.heard(n)
		}
		if final := it.Phase == "final_answer" || e.Kind == event.Plan; own && (e.Kind == event.Message || e.Kind == event.Plan) && (final || !s.final) {
			s.answer, s.final = e.Text, final
		}
	}
}

// spent reports one response's tokens. Codex also repeats its last report, on
// resuming and when only the rate limits have changed.
func (s *stream) spent(n notice) {
	last, total := n.TokenUsage.Last, n.TokenUsage.Total
	repeated := s.totals[n.Thread] == total || !s.turns[n.TurnID]
	s.totals[n.Thread] = total
	if repeated || last == (tokens{}) {
		return
	}
	s.heard(n)
	s.emit(n, event.Event{Kind: event.Usage, Usage: &event.Tokens{
		Input: max(last.Input-last.CacheRead-last.CacheWrite, 0), CacheRead: last.CacheRead, CacheWrite: last.CacheWrite,
		Output: last.Output, Reasoning: last.Reasoning, Turns: 1,
	}})
}

// erred reports an error, and ends the turn if Codex is retrying in vain. Its
// counted retries are otherwise left to run out, since the last of them may fall
// back to a transport that works.
func (s *stream) erred(n notice) {
	var problem turnError
	jsonl.DecodeLoosely(n.Error, &problem)
	s.emit(n, event.Event{Kind: event.Error, Text: problem.String()})
	if n.Thread != s.thread || !n.WillRetry {
		return
	}
	endless := mentions(problem.Message, "waiting for network")
	problem.Message, problem.Details = cmp.Or(problem.Details, problem.Message), ""
	failure := problem.failure(s.resetAt, time.Now())
	if endless {
		failure.Kind = event.Network
	}
	hopeless := endless || problem.status() == 401 || problem.status() == 402
	if !s.answered && hopeless || s.outlasted() {
		s.end(ending{err: failure})
	}
}

// outlasted notes a failed request, and reports whether the outage is too long.
func (s *stream) outlasted() bool {
	if s.outage.IsZero() {
		s.outage = time.Now()
	}
	return time.Since(s.outage) > s.outageLimit
}

func (s *stream) turnCompleted(n notice) {
	switch {
	case n.Turn.Status == "completed":
		s.end(ending{})
	case strings.TrimSpace(n.Turn.Error.Message) == "":
		s.end(ending{err: &event.Failure{Kind: event.Other, Message: "Codex ended the turn as " + n.Turn.Status}})
	default:
		failure := n.Turn.Error.failure(s.resetAt, time.Now())
		passing := failure.Kind == event.Network || failure.Kind == event.Overloaded
		s.end(ending{err: failure, retry: passing && s.answered && !s.outlasted()})
	}
}

// end reports an ending, unless an earlier one is still unread.
func (s *stream) end(e ending) {
	select {
	case s.ended <- e:
	default:
	}
}
