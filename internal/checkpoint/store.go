package checkpoint

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/workspace"
)

// IDPrefix begins every checkpoint's id. The rest is the start of the SHA-256
// of its file.
const IDPrefix = "cp-"

const fileSuffix = ".jsonl"

// ErrNotFound is wrapped by the error for an id that matches no checkpoint.
var ErrNotFound = errors.New("no such checkpoint")

// A Store is the path of a folder of checkpoints. Each is a file of two JSON
// lines, its header and its body.
type Store string

func (s Store) path(id string) string { return filepath.Join(string(s), id+fileSuffix) }

func (c *Checkpoint) write(w io.Writer) error {
	header := c.Header
	header.ID, header.CreatedAt = "", time.Time{}
	if err := jsonl.Write(w, header); err != nil {
		return err
	}
	return jsonl.Write(w, c.storedBody())
}

func (c *Checkpoint) encode() ([]byte, error) {
	var b bytes.Buffer
	err := c.write(&b)
	return b.Bytes(), err
}

// computeID returns the id that Save would give c, without holding its encoding in memory.
func (c *Checkpoint) computeID() (string, error) {
	hash := sha256.New()
	err := c.write(hash)
	return idFromSum(hash.Sum(nil)), err
}

// storedBody returns the body in the checkpoint's own version of the format, so that saving
// a loaded checkpoint keeps its id.
func (c *Checkpoint) storedBody() any {
	if c.Version == 1 {
		body := c.Body
		body.Timeline = nil
		return body
	}
	return struct {
		Segments  []Segment        `json:"legs"`
		Timeline  []Step           `json:"timeline"`
		Workspace *workspace.State `json:"workspace,omitzero"`
		Dropped   Dropped          `json:"dropped"`
	}{c.Segments, c.Timeline, c.Workspace, c.Dropped}
}

func contentID(data []byte) string {
	sum := sha256.Sum256(data)
	return idFromSum(sum[:])
}

func idFromSum(sum []byte) string { return fmt.Sprintf("%s%x", IDPrefix, sum[:10]) }

// Save stores c and sets its ID and CreatedAt. Saving the same content again
// changes nothing, unless the first copy was damaged.
func (s Store) Save(c *Checkpoint) error {
	data, err := c.encode()
	if err != nil {
		return err
	}
	id := contentID(data)
	if stored, _ := os.ReadFile(s.path(id)); !bytes.Equal(stored, data) {
		if err := atomicfile.Write(s.path(id), data); err != nil {
			return err
		}
	}
	header, err := s.header(id)
	c.ID, c.CreatedAt = id, header.CreatedAt
	return err
}

// Load returns the checkpoint whose id is or begins with prefix, with or
// without IDPrefix. It refuses one that does not match its hash.
func (s Store) Load(prefix string) (*Checkpoint, error) {
	id, data, err := s.read(prefix)
	if err != nil {
		return nil, err
	}
	c := new(Checkpoint)
	if c.Header, err = s.header(id); err != nil {
		return nil, err
	}
	_, body, _ := bytes.Cut(data, []byte{'\n'})
	if err := jsonl.Decode(body, &c.Body); err != nil {
		return nil, damagedError(id, err.Error())
	}
	if c.Version == 1 {
		c.Timeline = c.timeline()
	} else {
		c.deriveLists()
	}
	return c, nil
}

// Remove deletes the checkpoint with an id.
func (s Store) Remove(id string) error { return os.Remove(s.path(id)) }

// List returns the headers, newest first. If some files cannot be read, it returns the
// other headers and an error that names those files.
func (s Store) List() ([]Header, error) {
	ids, err := s.ids()
	headers := []Header{}
	for _, id := range ids {
		if header, readErr := s.header(id); readErr != nil {
			err = errors.Join(err, readErr)
		} else {
			headers = append(headers, header)
		}
	}
	slices.SortFunc(headers, func(a, b Header) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return headers, err
}

func (s Store) ids() (ids []string, err error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), fileSuffix); ok && strings.HasPrefix(id, IDPrefix) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func (s Store) read(prefix string) (id string, data []byte, err error) {
	ids, err := s.ids()
	if err != nil {
		return "", nil, err
	}
	hash := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(prefix)), IDPrefix)
	ids = slices.DeleteFunc(ids, func(id string) bool { return hash == "" || !strings.HasPrefix(id, IDPrefix+hash) })
	switch {
	case len(ids) == 0:
		return "", nil, fmt.Errorf("%w: %q\nRun `handoff checkpoint list` to see them.", ErrNotFound, prefix)
	case len(ids) > 1:
		return "", nil, fmt.Errorf("%q begins the ids of %d checkpoints\nGive more of the id.", prefix, len(ids))
	}
	id = ids[0]
	data, err = os.ReadFile(s.path(id))
	if err != nil {
		return "", nil, err
	}
	if contentID(data) != id {
		return "", nil, damagedError(id, "its content does not match its hash")
	}
	return id, data, nil
}

func (s Store) header(id string) (h Header, err error) {
	f, err := os.Open(s.path(id))
	if err != nil {
		return h, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return h, err
	}
	line, err := bufio.NewReader(f).ReadBytes('\n')
	if err != nil {
		return h, damagedError(id, "its header cannot be read")
	}
	// A newer format may fail to decode, so the version is checked before the error.
	err = jsonl.Decode(line, &h)
	switch {
	case h.Version > Version:
		return h, fmt.Errorf("checkpoint %s has format version %d, and this handoff reads up to %d\nUpgrade handoff.", id, h.Version, Version)
	case err != nil:
		return h, damagedError(id, "its header cannot be read")
	}
	h.ID, h.CreatedAt = id, info.ModTime()
	return h, nil
}

func damagedError(id, reason string) error {
	return fmt.Errorf("checkpoint %s is damaged: %s\nMake another from its source with `handoff checkpoint create`.", id, reason)
}
