package workspace

import (
	"context"
	"maps"
	"slices"
)

// A Span is a folder's files before and after some work.
type Span struct{ Before, After Snapshot }

// JoinSpans returns the changes made within the spans, in as few spans as possible.
// What others changed between two spans is left out. A file is in more than one of
// the results only if others changed it between two changes of its own.
func JoinSpans(ctx context.Context, spans []Span, objects string) ([]Span, error) {
	if len(spans) < 2 {
		return spans, nil
	}
	var rounds []map[string]delta // a file's first change is in the first, its second in the next
	lastRound := map[string]int{}
	var stores []string
	var g git
	for _, span := range spans {
		c, err := compare(ctx, span.Before, span.After, objects)
		if err != nil {
			return nil, err
		}
		for _, d := range splitRenames(c.deltas) {
			round, seen := lastRound[d.Path]
			if seen && rounds[round][d.Path].new == d.old {
				d.old = rounds[round][d.Path].old
			} else if seen {
				round++
			}
			if round == len(rounds) {
				rounds = append(rounds, map[string]delta{})
			}
			rounds[round][d.Path], lastRound[d.Path], g = d, round, c.git
		}
		stores = slices.Concat(stores, span.After.Stores, span.Before.Stores)
	}
	var joined []Span
	for _, round := range rounds {
		before, after, err := treesOf(g, slices.Collect(maps.Values(round)))
		if err != nil {
			return nil, err
		}
		root := spans[0].Before.Root
		joined = append(joined, Span{Snapshot{Root: root, Tree: before, Stores: stores}, Snapshot{Root: root, Tree: after, Stores: stores}})
	}
	return joined, nil
}

// treesOf returns two trees that hold only the paths of deltas: their old versions,
// and their new ones.
func treesOf(g git, deltas []delta) (before, after string, err error) {
	var old, changed treeEdit
	for _, d := range deltas {
		if d.old.mode != modeAbsent {
			old.set(d.Path, d.old)
		}
		if d.new.mode != modeAbsent {
			changed.set(d.Path, d.new)
		}
	}
	if before, err = old.write(g); err != nil {
		return "", "", err
	}
	after, err = changed.write(g)
	return before, after, err
}
