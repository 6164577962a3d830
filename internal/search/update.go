package search

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/stamp"
	"handoff/internal/store"
)

const (
	// A transaction takes the sources that were read in this time, or this much compressed text.
	batchTime  = 500 * time.Millisecond
	batchBytes = 2 << 20
	// An update of this many sources or bytes shows its progress.
	longUpdateSources = 100
	longUpdateBytes   = 20 << 20
	// maxRounds is how often a source is read if another process keeps changing it.
	maxRounds = 4
)

// workers is how many sources are read at once. More would only wait for the one writer.
func workers() int { return min(runtime.GOMAXPROCS(0), 4) }

// update makes the index agree with the sources of some kinds.
func (x *index) update(ctx context.Context, progress Progress, kinds []kind) error {
	var changed []source
	var unlisted []int64
	for _, k := range kinds {
		// The stamps are read first, so that none is of a source that is newer than the listing.
		listed, err := x.stamps(ctx, k)
		if err != nil {
			return err
		}
		isNew := func(s stamp.Stamp) bool {
			_, known := listed[s]
			listed[s] = true
			return !known
		}
		var sources []source
		if k == transcripts {
			if sources, err = listTranscripts(ctx, x.service, isNew); err != nil {
				return err
			}
		} else if sources, err = listRuns(x.service, isNew); err != nil {
			x.service.Warnf("the latest tasks are not searched: %v", err)
			continue
		}
		changed = append(changed, sources...)
		for s, seen := range listed {
			if !seen {
				unlisted = append(unlisted, int64(s))
			}
		}
	}
	// In different orders, processes that update at once share the work.
	rand.Shuffle(len(changed), func(i, j int) { changed[i], changed[j] = changed[j], changed[i] })
	for round := 0; round < maxRounds && len(changed) > 0; round++ {
		var err error
		if changed, err = x.readAndStore(ctx, changed, progress); err != nil {
			return err
		}
	}
	return x.removeStamps(ctx, unlisted)
}

// stamps returns the stamps of the stored sources of a kind, each as false.
func (x *index) stamps(ctx context.Context, k kind) (map[stamp.Stamp]bool, error) {
	var count int
	var list string // one row is several times faster to fetch than thousands
	err := x.db.QueryRowContext(ctx, `SELECT count(*), coalesce(group_concat(stamp, ' '), '') FROM sources WHERE kind = ?`, k).Scan(&count, &list)
	stamps := make(map[stamp.Stamp]bool, count)
	for number := range strings.FieldsSeq(list) {
		n, _ := strconv.ParseInt(number, 10, 64) // a damaged one matches no source
		stamps[stamp.Stamp(n)] = false
	}
	return stamps, err
}

// A change is a source's new content. It has no document if there is nothing to store.
type change struct {
	source
	*document
	base row // the source's row before it was read
	err  error
}

// readAndStore reads sources in parallel and stores them in batches. It returns those that
// another process changed in the meantime.
func (x *index) readAndStore(ctx context.Context, sources []source, progress Progress) (conflicts []source, err error) {
	ctx, stop := context.WithCancel(ctx)
	changes := make(chan change, 256)
	var reading sync.WaitGroup
	var next atomic.Int64
	for range workers() {
		reading.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(sources)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				select {
				case changes <- x.read(ctx, sources[i]):
				case <-ctx.Done():
				}
			}
		})
	}
	defer reading.Wait()
	defer stop()

	if progress == nil || !isLong(sources) {
		progress = func(int, int) {}
	}
	progress(0, len(sources))
	for done := 0; done < len(sources); {
		batch, err := nextBatch(ctx, changes, len(sources)-done)
		if err != nil {
			return nil, err
		}
		rejected, err := x.store(ctx, batch)
		if err != nil {
			return nil, err
		}
		conflicts, done = append(conflicts, rejected...), done+len(batch)
		progress(done, len(sources))
	}
	return conflicts, nil
}

func isLong(sources []source) bool {
	var size int64
	for _, src := range sources {
		size += src.size
	}
	return len(sources) >= longUpdateSources || len(sources) > 2 && size >= longUpdateBytes
}

// nextBatch collects at most limit changes for one transaction.
func nextBatch(ctx context.Context, changes <-chan change, limit int) (batch []change, err error) {
	timeout := time.After(batchTime)
	for size := 0; len(batch) < limit && size < batchBytes; {
		select {
		case c := <-changes:
			if c.err != nil {
				return nil, c.err
			}
			batch, size = append(batch, c), size+c.packedSize()
		case <-timeout:
			return batch, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return batch, nil
}

// read reads a source, from its bookmark if it has only grown. A source that cannot be read
// keeps its old stamp, so it is removed, and the next update tries it again.
func (x *index) read(ctx context.Context, src source) change {
	c := change{source: src, document: &document{redactor: x.redactor}}
	c.base, c.err = findRow(ctx, x.db, src.key)
	if c.err != nil || c.base.stamp == int64(src.stamp) {
		return change{err: c.err}
	}
	if err := x.resume(ctx, c); err != nil {
		return change{err: err}
	}
	found, err := src.scan(ctx, c.bookmark, c.document)
	if errors.Is(err, harness.ErrRescan) {
		c.document = &document{redactor: x.redactor}
		found, err = src.scan(ctx, harness.Bookmark{}, c.document)
	}
	if err == nil {
		err = c.finish(src, found)
	}
	if err == nil {
		return c
	}
	if ctx.Err() == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, store.ErrNoRun) {
		x.service.Warnf("not searched: %v", err)
	}
	return change{}
}

// resume sets c's document to go on from the stored position, if that still holds.
func (x *index) resume(ctx context.Context, c change) error {
	p := jsonl.As[position]([]byte(c.base.position))
	if p.Fingerprint == 0 || c.size <= p.Size || fingerprint(c.path, p.Offset) != p.Fingerprint {
		return nil
	}
	var packed packedChunk
	err := x.db.QueryRowContext(ctx, `SELECT entries, responses FROM sources JOIN chunks ON source = sources.id JOIN contents ON chunk = chunks.id
		WHERE sources.id = ? AND stamp = ? AND number = ?`, c.base.id, c.base.stamp, p.Chunk).Scan(&packed.entries, &packed.responses)
	if errors.Is(err, sql.ErrNoRows) { // another process has just changed it
		return nil
	} else if err != nil {
		return err
	}
	stored, err := packed.unpack()
	if err != nil {
		return err
	}
	return c.document.resume(p, stored)
}
