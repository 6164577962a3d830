package notify

import (
	"bytes"
	"encoding/json"
	"os"
	"time"

	"handoff/internal/plumbing/home"
)

// A Headline is a notice in a few words, for an interface that is open when it happens.
type Headline struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

func latestPath(dir home.Dir) string { return dir.Join("runs", "notify.latest.json") }

// Record makes a notice the one that Latest returns. It keeps none of the task's text.
func Record(dir home.Dir, n Notice) error {
	data, err := json.Marshal(Headline{time.Now(), n.Task + " " + n.summary()})
	if err != nil {
		return err
	}
	// It need not outlast a crash, so the run does not wait for the disk.
	return os.WriteFile(latestPath(dir), data, 0o600)
}

// Latest returns the headline of the newest notice. It is zero if there has been none, or
// while one is being written.
func Latest(dir home.Dir) (h Headline) {
	data, _ := os.ReadFile(latestPath(dir))
	// Of two writers at once, the longer text may leave its end behind the other.
	_ = json.NewDecoder(bytes.NewReader(data)).Decode(&h)
	return h
}
