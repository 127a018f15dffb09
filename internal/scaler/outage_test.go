package scaler_test

import (
	"log/slog"
	"strings"
	"testing"

	"tiercast/internal/registry"
	"tiercast/internal/resource"
	"tiercast/internal/retrain"
	"tiercast/internal/sandbox"
	"tiercast/internal/series"
	"tiercast/internal/state"
	"tiercast/internal/synthetic"
	"tiercast/models"
)

// withModels gives a deployment the forecasts that it has in production.
func (d *deployment) withModels() *registry.Registry {
	live := registry.New(d.config.Store, must(models.Base()), slog.New(slog.DiscardHandler))
	d.config.Models = live
	d.restart(optedIn)
	return live
}

func TestAnOutageAtPeakHoursShrinksNothingAndTheEveningStillDoes(t *testing.T) {
	const thursday = synthetic.Monday + 4*series.Week + 3*series.Day
	const began = thursday + 16*series.Hour + 10
	d := deploy(t, optedIn, sandbox.Config{Now: began - 70, History: 8 * series.Day})
	d.withModels()
	load := sandbox.Synthetic(synthetic.Workload{Shape: synthetic.Office, Seed: 1, Cores: 8, MemoryGiB: 3})
	id := d.Add(sandbox.Resource{Name: "shop", Size: size("P1v3x6"), Apps: []sandbox.App{{Name: "web", Load: load}}})
	d.Schedule(id, sandbox.Outage(began, began+40))
	cores := func() float64 { return d.state(id).Last.Basis.Capacity[series.CPU] }

	d.run(70)
	atPeak, writes := cores(), len(d.Writes())
	d.run(40)
	if last := d.state(id).Last; !strings.Contains(last.Reason, "incident") {
		t.Errorf("during the outage it says %q", last.Reason)
	}
	d.run(20)
	if len(d.Writes()) != writes {
		t.Fatalf("the outage caused %+v", d.Writes()[writes:])
	}
	d.run(4 * 60)
	if cores() > atPeak/2 {
		t.Errorf("it has %v cores at night and had %v at the peak", cores(), atPeak)
	}
	h := must(state.ReadHistories(t.Context(), d.config.Store, d.ids(), began-series.Hour, d.now()))[id]
	for m := began - series.Hour; m < h.End(); m++ {
		if marked := h.Marks.At(m).Has(series.Incident); m >= began && m < began+40 && !marked || (m < began || m > began+60) && marked {
			t.Fatalf("minute %d of the outage is kept out of training: %t", m-began, marked)
		}
	}
}

func TestTrainingFindsTheResourceWhoseLoadComesFirst(t *testing.T) {
	d := deploy(t, optedIn, sandbox.Config{History: 6 * series.Day})
	live := d.withModels()
	load := sandbox.Synthetic(synthetic.Workload{Shape: synthetic.Bursty, Seed: 1, Cores: 6, MemoryGiB: 2})
	front := d.Add(sandbox.Resource{Name: "front", Size: size("P2v3x3"), Load: load})
	worker := d.Add(sandbox.Resource{Name: "worker", Size: size("P2v3x3"), Load: func(m series.Minute) sandbox.Demand { return load(m - 25) }})
	d.run(1)
	for _, id := range d.ids() {
		t.Log(must(retrain.Run(t.Context(), d.config.Store, must(models.Base()), retrain.Job{Model: id, At: d.now()})).Summary)
	}
	d.run(1)
	if lead := live.Lead(worker); lead == nil || lead.From != front || live.Lead(front) != nil {
		t.Errorf("the worker is led by %+v and the front by %+v", lead, live.Lead(front))
	}
}

func (d *deployment) ids() (ids []resource.ID) {
	for _, r := range must(state.ReadResources(d.Context(), d.config.Store)) {
		ids = append(ids, r.ID)
	}
	return ids
}
