package run

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
)

const (
	// resultPrefix starts the last line of a run's progress.
	resultPrefix = "RESULT="
	// maxListed bounds each list in a result file. `show` has the full lists.
	maxListed = 50

	answerHeading   = "\nThe agent had answered:\n\n"
	observedHeading = "\n\n---\nObserved by handoff\n"
)

// A result is what a result file says.
type result struct {
	status store.Status
	head   string // the answer, or why there is none
	observations
	attempts   []*store.Run
	branch     string // a line about the task's branch, if it has one
	showBranch bool   // even if the job changed no file
}

// Classify returns cause as a failure, of kind Other if it has none.
func Classify(cause error) event.Failure {
	if failure, ok := errors.AsType[*event.Failure](cause); ok {
		return *failure
	}
	return event.Failure{Kind: event.Other, Message: cause.Error()}
}

// Conclude fills in r as ended by cause, or in success if that is nil. It returns
// the ending for the caller to store.
func Conclude(st *store.Store, r *store.Run, answer string, cause error) store.Ending {
	return conclude(st, r, answer, cause).ending()
}

func (res result) ending() store.Ending {
	return store.Ending{Status: res.status, Result: res.String()}
}

func conclude(st *store.Store, r *store.Run, answer string, cause error) result {
	r.EndedAt, r.Pending, r.WaitingUntil, r.WaitingFor, r.HostError = new(EndTime(r)), nil, time.Time{}, nil, ""
	res := result{observations: observe(st, r)}
	switch {
	case cause == nil:
		res.status, r.State.AnswerBytes, res.head = store.Success, len(answer), answer
	case errors.Is(cause, ErrInterrupted):
		res.status, res.head = store.Interrupted, "INTERRUPTED\n"
	default:
		failure := Classify(cause)
		res.status, r.ErrorKind, r.Error = store.Error, failure.Kind, text.CutMiddle(failure.Message, 2000)
		r.NextStep = cmp.Or(failure.Next, nextStep(r, failure))
		before, after := aroundFailure(r)
		res.head = before + failure.Message + after
		if answer != "" {
			res.head += answerHeading + answer + "\n"
		}
	}
	if r.Takeover == store.Created || r.Takeover == store.Verifying {
		r.Takeover = store.Failed
		if cause == nil {
			r.Takeover = store.Active
		}
	}
	return res
}

// aroundFailure returns what the result file of a failed run has before and after the message.
func aroundFailure(r *store.Run) (before, after string) {
	log := r.LogPath
	if r.HostRun != "" {
		log = fmt.Sprintf("on host %s, where the run is %s", r.Host, r.HostRun)
	}
	return fmt.Sprintf("FAILED (%s) on %s: ", r.ErrorKind, r.BackendAtHost()), fmt.Sprintf("\n\nNext: %s\nLog: %s\n", r.NextStep, log)
}

// ReadResult returns the agent's answer in the result file of a job's last attempt, and the
// whole failure if it has one.
func ReadResult(last *store.Run) (answer string, failure event.Failure, err error) {
	if last.Status != store.Error {
		answer, err = Answer(last)
		return answer, failure, err
	}
	data, err := os.ReadFile(last.ResultPath)
	before, after := aroundFailure(last)
	message, rest, _ := strings.Cut(strings.TrimPrefix(string(data), before), after)
	if rest, ok := strings.CutPrefix(rest, answerHeading); ok {
		answer, _, _ = strings.Cut(rest, observedHeading)
	}
	return strings.TrimSuffix(answer, "\n"), event.Failure{Kind: last.ErrorKind, Message: message, Next: last.NextStep}, err
}

// EndTime returns when a run that is being ended did end. That is now, unless a host knows better.
func EndTime(r *store.Run) time.Time {
	// The host's clock may be wrong.
	if theirs := r.State.Remote.EndedAt; theirs.After(r.StartedAt) && time.Since(theirs) > 0 {
		return theirs.Local()
	}
	return time.Now()
}

// NextStep returns what to do about a run that failed. A run from a release that did not
// store this gets the usual advice for its kind of failure.
func NextStep(r *store.Run) string {
	return cmp.Or(r.NextStep, nextStep(r, event.Failure{Kind: r.ErrorKind}))
}

func nextStep(r *store.Run, failure event.Failure) string {
	resume := fmt.Sprintf("`handoff resume %s`", r.ID)
	elsewhere := fmt.Sprintf("`handoff switch BACKEND --from %s`", r.ID)
	switch failure.Kind {
	case event.Auth:
		return "Check the backend's token or login with `handoff doctor`, then go on with " + resume + "."
	case event.Quota:
		when := "When the limit resets"
		if !failure.ResetAt.IsZero() {
			when = "After " + failure.ResetAt.Local().Format("2006-01-02 15:04 MST")
		}
		return when + ", go on with " + resume + ", or go on now with " + elsewhere + "."
	case event.Billing:
		return "Add credit to the account and go on with " + resume + ", or use " + elsewhere + "."
	case event.Overloaded:
		return "Try again later with " + resume + ", or go on now with " + elsewhere + "."
	case event.Network:
		return "Check the network and the backend's endpoint, then go on with " + resume + "."
	case event.Context:
		return "Send less, or go on from a brief in a new session with `handoff run --from " + r.ID + "`."
	case event.Model: // not resume, because a harness may ask the old model to summarise the session
		return fmt.Sprintf("Choose another model: `handoff models %s` lists them, and `handoff models use %[1]s MODEL` sets one. Then go on with `handoff run --from %[2]s --backend %[1]s --model MODEL`.", r.Backend, r.ID)
	case event.Timeout:
		return "Go on with " + resume + " and a longer --timeout."
	case event.Setup:
		return "No agent was started. Mend the command, and go on with " + resume + " and --setup COMMAND."
	case event.Review, event.Conflict, event.Dependency:
		return fmt.Sprintf("Let it go on with `handoff retry %s`, or with %s and words of your own.", r.Task, resume)
	case event.Host:
		return fmt.Sprintf("Check the host with `handoff doctor`, and then run `handoff retry %s`. Or go on here with `handoff switch --host local --from %s`.", r.Task, r.ID)
	case event.Check:
		return "Have it fixed with " + resume + ", or hand it over with " + elsewhere + "."
	case event.Crashed:
		if r.State.Stopped {
			return fmt.Sprintf("Restart it with `handoff retry %s`, which keeps its check, review and landing. Or go on with %s and words of your own.", r.Task, resume)
		}
	}
	return "Read the log and look at the files, then go on with " + resume + "."
}

// Finish ends the last attempt of a job, and writes the job's result.
func Finish(st *store.Store, r *store.Run, answer string, cause error) error {
	res := conclude(st, r, answer, cause)
	res.attempts = []*store.Run{r}
	if r.Landed != nil {
		res.branch = fmt.Sprintf("Landed on %s: %d commit(s), up to %.12s.", code(r.Landed.Branch), len(r.Landed.Commits), r.Landed.Commit)
	} else if r.Branch != "" {
		res.branch = fmt.Sprintf("%s, in %s. Take the work with `handoff land %s` or `handoff apply %[3]s`.", code(r.Branch), code(r.Worktree), r.Task)
	}
	res.showBranch = r.Landed != nil || r.State.RetryOf != ""
	if r.Lead != "" {
		attempts, err := st.Attempts(r)
		if err != nil {
			return err
		}
		attempts[len(attempts)-1] = r
		res.attempts = attempts
		res.include(res.attempts)
	}
	ending := res.ending()
	for _, path := range slices.Compact([]string{r.ResultPath, st.Home.Result(r.First())}) {
		if err := atomicfile.Write(path, []byte(ending.Result)); err != nil {
			return fmt.Errorf("%w\nMake room on the disk; the next command will end the run.", err)
		}
	}
	for _, attempt := range res.attempts {
		if f, err := OpenForAppend(st.Home.Progress(attempt.ID)); err == nil {
			fmt.Fprintln(f, resultPrefix+st.Home.Result(r.First()))
			f.Close()
		}
	}
	if !hasStderr(st, r) {
		os.Remove(st.Home.Stderr(r.First()))
	}
	defer WakeNext(st, r.Backend)
	if err := st.End(r, ending); err != nil || r.Worktree == "" {
		return err
	}
	first, err := st.Find(r.Task)
	if err == nil && first.Rivals != nil {
		return writeComparison(st, first.Rivals)
	}
	return err
}

func (res result) String() string {
	var b strings.Builder
	section := func(title string, items []string, show func(string) string) {
		if len(items) == 0 {
			return
		}
		fmt.Fprintf(&b, "\n%s:\n", title)
		for _, item := range items[:min(len(items), maxListed)] {
			fmt.Fprintf(&b, "- %s\n", show(item))
		}
		if len(items) > maxListed {
			fmt.Fprintf(&b, "- and %d more\n", len(items)-maxListed)
		}
	}
	asIs := func(s string) string { return s }
	if len(res.attempts) > 1 {
		section("Who did what", res.describeAttempts(), asIs)
	}
	section("Files changed, according to git", res.changed, code)
	if res.branch != "" && (len(res.changed) > 0 || res.showBranch) {
		section("Branch", []string{res.branch}, asIs)
	}
	section("Ignored paths that the agent wrote, which are in no commit", res.ignored, code)
	section("Warnings", res.warnings, asIs)
	section("Unattributed: changed while another run wrote in this folder", res.unattributed, code)
	section("Commands whose last attempt failed", res.failed, asIs)
	section("Requests that were denied", res.denied, code)
	section("Checks", res.checks, asIs)
	if b.Len() == 0 {
		return res.head
	}
	return res.head + observedHeading + b.String()
}

func (res result) describeAttempts() []string {
	var lines []string
	for i, r := range res.attempts {
		status := r.Status
		if i == len(res.attempts)-1 {
			status = res.status // which is not stored yet
		}
		line := fmt.Sprintf("%s on %s: %s", r.ID, r.BackendAtHost(), status)
		if r.ErrorKind != "" {
			line += fmt.Sprintf(" (%s: %s)", r.ErrorKind, text.Line(r.Error, 120))
		}
		if len(r.ChangedFiles) > 0 {
			line += "; changed " + code(strings.Join(r.ChangedFiles, ", "))
		}
		lines = append(lines, line)
	}
	return lines
}

func code(s string) string { return text.Code(text.Line(s, 300)) }
