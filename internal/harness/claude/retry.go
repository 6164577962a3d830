package claude

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// An apiRetry is a failed request to the model that Claude Code will repeat.
type apiRetry struct {
	Attempt int    `json:"attempt"`
	Max     int    `json:"max_retries"`
	Status  int    `json:"error_status"` // zero if nothing answered
	Code    string `json:"error"`
}

func (r apiRetry) cause() string {
	if r.Status == 0 {
		return "API Error: no connection to the model's endpoint"
	}
	return fmt.Sprintf("API Error: %d %s", r.Status, r.Code)
}

func (r apiRetry) String() string {
	return fmt.Sprintf("%s; retry %d of %d", r.cause(), r.Attempt, r.Max)
}

// giveUpError returns a failure if Claude Code should stop retrying, which it would do for
// three minutes, even with a bad key. words is the provider's message, if it is known.
// Once the model has answered, an outage or throttling is left to those retries.
func (r apiRetry) giveUpError(words string, answered bool, now time.Time) error {
	problem := harness.ProviderError{Status: r.Status, Message: r.cause(), Hint: errorCodes[r.Code]}
	if r.Status == 0 {
		problem.Hint = event.Network
	} else if words != "" {
		problem.Message = "API Error: " + words
	}
	failure, attempts := problem.Failure(now), 5 // about 8 seconds
	switch {
	case problem.Lasting(now) && words != "":
		return failure
	case problem.Lasting(now):
		attempts = 3
	case answered && (r.Status != http.StatusTooManyRequests || problem.Throttled(now)):
		return nil
	case failure.Kind == event.Auth || failure.Kind == event.Network:
		attempts = 3 // an expired login is renewed on the first retry
	}
	if r.Attempt < attempts {
		return nil
	}
	failure.Message += fmt.Sprintf(" (tried %d times)", r.Attempt)
	return failure
}

// checkRetry returns an error if the request that Claude Code is retrying should end the
// turn.
func (s *stream) checkRetry() error {
	if !s.retrying {
		return nil
	}
	retry, words := s.errorState.retry, ""
	if retry.Status != 0 {
		session, _ := transcripts{}.Find(s.getenv, s.session) // without it, the status decides
		words = lastAPIError(session.Path, retry.Status, s.began)
	}
	return retry.giveUpError(words, s.answered, time.Now())
}

// lastAPIError returns the message of a transcript's latest failed request, if that has the
// given status and is not older than since. The stream gives only the status of a request
// that will be retried.
func lastAPIError(path string, status int, since time.Time) string {
	const tail = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = file.Seek(-tail, io.SeekEnd) // a shorter file is read from its start
	message := ""
	for line := range jsonl.Lines(file) {
		if !bytes.Contains(line, []byte(`"subtype":"api_error"`)) {
			continue
		}
		record := jsonl.As[struct {
			Time  time.Time `json:"timestamp"`
			Error struct {
				Status  int    `json:"status"`
				Message string `json:"message"`
			} `json:"error"`
		}](line)
		message = ""
		if record.Error.Status == status && !record.Time.Before(since) {
			message = record.Error.Message
		}
	}
	return message
}
