package main

import (
	"testing"

	"tiercast/internal/series"
	"tiercast/internal/settings"
	"tiercast/internal/synthetic"
)

func TestAnObjectiveHalvesTheMinutesThatMissIt(t *testing.T) {
	evening := trial{
		start: synthetic.Monday + 17*series.Hour, length: 3 * series.Hour, past: 2 * series.Day, seed: 1,
		workloads: []workload{{synthetic.Shop, synthetic.Bursty, settings.Both, "P1v3x14"}},
	}
	outcomes, err := evening.run(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, class := range []settings.Class{settings.Gold, settings.Silver, settings.Bronze} {
		with, without := outcomes[arm{class, true}], outcomes[arm{class, false}]
		if 2*with.missed >= without.missed || with.bill >= with.fixedBill || with.restarts > settings.Default().Defaults.RestartsPerDay {
			t.Errorf("%s: %+v with an objective, and %+v without", class, with, without)
		}
	}
	if gold, bronze := outcomes[arm{settings.Gold, true}], outcomes[arm{settings.Bronze, true}]; gold.missed > bronze.missed || gold.bill <= bronze.bill {
		t.Errorf("gold (%+v) should be given more than bronze (%+v)", gold, bronze)
	}
}
