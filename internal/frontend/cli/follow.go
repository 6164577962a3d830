package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
	"handoff/internal/task"
)

// announce prints a RESULT= and the RUN_ID= of each run, on standard output and standard error.
func announce(resultPath string, runs ...*store.Run) {
	lines := "RESULT=" + resultPath + "\n"
	for _, r := range runs {
		lines += "RUN_ID=" + r.ID + "\n"
	}
	fmt.Print(lines)
	if !sameStream(os.Stdout, os.Stderr) {
		fmt.Fprint(os.Stderr, lines)
	}
}

// report follows runs, and prints their answers. In the background it prints their whole
// result files, because an agent may read its own command's output unasked, but not a file
// outside its folder.
func (a *app) report(ctx context.Context, runs []*store.Run, background bool) error {
	for _, r := range runs {
		a.stderrFooter += "RESULT=" + r.ResultPath + "\n"
	}
	ended, err := a.follow(ctx, runs, background)
	if err != nil {
		return err
	}
	var failures error
	for _, last := range ended {
		failures = errors.Join(failures, endingError(last))
		if last.Status != store.Success && !background {
			continue
		}
		output, err := run.Answer(last)
		if background {
			var result []byte
			result, err = os.ReadFile(last.ResultPath)
			output = string(result)
		}
		if err != nil {
			return err
		}
		if len(runs) > 1 {
			output = "\n" + last.Task + ":\n" + output
		}
		if err := printText(output); err != nil {
			return err
		}
	}
	return failures
}

// follow shows the progress of runs until their jobs are over, and returns their last attempts.
//
// Ctrl-C cancels the runs, and they are followed until they have stopped. In the background
// a signal ends only the wait, since an agent stops its background commands after a while or
// when it exits.
func (a *app) follow(ctx context.Context, runs []*store.Run, background bool) ([]*store.Run, error) {
	st, err := a.Store()
	if err != nil {
		return nil, err
	}
	followCtx, stopFollowing := context.WithCancelCause(context.Background())
	defer stopFollowing(nil)
	defer context.AfterFunc(ctx, func() {
		if err := a.interrupt(runs, background); err != nil {
			stopFollowing(err)
		}
	})()
	if len(runs) == 1 && !background {
		defer a.askOnTerminal(st, runs[0])()
	}
	ended, errs := make([]*store.Run, len(runs)), make([]error, len(runs))
	var followers sync.WaitGroup
	for i, r := range runs {
		progress := progressWriter{onlyNotices: background}
		if len(runs) > 1 {
			progress.prefix = r.ID + " "
		}
		followers.Go(func() { ended[i], errs[i] = run.Follow(followCtx, st, r, progress, a.verbose && !background) })
	}
	followers.Wait()
	return ended, cmp.Or(errs...)
}

// interrupt answers a signal. If it returns an error, the runs are no longer followed.
func (a *app) interrupt(runs []*store.Run, background bool) error {
	var ids []string
	for _, r := range runs {
		ids = append(ids, r.ID)
	}
	names := strings.Join(ids, " ")
	if background {
		return fmt.Errorf("%w, but %s goes on\nWait for it with `handoff wait %[2]s`, or stop it with `handoff cancel %[2]s`.", run.ErrInterrupted, names)
	}
	var failures error
	for _, id := range slices.Backward(ids) { // those that wait for others first
		_, err := task.Cancel(context.Background(), a.Service, id)
		failures = errors.Join(failures, err)
	}
	if failures == nil {
		return nil
	}
	warn(failures.Error())
	return fmt.Errorf("%w, but %s may still be running\nStop it with `handoff cancel %[2]s`.", run.ErrInterrupted, names)
}

// A progressWriter passes lines of progress to standard error. Each write is one line, which
// begins with the time.
type progressWriter struct {
	prefix      string
	onlyNotices bool // only the lines that someone may have to act on
}

func (w progressWriter) Write(line []byte) (int, error) {
	_, message, _ := strings.Cut(string(line), " ")
	if w.onlyNotices && !strings.HasPrefix(message, "warning: ") && !strings.HasPrefix(message, "waiting ") {
		return len(line), nil
	}
	_, err := os.Stderr.WriteString(w.prefix + string(line))
	return len(line), err
}

// endingError returns the error for a run that did not succeed.
func endingError(last *store.Run) error {
	switch last.Status {
	case store.Success:
		return nil
	case store.Interrupted:
		return fmt.Errorf("%s was %w", last.ID, run.ErrInterrupted)
	}
	message, _, _ := strings.Cut(last.Error, "\n")
	return fmt.Errorf("%s failed (%s): %s\nThe result file has the details and the next step.", last.ID, last.ErrorKind, text.Line(message, 300))
}
