// Package state is what Tiercast remembers in storage between ticks. docs/architecture.md lists
// the blobs.
package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"tiercast/internal/store"
)

// version is that of the JSON documents that this release writes.
const version = 1

// ErrDamaged is wrapped around a blob that cannot be decoded.
var ErrDamaged = errors.New("damaged")

type document[T any] struct {
	Version int `json:"version"`
	Content T   `json:"content"`
}

// Stored is a document with the version of the blob that it came from. The zero value is that of a
// blob that does not exist.
type Stored[T any] struct {
	Value   T
	Version store.Version
}

// refresh reads the blob if it has changed. One that does not exist reads as the zero value.
func (d *Stored[T]) refresh(ctx context.Context, s store.Store, name string) (changed bool, err error) {
	data, latest, err := s.Read(ctx, name, d.Version)
	switch {
	case errors.Is(err, store.ErrUnchanged):
		return false, nil
	case errors.Is(err, store.ErrNotFound):
		*d = Stored[T]{}
		return true, nil
	case err != nil:
		return false, fmt.Errorf("reading %s: %w", name, err)
	}
	var stored document[T]
	switch err := json.Unmarshal(data, &stored); {
	case stored.Version > version:
		return false, fmt.Errorf("%s was written by a later release: upgrade this one", name)
	case err != nil || stored.Version == 0:
		// The version is kept, so that a caller who can repair the blob may replace it.
		*d = Stored[T]{Version: latest}
		return true, fmt.Errorf("%s is %w", name, ErrDamaged)
	}
	*d = Stored[T]{stored.Content, latest}
	return true, nil
}

// save writes the document unless the blob has changed since it was read.
func (d *Stored[T]) save(ctx context.Context, s store.Store, name string) (err error) {
	d.Version, err = write(ctx, s, name, &d.Value, d.Version)
	if err != nil {
		d.Version = store.Absent // so that the next refresh reads what really is there
	}
	return err
}

func read[T any](ctx context.Context, s store.Store, name string) (value T, found bool, err error) {
	var d Stored[T]
	_, err = d.refresh(ctx, s, name)
	return d.Value, d.Version != store.Absent, err
}

func write[T any](ctx context.Context, s store.Store, name string, value T, expected store.Version) (store.Version, error) {
	data, err := json.Marshal(document[T]{version, value})
	if err == nil {
		expected, err = s.Write(ctx, name, data, expected)
	}
	if err != nil {
		return store.Absent, fmt.Errorf("writing %s: %w", name, err)
	}
	return expected, nil
}
