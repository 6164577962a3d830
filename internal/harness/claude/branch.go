package claude

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"io"

	"handoff/internal/plumbing/jsonl"
)

// A branchTracker separates the live branch of a transcript from the rewound ones.
//
// Rewinding leaves the old records in the file and gives the new prompt the same parent as
// the old one. So when several prompts follow one message, the last is live, and the
// others and their descendants are not. UUIDs are stored as hashes, so a transcript of
// gigabytes needs only megabytes of memory.
type branchTracker struct {
	seed      maphash.Seed
	rewound   map[uint64]bool // the prompts that were rewound
	discarded map[uint64]bool // for each entry seen, whether it is on a rewound branch
}

func newBranchTracker() *branchTracker {
	return &branchTracker{seed: maphash.MakeSeed(), rewound: map[uint64]bool{}, discarded: map[uint64]bool{}}
}

func (b *branchTracker) hash(uuid string) uint64 { return maphash.String(b.seed, uuid) }

// scan finds the rewound prompts. It parses no reply and no tool result.
func (b *branchTracker) scan(r io.Reader) error {
	nearestMessage := map[uint64]uint64{} // for each entry seen, the nearest message at or before it
	lastPrompt := map[uint64]uint64{}     // for each message, the last prompt after it
	hasParents := false                   // whether entries name their parents at all
	var e entry
	_, err := jsonl.Records(r, func(line []byte) error {
		hasParents = hasParents || bytes.Contains(line, []byte(`parentUuid":"`)) || bytes.Contains(line, []byte(`parentUuid": "`))
		if isReplyOrToolResult(line) {
			return nil
		}
		if err := e.parse(line); err != nil || e.UUID == "" {
			return err
		}
		id, parent := b.hash(e.UUID), b.hash(e.Parent)
		if _, replayed := nearestMessage[id]; replayed {
			return nil
		}
		after := cmp.Or(nearestMessage[parent], parent)
		nearestMessage[id] = id
		switch {
		case e.Type == "assistant" || e.userContent().has("tool_result"):
		case e.Type == "user" && e.prompt() != "":
			if earlier, ok := lastPrompt[after]; ok && hasParents {
				b.rewound[earlier] = true
			}
			lastPrompt[after] = id
		case e.Parent != "" && e.prompt() == "":
			nearestMessage[id] = after // hook output and the like come between a reply and a prompt
		}
		return nil
	})
	return err
}

// isReplyOrToolResult reports, without parsing, whether a line holds one reply or tool
// result and no other entry. The search patterns cannot match inside a JSON string,
// because their quotes would be escaped there.
func isReplyOrToolResult(line []byte) bool {
	head := line[:min(len(line), 512)]
	return (bytes.Contains(head, []byte(`role":"assistant"`)) || bytes.Contains(line, []byte(`_use_id":`))) &&
		bytes.Count(line, []byte(`Uuid":`)) == 1
}

// classify reports whether an entry was seen before (resuming can repeat entries), and
// whether it is on the live branch. Call it with the entries in order.
func (b *branchTracker) classify(e *entry) (replayed, live bool) {
	if e.UUID == "" {
		return false, true
	}
	id := b.hash(e.UUID)
	if _, replayed = b.discarded[id]; !replayed {
		b.discarded[id] = b.rewound[id] || b.discarded[b.hash(cmp.Or(e.Parent, e.LogicalParent))]
	}
	return replayed, !b.discarded[id]
}
