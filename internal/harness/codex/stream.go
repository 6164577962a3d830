package codex

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

// A stream turns the server's notifications into events, and decides when the turn has
// ended. Every thread other than the turn's own belongs to a subagent.
type stream struct {
	watcher       harness.Watcher
	outageTimeout time.Duration
	peer          *jsonrpc.Peer
	ended         chan turnEnd
	rollout       rolloutPosition
	compacting    bool // the turn is a compaction that the user asked for
	sandboxed     bool // the turn's commands run in Codex's sandbox

	mu                 sync.Mutex
	thread             string
	model              string
	stored             bool      // the thread is on disk, and the watcher knows it
	answered           bool      // the model has produced output
	outageStart        time.Time // when requests to the model started to fail
	limitsServerErrors bool      // serverErrorTimeout applies
	resetAt            time.Time // when the exhausted rate limits reset
	subscribed         bool      // the watcher knows that a subscription covers the turn
	answer             string
	answerIsFinal      bool // the model marked answer as final

	turns     map[string]bool   // the turns begun by this process
	totals    map[string]tokens // each thread's running total
	counted   []tokens          // the responses of the turn's own thread that have been emitted
	openItems map[string]item   // the items in progress
	asked     map[string]bool   // the open items that the watcher was asked about
	approved  map[string]bool   // those of them that it allowed
	refused   map[callKey]bool  // the calls whose refusal the watcher knows
}

// A turnEnd describes how Codex ended a turn.
type turnEnd struct {
	err   error
	retry bool // err is an outage that may be temporary
}

// A notification holds the parameters of every notification that we read.
type notification struct {
	Thread string `json:"threadId"`
	TurnID string `json:"turnId"`
	Turn   struct {
		ID     string    `json:"id"`
		Status string    `json:"status"`
		Error  turnError `json:"error"`
	} `json:"turn"`
	Item       item       `json:"item"`
	Delta      string     `json:"delta"`
	Plan       []planStep `json:"plan"`
	Error      jsonl.Raw  `json:"error"`
	WillRetry  bool       `json:"willRetry"`
	Message    string     `json:"message"`
	Server     string     `json:"name"`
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
		watcher: watcher, outageTimeout: outageLimit, ended: make(chan turnEnd, 1),
		turns: map[string]bool{}, totals: map[string]tokens{}, openItems: map[string]item{}, asked: map[string]bool{}, approved: map[string]bool{},
		refused: map[callKey]bool{},
	}
}

// setThread sets the turn's own thread. A new thread is not stored until it has its
// prompt, so it cannot be resumed before that.
func (s *stream) setThread(thread, model string, stored bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thread, s.model = thread, model
	if stored {
		s.reportSession()
	}
}

func (s *stream) reportSession() {
	if !s.stored {
		s.stored = true
		s.watcher.Session(s.thread, s.model)
	}
}

func (s *stream) handleNotification(method string, params jsonrpc.Raw) {
	var n notification
	jsonl.DecodeLoosely(params, &n)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch method {
	case "turn/started":
		s.turns[n.Turn.ID] = true
	case "item/started":
		s.handleItemStarted(n)
	case "item/completed":
		s.handleItemCompleted(n)
	case "item/agentMessage/delta":
		s.emit(n, event.Event{Kind: event.Message, Partial: true, Text: n.Delta})
	case "item/reasoning/summaryTextDelta", "item/reasoning/textDelta":
		s.emit(n, event.Event{Kind: event.Reasoning, Partial: true, Text: n.Delta})
	case "turn/plan/updated":
		s.emit(n, planEvent(n.Plan))
	case "thread/tokenUsage/updated":
		s.handleTokenUsage(n)
	case "account/rateLimits/updated":
		s.resetAt = n.RateLimits.resetAt()
		s.noteSubscription(n)
	case "warning":
		s.emit(n, event.Event{Kind: event.Error, Text: n.Message})
	case "mcpServer/startupStatus/updated":
		if problem := textOf(n.Error); problem != "" {
			_, why, _ := strings.Cut(problem, "MCP startup failed: ")
			s.watcher.Server(event.Server{Name: n.Server, Status: event.ServerFailed, Problem: cmp.Or(why, problem)})
		}
	case "error":
		s.handleError(n)
	case "turn/completed":
		if n.Thread == s.thread {
			s.handleTurnCompleted(n)
		}
	}
}

func (s *stream) emit(n notification, e event.Event) {
	e.Subagent = n.Thread != "" && s.thread != "" && n.Thread != s.thread
	s.watcher.Emit(e)
}

// markAnswered records that the model is answering, which ends any outage.
func (s *stream) markAnswered(n notification) {
	if n.Thread == s.thread {
		s.answered, s.outageStart = true, time.Time{}
	}
}

func (s *stream) handleItemStarted(n notification) {
	n.Item.thread = n.Thread
	s.openItems[n.Item.ID] = n.Item
	for _, e := range n.Item.events() {
		if e.Kind == event.Command || e.Kind == event.ToolCall {
			s.emit(n, event.Event{Kind: e.Kind, Partial: true, ID: e.ID, Tool: e.Tool, Text: e.Text})
		}
	}
}

func (s *stream) handleItemCompleted(n notification) {
	it, own := n.Item, n.Thread == s.thread
	if own {
		s.reportSession()
	}
	if it.refused() && !s.asked[it.ID] {
		request := it.request()
		s.emit(n, event.Event{Kind: event.Permission, Request: &request, Outcome: event.NotRun})
	}
	delete(s.openItems, it.ID)
	delete(s.asked, it.ID)
	delete(s.approved, it.ID)
	for _, e := range it.events() {
		if e.Kind == event.Compaction && own && s.compacting {
			e.Trigger = event.Manual
		}
		if it.refused() {
			s.refused[keyOf(e)] = true
		} else if e.Kind == event.Command {
			s.reportIfBlocked(n, e)
		}
		s.emit(n, e)
		if e.Kind != event.Compaction {
			s.markAnswered(n)
		}
		if final := it.Phase == "final_answer" || e.Kind == event.Plan; own && (e.Kind == event.Message || e.Kind == event.Plan) && (final || !s.answerIsFinal) {
			s.answer, s.answerIsFinal = e.Text, final
		}
	}
}

// handleTokenUsage emits the tokens of one response. It skips repeats: Codex sends its
// last report again on resuming, and when only the rate limits have changed.
func (s *stream) handleTokenUsage(n notification) {
	last, total := n.TokenUsage.Last, n.TokenUsage.Total
	repeated := s.totals[n.Thread] == total || !s.turns[n.TurnID]
	s.totals[n.Thread] = total
	if repeated || last == (tokens{}) {
		return
	}
	s.markAnswered(n)
	if n.Thread == s.thread {
		s.counted = append(s.counted, last)
	}
	s.emit(n, last.event())
}

// event returns the usage event for the tokens of one response.
func (t tokens) event() event.Event {
	return event.Event{Kind: event.Usage, Usage: &event.Tokens{
		Input: max(t.Input-t.CacheRead-t.CacheWrite, 0), CacheRead: t.CacheRead, CacheWrite: t.CacheWrite,
		Output: t.Output, Reasoning: t.Reasoning, Turns: 1,
	}}
}

// closeStopped emits what a turn that was cut short has not reported: its open calls and
// its last tokens. Call it after the process has exited.
func (s *stream) closeStopped() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.openItems)) {
		it := s.openItems[id]
		for _, e := range it.events() {
			if e.Kind != event.Command && e.Kind != event.Edit && e.Kind != event.ToolCall {
				continue
			}
			e.Outcome = event.Unknown
			if s.asked[id] && !s.approved[id] {
				e.Outcome = event.NotRun
			}
			s.emit(notification{Thread: it.thread}, e)
		}
	}
	// The server reports a response's tokens only when its calls have ended. The
	// transcript has them before that.
	for _, response := range s.rollout.responses() {
		if i := slices.Index(s.counted, response); i >= 0 {
			s.counted = slices.Delete(s.counted, i, i+1)
		} else {
			s.watcher.Emit(response.event())
		}
	}
}

// handleError emits an error, and ends the turn if Codex's retries cannot succeed.
// Otherwise it lets Codex use all its retries, because the last one may switch to a
// transport that works.
func (s *stream) handleError(n notification) {
	var problem turnError
	jsonl.DecodeLoosely(n.Error, &problem)
	s.emit(n, event.Event{Kind: event.Error, Text: problem.String()})
	if n.Thread != s.thread || !n.WillRetry {
		return
	}
	retriesForever := containsAnyFold(problem.Message, "waiting for network")
	problem.Message, problem.Details = cmp.Or(problem.Details, problem.Message), ""
	failure := problem.failure(s.resetAt, time.Now())
	if retriesForever {
		failure.Kind = event.Network
	}
	cause := problem.providerError()
	permanent := retriesForever || cause.StatusCode() == http.StatusUnauthorized
	if cause.Lasting(time.Now()) || !s.answered && permanent || s.outageTimedOut(problem) {
		s.end(turnEnd{err: failure})
	}
}

// limitServerErrors makes serverErrorTimeout apply.
func (s *stream) limitServerErrors() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limitsServerErrors = true
}

// outageTimedOut records a failed request, and reports whether the outage has lasted too
// long.
func (s *stream) outageTimedOut(problem turnError) bool {
	if s.outageStart.IsZero() {
		s.outageStart = time.Now()
	}
	if s.limitsServerErrors && problem.isBareServerError() {
		return time.Since(s.outageStart) > serverErrorTimeout
	}
	return time.Since(s.outageStart) > s.outageTimeout
}

func (s *stream) handleTurnCompleted(n notification) {
	switch {
	case n.Turn.Status == "completed":
		s.end(turnEnd{})
	case strings.TrimSpace(n.Turn.Error.Message) == "":
		s.end(turnEnd{err: &event.Failure{Kind: event.Other, Message: "Codex ended the turn as " + n.Turn.Status}})
	default:
		failure := n.Turn.Error.failure(s.resetAt, time.Now())
		transient := failure.Kind == event.Network || failure.Kind == event.Overloaded
		s.end(turnEnd{err: failure, retry: transient && s.answered && !s.outageTimedOut(n.Turn.Error)})
	}
}

// end signals the end of the turn, unless an earlier signal has not been read yet.
func (s *stream) end(e turnEnd) {
	select {
	case s.ended <- e:
	default:
	}
}
