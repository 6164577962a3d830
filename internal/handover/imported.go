package handover

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/transfer"
)

// Two machines give their runs the same ids, and a checkpoint tells its segments apart by
// them. So in an export, a run's id is followed by "@" and the start of its UUID. An import
// takes that off the runs of its own home.

func exportedID(r *store.Run) string { return r.ID + "@" + text.Head(r.UUID, 8) }

// Export returns the history as the checkpoint of an export.
func (h *History) Export(ctx context.Context, s *service.Service) ([]byte, error) {
	c, err := h.newCheckpoint(ctx, s, checkpoint.Header{})
	if err != nil {
		return nil, err
	}
	data, err := checkpoint.Marshal(c)
	if err != nil {
		return nil, err
	}
	return transfer.RewriteStrings(data, func(id string) string {
		if !isRunID(id) {
			return id
		}
		if _, r, err := s.Runs().Find(id); err == nil {
			return exportedID(r)
		}
		return id + "@pruned"
	})
}

func isRunID(s string) bool {
	return len(s) < 200 && !strings.ContainsAny(s, "@ \n") && store.Number(s) != 0
}

// ReadExported returns an export's checkpoint as it is, or nil if it has none. dir is a
// folder for temporary files.
func ReadExported(e *transfer.Export, dir string) (*checkpoint.Checkpoint, error) {
	if e.Checkpoint == nil {
		return nil, nil
	}
	c, err := checkpoint.Store(dir).Add(e.Checkpoint)
	if err != nil {
		return nil, fmt.Errorf("the export's history cannot be read: %w", err)
	}
	return c, nil
}

// ImportHistory saves an export's checkpoint as that of r, which follows the earlier runs of
// its task. It is redacted again, and its paths lead to root. dir is as for ReadExported.
func ImportHistory(ctx context.Context, s *service.Service, e *transfer.Export, earlier store.Task, r *store.Run, root, dir string) error {
	relocate := transfer.Relocator(e.Roots, root)
	data, err := transfer.RewriteStrings(e.Checkpoint, func(value string) string {
		if id, _, ok := strings.Cut(value, "@"); ok && isRunID(id) {
			if _, own, err := s.Runs().Find(id); err == nil && exportedID(own) == value {
				return id
			}
		}
		return relocate(value)
	})
	if err != nil {
		return err
	}
	imported, err := checkpoint.Store(dir).Add(data)
	if err != nil {
		return err
	}
	builder := checkpoint.NewBuilder(s.Redactor())
	builder.Inherit(imported)
	// A session may have gone on since an earlier export, and a builder keeps the first version of
	// one that it is given. So here the new export comes first, and replaces the earlier runs.
	if earlier != nil && earlier.BeganElsewhere() {
		h, err := Read(ctx, s, Source{Task: earlier})
		if err != nil {
			return err
		}
		own, err := h.builder.Checkpoint(checkpoint.Header{}, nil)
		if err != nil {
			return err
		}
		builder.Inherit(own)
	}
	source := imported.Source
	source.Dir = r.Cwd
	c, err := builder.Checkpoint(checkpoint.Header{Task: r.Task, Source: source}, workspaceState(ctx, s, r.Cwd))
	if err != nil {
		return err
	}
	if err := s.Checkpoints().Save(c); err != nil {
		return err
	}
	r.Checkpoint, r.Title = c.ID, cmp.Or(c.Title, r.Title)
	return nil
}

// ReadAt returns when the history was read. What happened later is not in it.
func (h *History) ReadAt() time.Time { return h.readAt }
