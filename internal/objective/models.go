package objective

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"tiercast/internal/latency/hosted"
	"tiercast/internal/resource"
	"tiercast/internal/series"
	"tiercast/internal/store"
)

const (
	blob    = "objectives/models.json"
	version = 1
)

// ErrDamaged is wrapped around stored models that cannot be used. The next training replaces them.
var ErrDamaged = errors.New("damaged")

// Fitted is an app's model, with when it was fitted.
type Fitted struct {
	At    series.Minute `json:"at"`
	Model *hosted.Model `json:"model"`
}

type document struct {
	Version int                    `json:"version"`
	Apps    map[resource.ID]Fitted `json:"apps"`
}

// Models holds the published model of each app that has an objective. Goroutines may share it.
type Models struct {
	store store.Store

	mu   sync.RWMutex // guards what follows
	held store.Version
	apps map[resource.ID]Fitted
}

// NewModels returns models that have read nothing yet.
func NewModels(s store.Store) *Models { return &Models{store: s} }

// Refresh picks up newly published models, with one read. On an error it keeps those that it has.
func (m *Models) Refresh(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	data, latest, err := m.store.Read(ctx, blob, m.held)
	switch {
	case errors.Is(err, store.ErrUnchanged):
		return nil
	case errors.Is(err, store.ErrNotFound):
		m.held, m.apps = store.Absent, nil
		return nil
	case err != nil:
		return fmt.Errorf("reading %s: %w", blob, err)
	}
	var stored document
	err = json.Unmarshal(data, &stored)
	if stored.Version > version {
		return fmt.Errorf("%s was written by a later release: upgrade this one", blob)
	}
	m.held = latest
	sound := err == nil && stored.Version > 0
	for _, app := range stored.Apps {
		sound = sound && app.Model != nil && app.Model.Sound()
	}
	if !sound {
		return fmt.Errorf("%s is %w: the next run of TrainModels replaces it", blob, ErrDamaged)
	}
	m.apps = stored.Apps
	return nil
}

// Of returns an app's model, or the zero value.
func (m *Models) Of(app resource.ID) Fitted {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.apps[app]
}

// Publish replaces all models, unless others have been published since the last Refresh.
func (m *Models) Publish(ctx context.Context, apps map[resource.ID]Fitted) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	data, err := json.Marshal(document{version, apps})
	if err == nil {
		m.held, err = m.store.Write(ctx, blob, data, m.held)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", blob, err)
	}
	m.apps = apps
	return nil
}
