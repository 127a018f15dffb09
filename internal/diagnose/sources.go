package diagnose

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tiercast/internal/catalog"
	"tiercast/internal/diagnose/frame"
	"tiercast/internal/importer"
	"tiercast/internal/metrics"
	"tiercast/internal/resource"
	"tiercast/internal/series"
	"tiercast/internal/state"
	"tiercast/internal/store"
	"tiercast/internal/tabular"
	"tiercast/internal/tabular/tablefile"
)

// Data gathers what is to be diagnosed. The zero value is ready.
type Data struct{ frame.Builder }

// ReadFiles adds the metrics in some files.
func (data *Data) ReadFiles(paths []string, format tabular.Format) error {
	for _, path := range paths {
		if _, err := data.readFile(path, format, path); err != nil {
			return err
		}
	}
	return nil
}

// readFile gives the metrics that name no service to one that is called after a file.
func (data *Data) readFile(path string, format tabular.Format, namesake string) (Period, error) {
	all, err := importer.ReadSeries(path, format)
	if err != nil {
		return Period{}, err
	}
	name := strings.TrimSuffix(filepath.Base(namesake), ".gz")
	first, last := data.AddFile(all, strings.TrimSuffix(name, filepath.Ext(name)))
	if first.IsZero() {
		return Period{}, fmt.Errorf("%s has no metric: give a time column and columns of numbers", path)
	}
	return Period{first, last.Add(time.Second)}, nil
}

// CheckColumns refuses to pick rows by a column that none of the files has, since that picks all.
func CheckColumns(paths []string, format tabular.Format, columns ...string) error {
	format.Where, format.Keep = nil, func(*tabular.Table) []string { return columns }
	missing := slices.Clone(columns)
	for _, path := range paths {
		if len(missing) == 0 {
			break
		}
		t, err := tablefile.Read(path, format)
		if err != nil {
			return err
		}
		missing = slices.DeleteFunc(missing, func(column string) bool { return t.Has(column) })
	}
	if len(missing) > 0 {
		return fmt.Errorf("there is no column %s to pick rows by in %s: check its spelling", missing[0], some(paths))
	}
	return nil
}

// ReadNormal returns the period that a user calls normal, and adds its rows if they are not there
// yet. It is written FROM..TO, or is a file, or is COLUMN=VALUE for rows of the first of the files.
func (data *Data) ReadNormal(text string, files []string, format tabular.Format) (Period, error) {
	if _, err := os.Stat(text); err == nil {
		return data.readFile(text, format, slices.Concat(files, []string{text})[0])
	}
	if column, value, ok := strings.Cut(text, "="); ok && len(files) > 0 {
		where := map[string]string{column: value}
		for other, value := range format.Where {
			if tabular.Key(other) != tabular.Key(column) {
				where[other] = value
			}
		}
		format.Where = where
		if err := CheckColumns(files[:1], format, column); err != nil {
			return Period{}, err
		}
		return data.readFile(files[0], format, files[0])
	}
	start, end, _ := strings.Cut(text, "..")
	from, fromOK := format.Time(start)
	to, toOK := format.Time(end)
	if !fromOK || !toOK {
		return Period{}, fmt.Errorf("--normal %q is no file, no COLUMN=VALUE and no period like 2026-01-05..2026-01-12", text)
	}
	return Period{from, to}, nil
}

// Reach is how much to read from a live source: so many days up to the present, or else up to a few
// hours after an incident.
type Reach struct {
	Days     int
	Incident time.Time
}

func (r Reach) minutes(now series.Minute) (from, to series.Minute) {
	if to = now; !r.Incident.IsZero() {
		to = min(now, series.MinuteOf(r.Incident)+3*series.Hour)
	}
	return to - series.Minute(r.Days)*series.Day, to
}

// ReadDeployment adds the histories that a deployment keeps.
func (data *Data) ReadDeployment(ctx context.Context, s store.Store, reach Reach) error {
	resources, err := state.ReadResources(ctx, s)
	if err != nil {
		return err
	}
	heartbeat, err := state.ReadHeartbeat(ctx, s)
	if err != nil {
		return err
	}
	if len(resources) == 0 {
		return errors.New("this storage holds no resource yet: check --storage, or run tiercast doctor")
	}
	var ids []resource.ID
	for _, r := range resources {
		ids = append(ids, r.ID)
	}
	from, to := reach.minutes(heartbeat.Time + 1)
	histories, err := state.ReadHistories(ctx, s, ids, from, to)
	data.AddHistories(histories)
	return err
}

// ReadAzure adds the metrics of a subscription's resources and apps.
func (data *Data) ReadAzure(ctx context.Context, cloud resource.Cloud, source metrics.Source, reach Reach, now series.Minute) error {
	listing, err := cloud.List(ctx, catalog.Kinds())
	if err != nil {
		return err
	}
	resources := listing.Resources
	facts, err := cloud.Survey(ctx, resources)
	if err != nil {
		return err
	}
	for i, r := range resources {
		resources[i].Facts = facts[r.ID]
	}
	from, to := reach.minutes(now)
	readings, err := source.Read(ctx, metrics.Request{Resources: resources, From: from, To: to})
	data.AddReadings(resources, readings)
	return err
}

// ReadResult reads what an earlier run printed as JSON.
func ReadResult(path string) (*Result, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := tabular.Unzip(file)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	var r Result
	if err := json.NewDecoder(tabular.Decode(content)).Decode(&r); err != nil || r.Version != Version {
		return nil, fmt.Errorf("%s is no diagnosis of version %d: save one with tiercast diagnose --json", path, Version)
	}
	return &r, nil
}
