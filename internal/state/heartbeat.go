package state

import (
	"context"
	"errors"
	"fmt"

	"tiercast/internal/resource"
	"tiercast/internal/series"
	"tiercast/internal/settings"
	"tiercast/internal/store"
)

const (
	heartbeatName = "state/heartbeat.json"
	settingsName  = "state/settings.yaml"
)

// Heartbeat tells of the latest tick.
type Heartbeat struct {
	Time      series.Minute `json:"time"`
	Resources int           `json:"resources"`
	Problems  []string      `json:"problems,omitempty"`
	// Tallies let a tick that opens only some shards keep the limits of the whole fleet.
	Tallies map[int]Tally `json:"tallies,omitempty"`
}

// Tally is a shard's part in the fleet's limits.
type Tally struct {
	Resizing    int     `json:"resizing,omitempty"`
	Spent       float64 `json:"spent"`
	HourlyPrice float64 `json:"hourly_price"`
}

// ReadHeartbeat returns the latest heartbeat. Its Time is zero if no tick has run.
func ReadHeartbeat(ctx context.Context, s store.Store) (Heartbeat, error) {
	heartbeat, _, err := read[Heartbeat](ctx, s, heartbeatName)
	return heartbeat, err
}

// Write stores the heartbeat.
func (h Heartbeat) Write(ctx context.Context, s store.Store) error {
	_, err := write(ctx, s, heartbeatName, h, store.AnyVersion)
	return err
}

// ReadSettings returns the settings that the function app runs with, or the defaults if it never ran.
func ReadSettings(ctx context.Context, s store.Store) (*settings.Settings, error) {
	text, _, err := s.Read(ctx, settingsName, store.Absent)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("reading %s: %w", settingsName, err)
	}
	return settings.Parse(text)
}

// WriteSettings keeps a copy of the function app's settings, for the command line.
func WriteSettings(ctx context.Context, s store.Store, current *settings.Settings) error {
	_, err := s.Write(ctx, settingsName, []byte(current.Text), store.AnyVersion)
	return err
}

// Work is a part of one tick: some shards, with their resources as just listed.
type Work struct {
	Time   series.Minute               `json:"time"`
	Shards map[int][]resource.Resource `json:"shards"`
	// Unlisted is why the listing is incomplete, if it is. An absent resource is then not gone.
	Unlisted string `json:"unlisted,omitempty"`
	// MaxResizes and SpendCap are the part's share of the fleet's limits.
	MaxResizes int     `json:"max_resizes"`
	SpendCap   float64 `json:"spend_cap,omitempty"`
}

func workName(part int) string { return fmt.Sprintf("state/work/part-%03d.json", part) }

// ReadWork returns a part of the latest tick that was handed out.
func ReadWork(ctx context.Context, s store.Store, part int) (Work, error) {
	work, found, err := read[Work](ctx, s, workName(part))
	if err == nil && !found {
		err = fmt.Errorf("%s: %w", workName(part), store.ErrNotFound)
	}
	return work, err
}

// Write stores the work for another instance, since a listing does not fit a queue message.
func (w Work) Write(ctx context.Context, s store.Store, part int) error {
	_, err := write(ctx, s, workName(part), w, store.AnyVersion)
	return err
}
