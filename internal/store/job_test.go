package store

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func statusesOf(t *testing.T, s *Store, id string) []Status {
	t.Helper()
	statuses, err := collect(s, s.db, scanOne[Status], `SELECT status FROM status_changes WHERE run = ? ORDER BY n`, id)
	if err != nil {
		t.Fatal(err)
	}
	return statuses
}

func TestEveryChangeOfStatusIsRecorded(t *testing.T) {
	s := openNew(t)
	r := add(t, s, Run{ID: "a"}, "")
	_, admitErr := s.Admit(r, 0)
	if err := errors.Join(admitErr, s.SetStatus(r, Waiting), s.Save(r), s.SetStatus(r, Running)); err != nil {
		t.Fatal(err)
	}
	r.EndedAt = new(time.Now())
	if err := s.Continue(Job{Run: r}, r, Ending{Status: Error}, &Run{ID: "b", Task: "a", Lead: "a"}); err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string][]Status{"a": {Queued, Running, Waiting, Running, Error}, "b": {Queued}} {
		if got := statusesOf(t, s, id); !slices.Equal(got, want) {
			t.Errorf("%s went through %v, want %v", id, got, want)
		}
	}
}

func TestSaveCannotChangeAStatus(t *testing.T) {
	s := openNew(t)
	r := add(t, s, Run{ID: "a"}, "")
	r.Status = Success
	if err := s.Save(r); err == nil {
		t.Error("the run was saved")
	}
	if stored, err := s.Find("a"); err != nil || stored.Status != Queued {
		t.Errorf("stored as %+v, %v", stored, err)
	}
}

func TestAFailedContinueChangesNothing(t *testing.T) {
	s := openNew(t)
	r := add(t, s, Run{ID: "a"}, "")
	r.EndedAt = new(time.Now())
	if err := s.Continue(Job{Run: r}, r, Ending{Status: Error}, &Run{ID: "a"}); err == nil {
		t.Fatal("an id was used twice")
	}
	if job, _ := s.Job(r); job != nil || !slices.Equal(statusesOf(t, s, "a"), []Status{Queued}) {
		t.Errorf("job %+v, statuses %v", job, statusesOf(t, s, "a"))
	}
}

func TestAJobIsStoredWithoutSecretsUntilItsTaskIsDeleted(t *testing.T) {
	s := openNew(t)
	job := Job{Run: &Run{ID: "a", Task: "a", Title: "KEY", Options: Options{Model: "small"}}, Prompt: "use KEY", Request: "KEY", Typed: "KEY",
		Budget: 4096, Policy: Policy{Check: "test KEY", Attempts: 3}, Retry: RetryState{Backends: []string{"x", "y"}, FailedChecks: 2}}
	unstarted := Job{Run: &Run{ID: "b"}}
	if err := errors.Join(s.SaveJob(job.Scrubbed(strings.NewReplacer("KEY", "***").Replace)), s.SaveJob(unstarted)); err != nil {
		t.Fatal(err)
	}
	r := add(t, s, *job.Run, "")
	if err := s.DeleteUnstartedJobs(time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	stored, err := s.Job(&Run{ID: "later", Lead: "a"})
	if err != nil || stored.Prompt != "use ***" || stored.Run.Model != "small" || stored.Policy.Attempts != 3 || !reflect.DeepEqual(stored.Retry, job.Retry) {
		t.Fatalf("stored %+v, %v", stored, err)
	}
	if data, _ := json.Marshal(stored); strings.Contains(string(data), "KEY") || job.Run.Title != "KEY" {
		t.Errorf("stored %s, and left the original's title as %s", data, job.Run.Title)
	}
	r.EndedAt = new(time.Now())
	if err := errors.Join(s.End(r, Ending{Status: Success}), s.DeleteTask("a")); err != nil {
		t.Fatal(err)
	}
	for _, r := range []*Run{r, unstarted.Run} {
		if left, _ := s.Job(r); left != nil || len(statusesOf(t, s, r.ID)) > 0 {
			t.Errorf("%s is still stored", r.ID)
		}
	}
}
