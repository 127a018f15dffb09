package objective

import (
	"context"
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

// Fitted is an app's model, with when it was fitted.
type Fitted struct {
	At    series.Minute `json:"at"`
	Model *hosted.Model `json:"model"`
}

type document struct {
	Version int                    `json:"version"`
	Apps    map[resource.ID]Fitted `json:"apps"`
}

func (d document) FormatVersion() int { return d.Version }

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
	var stored document
	latest, err := store.ReadJSON(ctx, m.store, blob, m.held, version, &stored)
	switch {
	case errors.Is(err, store.ErrUnchanged):
		return nil
	case errors.Is(err, store.ErrNotFound):
		m.held, m.apps = store.Absent, nil
		return nil
	case err != nil && !errors.Is(err, store.ErrDamaged):
		return err
	}
	m.held = latest
	sound := err == nil
	for _, app := range stored.Apps {
		sound = sound && app.Model != nil && app.Model.Sound()
	}
	if !sound {
		return fmt.Errorf("%s is %w: the next run of TrainModels replaces it", blob, store.ErrDamaged)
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
	latest, err := store.WriteJSON(ctx, m.store, blob, document{version, apps}, m.held)
	if err != nil {
		return err
	}
	m.held, m.apps = latest, apps
	return nil
}
