package cost_test

import (
	"math"
	"testing"

	"tiercast/internal/catalog"
	"tiercast/internal/cost"
)

func plans(n int, exported bool) cost.Bill {
	return cost.Monthly(cost.Fleet{Resources: map[catalog.Kind]int{catalog.AppService: n}, Exported: exported})
}

func TestExportingAPlanCostsItsRows(t *testing.T) {
	// 20 metrics x 43,800 minutes x 400 bytes is 0.3504 GB, at 2.30 each.
	if got := plans(1, true).Ingestion - plans(1, false).Ingestion; math.Abs(got-0.80592) > 1e-9 {
		t.Errorf("got %v", got)
	}
}
