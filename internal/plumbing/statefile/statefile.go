// Package statefile stores a short list in a JSON file with a format version.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
)

const version = 1

// A List is the path of a file that holds items of type T. The file need not exist.
type List[T any] string

type fileContent[T any] struct {
	Version int `json:"version"`
	Items   []T `json:"items"`
}

// Read returns the items.
func (l List[T]) Read() ([]T, error) {
	source, err := text.ReadFile(string(l), text.MB)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file fileContent[T]
	switch err := json.Unmarshal([]byte(source), &file); {
	case file.Version > version:
		return nil, fmt.Errorf("%s was written by a newer handoff\nUpdate this one.", home.Abbreviate(string(l)))
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w\nCorrect it, or remove it.", home.Abbreviate(string(l)), err)
	}
	return file.Items, nil
}

// Update replaces the items with the result of change. If change fails, the file is
// not modified. Updates hold a lock, so concurrent updates are not lost.
func (l List[T]) Update(change func([]T) ([]T, error)) error {
	dir := filepath.Dir(string(l))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return atomicfile.WithDirLock(dir, func() error {
		items, err := l.Read()
		if err != nil {
			return err
		}
		items, err = change(items)
		if err != nil {
			return err
		}
		data, err := json.MarshalIndent(fileContent[T]{version, append([]T{}, items...)}, "", "  ")
		if err != nil {
			return err
		}
		if len(data) >= text.MB {
			return fmt.Errorf("%s would be over the limit of 1 MB\nRemove some of its entries.", home.Abbreviate(string(l)))
		}
		return atomicfile.Write(string(l), append(data, '\n'))
	})
}
