package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"handoff/e2e/browser"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/store"
	"handoff/internal/task"
	"handoff/internal/workspace"
)

// These tests call the page's routes without a browser.

// An api is a rig's `handoff web`.
type api struct {
	t    *testing.T
	link string
}

func serveAPI(t *testing.T, r *rig.Rig) api {
	stopRunsAtEnd(t, r)
	return api{t, browser.Serve(t, r).Link}
}

// try decodes a route's data into result, and returns its error's text.
func (a api) try(method, route string, body, result any) string {
	data, _ := json.Marshal(body)
	request, _ := http.NewRequest(method, a.link+"api/"+route, bytes.NewReader(data))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer := struct {
		Data  any
		Error string
	}{Data: result}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return err.Error()
	}
	return answer.Error
}

func (a api) call(method, route string, body, result any) {
	a.t.Helper()
	if problem := a.try(method, route, body, result); problem != "" {
		a.t.Fatalf("%s %s: %s", method, route, problem)
	}
}

func (a api) changes(id string) (work task.Work) {
	a.t.Helper()
	a.call("GET", "tasks/"+id+"/changes", nil, &work)
	return work
}

type object = map[string]any

// patchOf returns the files as gitPatch does.
func patchOf(files []task.FileDiff) (lines []string) {
	for _, f := range files {
		counts := fmt.Sprintf("%d\t%d", f.Added, f.Removed)
		if f.Binary {
			counts = "-\t-"
		}
		lines = append(lines, counts+"\t"+f.OldPath+"\t"+f.Path)
	}
	return lines
}

// gitPatch returns the counts and the names of each file of a `git diff`.
func gitPatch(r *rig.Rig, args ...string) (lines []string) {
	fields := strings.Split(r.Run("git", append([]string{"diff", "-M", "--numstat", "-z"}, args...)...), "\x00")
	for ; len(fields) > 1; fields = fields[1:] {
		parts := strings.SplitN(fields[0], "\t", 3)
		old, path := "", parts[2]
		if path == "" {
			old, path, fields = fields[1], fields[2], fields[2:]
		}
		lines = append(lines, strings.Join([]string{parts[0], parts[1], old, path}, "\t"))
	}
	return lines
}

func TestChangesEqualsWhatApplyAndLandDo(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"apply", "land"} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			r := scriptedRig(t)
			for _, name := range []string{"old.txt", "run.sh", "gone.txt", "link", "mine.txt"} {
				r.Write(name, strings.Repeat(name+"\n", 5))
			}
			r.Run("git", "add", ".")
			r.Run("git", "commit", "-qm", "Add files")
			r.Write("mine.txt", "not the task's\n")
			r.Run("handoff", "run", "--worktree", "--text", `run git mv old.txt "新 name.txt" && chmod +x run.sh && git commit -qam Rename
run mkdir "plan b"; echo '-- a' > "plan b/notes.txt"; seq 250000 > large.txt; echo next > 'm"next.txt'; printf 'a\0b' > data.bin
run rm gone.txt link; ln -s README.md link; echo more >> README.md`)
			id, a := r.Show().Task, serveAPI(t, r)
			r.Write("later.txt", "the user's\n")
			r.Run("git", "add", "later.txt")
			r.Run("git", "commit", "-qm", "Go on meanwhile")
			before := strings.TrimSpace(r.Run("git", "rev-parse", "HEAD"))

			work := a.changes(id)
			files := map[string]task.FileDiff{}
			for _, f := range work.Files {
				files[f.Path] = f
			}
			if large := files["large.txt"]; large.Added != 250_000 || !large.Cut || len(large.Hunks) > 200_000 || !strings.Contains(files[`m"next.txt`].Hunks, "+next") {
				t.Errorf("the large file has %d lines and %d bytes of hunks, and the next is %+v", large.Added, len(large.Hunks), files[`m"next.txt`])
			}
			if files["新 name.txt"].OldPath != "old.txt" || files["run.sh"].Mode != "100755" || files["link"].Mode != "120000" || !strings.Contains(files["plan b/notes.txt"].Hunks, "+-- a") {
				t.Errorf("the files are %q, with %+v", patchOf(work.Files), files["run.sh"])
			}

			a.call("POST", "tasks/"+id+"/"+action, object{}, nil)
			if r.Read("mine.txt") != "not the task's\n" {
				t.Error("the user's own change is gone")
			}
			r.Run("git", "add", "--", ".", ":!mine.txt")
			if done := gitPatch(r, "--cached", before); !slices.Equal(done, patchOf(work.Files)) {
				t.Errorf("Changes showed\n%q\nbut git has\n%q", patchOf(work.Files), done)
			}
			after, actions := a.changes(id), r.Show().Actions
			if len(actions) != 1 || string(actions[0].Kind) != action || !slices.Equal(patchOf(after.Files), patchOf(work.Files)) {
				t.Errorf("afterwards the actions are %+v, and the files %q", actions, patchOf(after.Files))
			}
			if action == "land" {
				var subjects string
				for _, commit := range work.Commits {
					subjects += commit.Subject + "\n"
				}
				if landed := r.Run("git", "log", "--reverse", "--format=%s", before+".."); landed != subjects || len(work.Commits) != 2 || after.Outcome != workspace.Landed {
					t.Errorf("Changes showed the commits\n%sbut these landed:\n%sIt now says %q", subjects, landed, after.Outcome)
				}
				return
			}
			r.Run("handoff", "resume", id, "--text", "write README.md again\nrun rm data.bin")
			var applied []workspace.Change
			work = a.changes(id)
			waiting := slices.DeleteFunc(work.Files, func(f task.FileDiff) bool { return f.Applied })
			a.call("POST", "tasks/"+id+"/apply", nil, &applied)
			if len(waiting) != 1 || len(work.Undone) != 1 || !slices.Equal(applied, []workspace.Change{waiting[0].Change, {Path: work.Undone[0], Kind: workspace.Deleted}}) {
				t.Errorf("%q were not applied yet and %q undone, but the second Apply brought %v", patchOf(waiting), work.Undone, applied)
			}
		})
	}
}

func TestChangesHasTheWorkThatATaskBuildsOn(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Run("handoff", "run", "--worktree", "--text", "write tea.txt green")
	r.Run("handoff", "run", "--after", r.Show().Task, "--text", "write cup.txt full")
	id, a := r.Show().Task, serveAPI(t, r)
	before := strings.TrimSpace(r.Run("git", "rev-parse", "HEAD"))
	work := a.changes(id)
	a.call("POST", "tasks/"+id+"/land", object{}, nil)
	if done := gitPatch(r, before, "HEAD"); len(done) != 2 || !slices.Equal(done, patchOf(work.Files)) {
		t.Errorf("Changes showed\n%q\nbut git has\n%q", patchOf(work.Files), done)
	}
	var subjects string
	for _, commit := range work.Commits {
		subjects += commit.Subject + "\n"
	}
	if landed := r.Run("git", "log", "--reverse", "--format=%s", before+".."); landed != subjects {
		t.Errorf("Changes showed the commits\n%sbut these landed:\n%s", subjects, landed)
	}
}

func TestARepeatedMessageStartsOneRun(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	a := serveAPI(t, r)
	var runs [3]store.Run
	var group sync.WaitGroup
	for i := range runs {
		group.Go(func() {
			if problem := a.try("POST", "tasks", object{"id": "one", "prompt": "say Hello"}, &runs[i]); problem != "" {
				t.Error(problem)
			}
		})
	}
	group.Wait()
	var afterRestart store.Run
	serveAPI(t, r).call("POST", "tasks", object{"id": "one", "prompt": "say Hello"}, &afterRestart)
	a.call("POST", "tasks", object{"id": "two", "prompt": "say Hello"}, nil)
	if all := r.Runs(); len(all) != 2 || slices.ContainsFunc(append(runs[:], afterRestart), func(run store.Run) bool { return run.ID != all[0].ID }) {
		t.Errorf("two messages started %d runs, and the first was answered with %+v", len(all), runs)
	}
}

func TestASwitchSendsOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Run("handoff", "run", "--text", "say First")
	id, a := r.Show().Task, serveAPI(t, r)
	request := object{"source": id, "backend": "helper", "mode": "review", "access": "full"}
	preview := func() {
		var shown struct{ Digest string }
		a.call("POST", "switches/preview", request, &shown)
		request["shown"] = shown.Digest
	}
	preview()
	r.Run("handoff", "resume", id, "--text", "say Second")
	if problem := a.try("POST", "switches", request, nil); !strings.Contains(problem, "moved on") || len(r.Runs()) != 2 {
		t.Errorf("a switch with an old preview gets %q", problem)
	}
	preview()
	var review store.Run
	a.call("POST", "switches", request, &review)
	if review.Access != access.ReadOnly {
		t.Errorf("the review has access %s", review.Access)
	}
}
