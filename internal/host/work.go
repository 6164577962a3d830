package host

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/store"
	"handoff/internal/transfer"
	"handoff/internal/workspace"
)

// pieceSize is the most that one Data notification carries.
const pieceSize = 256 << 10

// Outgoing is an export that is about to be sent.
type Outgoing struct {
	Work *workspace.Outgoing
	Have []string // the commits that the other side has
	Key  string   // of the task
	// Checkpoint is the task's history, if the other side needs it. Roots are as in a transfer.Manifest.
	Checkpoint []byte
	Roots      []string
}

// WriteTo sends the export to a peer. temp is a folder for temporary files.
func (o Outgoing) WriteTo(ctx context.Context, peer *jsonrpc.Peer, temp string) error {
	dir, err := os.MkdirTemp(temp, "export")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	e := transfer.Export{Manifest: transfer.Manifest{ExportedAt: time.Now(), Keys: []string{o.Key}, Roots: o.Roots}, Checkpoint: o.Checkpoint}
	have := slices.DeleteFunc(append([]string{}, o.Have...), func(id string) bool { return !workspace.IsCommitID(id) })
	if err := e.WriteBundle(ctx, filepath.Join(dir, "bundle"), o.Work, have); err != nil {
		return err
	}
	w := bufio.NewWriterSize(pieceWriter{peer}, pieceSize)
	if _, err := transfer.Write(w, e); err != nil {
		return err
	}
	return w.Flush()
}

type pieceWriter struct{ peer *jsonrpc.Peer }

func (w pieceWriter) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, pieceSize) {
		if w.peer.Notify(Data, Piece{piece}) != nil {
			return 0, jsonrpc.ErrClosed
		}
	}
	return len(p), nil
}

// Send sends the export that the next request is about.
func (c *Conn) Send(ctx context.Context, o Outgoing, temp string) error {
	err := o.WriteTo(ctx, c.peer, temp)
	if errors.Is(err, jsonrpc.ErrClosed) {
		return cmp.Or(context.Cause(ctx), c.lost())
	}
	return err
}

// A Download collects the pieces of an export in a file.
type Download struct {
	*os.File
	size int
}

// NewDownload returns a download in a new folder under temp. The caller must call Remove.
func NewDownload(temp string) (*Download, error) {
	dir, err := os.MkdirTemp(temp, "download")
	if err != nil {
		return nil, err
	}
	f, err := os.Create(filepath.Join(dir, "export"))
	return &Download{File: f}, err
}

// Add adds the piece in a Data notification. Reading starts at the first piece.
func (d *Download) Add(params jsonrpc.Raw) error {
	piece := jsonl.As[Piece](params) // the export's hash shows a piece that is missing
	if d.size+len(piece.Bytes) > transfer.MaxSize {
		return transfer.ErrTooLarge
	}
	n, err := d.WriteAt(piece.Bytes, int64(d.size))
	d.size += n
	return err
}

// Receive checks the export, and adds its commits to the repository that holds dir.
func (d *Download) Receive(ctx context.Context, dir string, managed bool) (*workspace.Incoming, error) {
	e, err := transfer.Read(ctx, d, filepath.Dir(d.Name()))
	if err != nil {
		return nil, err
	}
	if e.Commits == nil {
		return nil, errors.New("the export holds no code")
	}
	return workspace.Receive(ctx, workspace.ReceiveOptions{Commits: *e.Commits, Bundle: e.Bundle, LFS: e.LFS, Limit: transfer.MaxSize,
		Dir: dir, Managed: managed, Related: true})
}

// Remove deletes the download's folder.
func (d *Download) Remove() {
	d.Close()
	os.RemoveAll(filepath.Dir(d.Name()))
}

// Fetch adds the commits of r's work to the repository of its worktree w, and moves no ref.
// It also returns the host's warnings of what stays there.
func (c *Conn) Fetch(ctx context.Context, r *store.Run, w *workspace.Worktree, inProgress bool, temp string) (in *workspace.Incoming, warnings []string, err error) {
	download, err := NewDownload(temp)
	if err != nil {
		return nil, nil, err
	}
	defer download.Remove()
	remote := r.State.Remote
	wanted := Wanted{Run: remote.Lead, Have: []string{remote.Tip, remote.Branch}, InProgress: inProgress}
	if err := c.callWith(ctx, Fetch, wanted, &warnings, download.Add); err != nil {
		return nil, nil, err
	}
	if in, err = download.Receive(ctx, w.Origin, false); err != nil {
		return nil, nil, fmt.Errorf("the work from host %s is refused: %w", c.Name, err)
	}
	in.Received = []string{remote.Tip} // it began from that, even if the agent has rewritten it
	return in, warnings, nil
}

// TaskOf returns the name under which a host knows t, whose worktree is c.
func TaskOf(t store.Task, c *workspace.Checkout) (Task, error) {
	repository, err := c.RepositoryID()
	return Task{Repository: repository, Key: t[0].UUID}, err
}
