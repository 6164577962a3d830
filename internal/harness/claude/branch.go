package claude

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"io"

	"handoff/internal/plumbing/jsonl"
)

// A branches tells the live branch of a transcript from those that were rewound.
//
// Rewinding leaves the old records in the file and gives the new prompt the old
// one's parent. So of the prompts that follow one message, the last is live, and
// whatever descends from the others is not. Uuids are kept as hashes, which keeps
// a transcript of gigabytes in megabytes.
type branches struct {
	seed    maphash.Seed
	rewound map[uint64]bool // the prompts that were taken back
	dead    map[uint64]bool // for each entry seen, whether it is on such a branch
}

func newBranches() *branches {
	return &branches{seed: maphash.MakeSeed(), rewound: map[uint64]bool{}, dead: map[uint64]bool{}}
}

func (b *branches) key(uuid string) uint64 { return maphash.String(b.seed, uuid) }

// scan finds the rewound prompts. It parses no reply and no tool result.
func (b *branches) scan(r io.Reader) error {
	follows := map[uint64]uint64{} // for each entry seen, the message that it stands after
	latest := map[uint64]uint64{}  // for each message, the last prompt after it
	linked := false                // whether entries name their parents at all
	var e entry
	_, err := jsonl.Records(r, func(line []byte) error {
		linked = linked || bytes.Contains(line, []byte(`parentUuid":"`)) || bytes.Contains(line, []byte(`parentUuid": "`))
		if isAgentsWork(line) {
			return nil
		}
		if err := e.parse(line); err != nil || e.UUID == "" {
			return err
		}
		id, parent := b.key(e.UUID), b.key(e.Parent)
		if _, replayed := follows[id]; replayed {
			return nil
		}
		after := cmp.Or(follows[parent], parent)
		follows[id] = id
		switch {
		case e.Type == "assistant" || e.said().has("tool_result"):
		case e.Type == "user" && e.prompt() != "":
			if earlier, ok := latest[after]; ok && linked {
				b.rewound[earlier] = true
			}
			latest[after] = id
		case e.Parent != "" && e.prompt() == "":
			follows[id] = after // hook output and the like come between a reply and a prompt
		}
		return nil
	})
	return err
}

// isAgentsWork tells, without parsing, a line that holds one reply or tool result
// and no other entry. Inside a string the marks' quotes would be escaped.
func isAgentsWork(line []byte) bool {
	head := line[:min(len(line), 512)]
	return (bytes.Contains(head, []byte(`role":"assistant"`)) || bytes.Contains(line, []byte(`_use_id":`))) &&
		bytes.Count(line, []byte(`Uuid":`)) == 1
}

// place reports whether an entry was seen before, as resuming can replay it, and
// whether it is live. It must be given the entries in order.
func (b *branches) place(e *entry) (replayed, live bool) {
	if e.UUID == "" {
		return false, true
	}
	id := b.key(e.UUID)
	if _, replayed = b.dead[id]; !replayed {
		b.dead[id] = b.rewound[id] || b.dead[b.key(cmp.Or(e.Parent, e.LogicalParent))]
	}
	return replayed, !b.dead[id]
}
