package checkpoint

import "handoff/internal/plumbing/atomicfile"

// Marshal returns c in the form in which it is stored.
func Marshal(c *Checkpoint) ([]byte, error) { return c.encode() }

// Add stores what Marshal returned, in this release or an earlier one, and loads it.
func (s Store) Add(data []byte) (*Checkpoint, error) {
	id := contentID(data)
	if err := atomicfile.Write(s.path(id), data); err != nil {
		return nil, err
	}
	return s.Load(id)
}
