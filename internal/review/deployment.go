// Package review answers questions about a deployment from what it has stored: how each resource
// stands, what was decided and why, and what a month has saved.
package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tiercast/internal/resource"
	"tiercast/internal/state"
	"tiercast/internal/store"
)

// ErrNeverRan is the answer of a storage in which no tick has left a trace.
var ErrNeverRan = errors.New("no tick has run on this storage: check --storage, or run tiercast doctor")

// Deployment is a deployment's storage as of its latest tick. Nothing here depends on the reader's clock.
type Deployment struct {
	store     store.Store
	heartbeat state.Heartbeat
	resources []*state.Resource
}

// Open reads a deployment's latest state.
func Open(ctx context.Context, s store.Store) (*Deployment, error) {
	heartbeat, err := state.ReadHeartbeat(ctx, s)
	if err != nil && !errors.Is(err, state.ErrDamaged) {
		return nil, err
	}
	resources, err := state.ReadResources(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, r := range resources {
		heartbeat.Time = max(heartbeat.Time, r.Last.Time)
	}
	if heartbeat.Time == 0 {
		return nil, ErrNeverRan
	}
	return &Deployment{s, heartbeat, resources}, nil
}

// find returns the one resource that a person means by a name, a group and name, or an ID.
func (d *Deployment) find(typed string) (*state.Resource, error) {
	matches := slices.DeleteFunc(slices.Clone(d.resources), func(r *state.Resource) bool { return !r.ID.Is(typed) })
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("no resource is named %q: tiercast status lists them, and the settings' kinds, select and exclude choose them", typed)
	case 1:
		return matches[0], nil
	default:
		name := d.Name(matches[0].ID)
		return nil, fmt.Errorf("%d resources are named %q: write one like %s", len(matches), typed, name)
	}
}

// Name returns the shortest spelling that tells a resource from the others.
func (d *Deployment) Name(id resource.ID) string {
	name := id.Name()
	for _, longer := range []string{id.Group() + "/" + id.Name(), string(id)} {
		if !slices.ContainsFunc(d.resources, func(r *state.Resource) bool {
			return r.ID != id && strings.HasSuffix(string(r.ID), id.Name()) && r.ID.Is(name)
		}) {
			break
		}
		name = longer
	}
	return name
}
