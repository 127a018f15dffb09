// Package hosted models the response time of an app on the App Service plan that it shares with others.
package hosted

import (
	"math"

	"tiercast/internal/metrics"
	"tiercast/internal/resource"
	"tiercast/internal/series"
)

// The inputs of an app's model. Their order is part of stored models.
const (
	throughput = iota // requests a second
	appCPU            // its part of hostCPU
	appMemory         // GiB
	hostCPU           // as a share of the plan's cores
	hostMemory        // as a share of an instance's memory
	inputs
)

// Minute is one minute in which an app served requests.
type Minute struct {
	At series.Minute
	// Seconds is its mean response time.
	Seconds float64
	Conditions
}

// Conditions are what an app's response time depends on.
type Conditions struct {
	// Rate is its requests a second, and Cores the CPU that it uses.
	Rate  float64 `json:"rate"`
	Cores float64 `json:"cores"`
	// Share is its part of the CPU that the plan's apps use.
	Share     float64 `json:"share"`
	MemoryGiB float64 `json:"memory_gib"`
	// CPU and Memory are the shares of the plan that are in use.
	CPU    float64 `json:"cpu"`
	Memory float64 `json:"memory"`
}

func (c Conditions) row() []float64 {
	return []float64{throughput: c.Rate, appCPU: c.Share * c.CPU, appMemory: c.MemoryGiB, hostCPU: c.CPU, hostMemory: c.Memory}
}

// Minutes returns, oldest first, the minutes for which both an app and its plan have reported.
func Minutes(readings metrics.Readings, plan *resource.Resource, app resource.ID) (minutes []Minute) {
	seconds, requests, workingSet := readings.Of(app, "HttpResponseTime"), readings.Of(app, "Requests"), readings.Of(app, "AverageMemoryWorkingSet")
	cpu, memory := readings.Of(plan.ID, "CpuPercentage"), readings.Of(plan.ID, "MemoryPercentage")
	own, all := cores(readings, app), cores(readings, plan.Apps...)
	for m := seconds.Start; m < seconds.End(); m++ {
		if !(seconds.At(m) > 0 && requests.At(m) > 0 && cpu.At(m) > 0) {
			continue
		}
		c := Conditions{
			Rate: requests.At(m) / 60, Cores: orZero(own.At(m)), Share: 1,
			MemoryGiB: orZero(workingSet.At(m)) / (1 << 30), CPU: cpu.At(m) / 100, Memory: orZero(memory.At(m)) / 100,
		}
		if all.At(m) > 0 {
			c.Share = c.Cores / all.At(m)
		}
		minutes = append(minutes, Minute{m, seconds.At(m), c})
	}
	return minutes
}

// cores returns the CPU that some apps use together.
func cores(readings metrics.Readings, apps ...resource.ID) (sum series.Series) {
	for _, app := range apps {
		seconds := readings.Of(app, "CpuTime")
		for m := seconds.Start; m < seconds.End(); m++ {
			if !series.Missing(seconds.At(m)) {
				sum.Set(m, orZero(sum.At(m))+seconds.At(m)/60)
			}
		}
	}
	return sum
}

// orZero reads a gap as zero, as it is for an idle app.
func orZero(value float64) float64 {
	if math.IsNaN(value) {
		return 0
	}
	return value
}
