package harness

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// A ProviderError is a failed request to a model, as a harness reports it.
type ProviderError struct {
	Status  int             // the HTTP status; if zero, it is looked for in Message
	Message string          // may hold the provider's JSON body
	Hint    event.ErrorKind // what the harness's own error code means, if anything
}

// An errorRule gives a kind to the errors that it matches. Its zero fields match anything.
type errorRule struct {
	kind    event.ErrorKind // empty stands for the error's Hint
	status  func(int) bool
	message *regexp.Regexp
	lasting bool // trying again within minutes does not help
}

// errorRules lists the rules in the order that they are tried. Providers disagree about
// statuses: an empty balance may be 400, 402, 403, 429 or 500. So the wordings that can
// mean only one thing come first, then the status, and then the vague wordings.
var errorRules = sync.OnceValue(func() []errorRule {
	says := func(patterns ...string) *regexp.Regexp {
		return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
	}
	is := func(code int) func(int) bool { return func(status int) bool { return status == code } }
	return []errorRule{
		// Gemini and Qwen word these limits as OpenAI words an empty balance.
		{kind: event.Quota, message: says(`quota exceeded for metric`, `gemini-api/docs/rate-limits`, `error-code#token-limit`)},
		{kind: event.Billing, lasting: true, message: says(
			`insufficient[ _](account )?(balance|credits?|funds|quota)`, `credit balance`, `plan and billing`, `key limit exceeded`,
			`arrearage`, `account is in good standing`, `credits are depleted`, `used all available credits`,
			`(plan|package) has expired`, `余额不足`, `欠费`, `套餐已到期`)},
		{kind: event.Quota, lasting: true, message: says(
			`usage[ _]limit`, `hit your (\w+ )?limit`, `(hour|session|daily|weekly|monthly) limit (reached|exhausted)`, `out of extra usage`,
			`(hour|week|month|free) allocated quota exceeded`, `quota has been exhausted`, `free tier of the model has been exhausted`,
			`exhausted your (daily quota|capacity)`, `per[ -]day`, `使用上限`)},
		{kind: event.Model, lasting: true, message: says(
			`model_not_found`, `model (\S+ )?(does not exist|not exist|not found|is not supported (when|with your|for your))`,
			`(unknown|invalid|unsupported) model\b`, `not a valid model`, `models/\S+ is not found`, `not found the model`,
			`(not_found_error.*|404 not found: )model: `, `issue with the selected model`, `model identifier is invalid`, `supported api model names`, `模型不存在`)},
		{}, // the harness's hint
		{kind: event.Billing, lasting: true, status: is(http.StatusPaymentRequired)},
		{kind: event.Auth, status: is(http.StatusUnauthorized)},
		{kind: event.Auth, status: is(http.StatusForbidden)},
		{kind: event.Quota, status: is(http.StatusTooManyRequests)},
		{kind: event.Context, status: is(http.StatusRequestEntityTooLarge)},
		{kind: event.Overloaded, status: func(status int) bool { return status >= http.StatusInternalServerError }},
		{kind: event.Context, message: says(`context[ _](length|window|limit)`, `prompt is too long`, `exceeded model token limit`, `input token count.*exceeds`, `range of input length`)},
		{kind: event.Auth, message: says(`api[ _]key`, `unauthorized`, `not logged in`, `/login`, `sign in again`, `missing environment variable`)},
		{kind: event.Quota, message: says(`rate limit`, `limit reached`, `quota`)},
		{kind: event.Overloaded, message: says(`overloaded`, `high demand`)},
		{kind: event.Network, status: is(0), message: says(
			`connect`, `econn`, `enotfound`, `fetch failed`, `socket`, `timed out`, `terminated`, `certificate`, `error sending request`)},
	}
})

var statusPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|error:? |status:? |http |rejected \(|"(?:code|status)": ?)([45]\d\d)\b`)
})

// StatusCode returns the HTTP status, or zero if it is unknown.
func (e ProviderError) StatusCode() int {
	if match := statusPattern().FindStringSubmatch(e.Message); e.Status == 0 && match != nil {
		status, _ := strconv.Atoi(match[1])
		return status
	}
	return e.Status
}

func (e ProviderError) rule() errorRule {
	status := e.StatusCode()
	for _, rule := range errorRules() {
		rule.kind = cmp.Or(rule.kind, e.Hint)
		if rule.kind != "" && (rule.status == nil || rule.status(status)) && (rule.message == nil || rule.message.MatchString(e.Message)) {
			return rule
		}
	}
	return errorRule{kind: event.Other}
}

// Kind classifies the error.
func (e ProviderError) Kind() event.ErrorKind { return e.rule().kind }

// IsLimit reports whether the error is a usage limit or an empty balance.
func (e ProviderError) IsLimit() bool {
	kind := e.Kind()
	return kind == event.Quota || kind == event.Billing
}

// Failure returns the error as a failure, in the provider's words. A limit has the reset
// time that those words give.
func (e ProviderError) Failure(now time.Time) *event.Failure {
	failure := &event.Failure{Kind: e.Kind(), Message: unwrapBody(e.Message)}
	if failure.Kind == event.Quota {
		failure.ResetAt = resetTime(failure.Message, now)
	}
	return failure
}

// Lasting reports whether a harness's retries cannot succeed: the balance is empty, the
// model is refused, or a limit will not reset within two minutes.
func (e ProviderError) Lasting(now time.Time) bool {
	failure := e.Failure(now)
	if !failure.ResetAt.IsZero() && failure.ResetAt.After(now) {
		return failure.ResetAt.Sub(now) > 2*time.Minute
	}
	return e.rule().lasting || failure.Kind == event.Billing || failure.Kind == event.Model
}

var throttlePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)rate limit|too many (requests|tokens)|per[ -]min|\b[rt]pm\b|concurren|overloaded|(retry|try again) in|#token-limit|并发|频率`)
})

// Throttled reports whether the provider says that it only wants fewer requests for a
// moment.
func (e ProviderError) Throttled(now time.Time) bool {
	return !e.Lasting(now) && throttlePattern().MatchString(e.Message)
}

// unwrapBody replaces a JSON error body in message with the text that the body holds.
func unwrapBody(message string) string {
	start, end := strings.Index(message, "{"), strings.LastIndex(message, "}")+1
	if start < 0 || end < start {
		return message
	}
	type body struct {
		Message string    `json:"message"`
		Detail  string    `json:"detail"`
		Error   jsonl.Raw `json:"error"`
	}
	outer := jsonl.As[body]([]byte(message[start:end]))
	words := cmp.Or(jsonl.As[body](outer.Error).Message, outer.Message, outer.Detail, jsonl.As[string](outer.Error))
	// OpenRouter puts the cause beside a message that says nothing.
	if words == "" || words == "Provider returned error" {
		return message
	}
	return message[:start] + words + message[end:]
}
