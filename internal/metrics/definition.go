// Package metrics turns Azure Monitor's metrics into a resource's history.
package metrics

import (
	"strings"

	"tiercast/internal/catalog"
	"tiercast/internal/series"
)

// Instances is no metric of Azure's: a source derives it by counting the instances that reported.
const Instances = "Instances"

// Definition is one of Azure's metrics and what it tells.
type Definition struct {
	Name string
	// Total is set where a minute's value is Azure's Total, and not its Average.
	Total bool
	// Percent is set for a percentage of a size's capacity in Dimension. Any other metric is Signal.
	Percent   bool
	Dimension series.Dimension
	Signal    series.Signal
	// Free is set where the percentage is of what is left, and not of what is used.
	Free bool
}

func percent(name string, d series.Dimension) Definition {
	return Definition{Name: name, Percent: true, Dimension: d}
}

func signal(name string, s series.Signal) Definition {
	return Definition{Name: name, Signal: s, Total: s.Counter()}
}

// Of lists the metrics that a kind of resource reports itself.
func Of(kind catalog.Kind) []Definition {
	switch kind {
	case catalog.SQLDTU, catalog.SQLVCore:
		// Memory is left out: a database fills it with cache, so near 100% is normal.
		return []Definition{
			percent("cpu_percent", series.CPU),
			percent("physical_data_read_percent", series.DataIO),
			percent("log_write_percent", series.LogIO),
			percent("workers_percent", series.Workers),
			signal("storage", series.Storage),
		}
	case catalog.VM, catalog.ScaleSet:
		return []Definition{
			percent("Percentage CPU", series.CPU),
			{Name: "Available Memory Percentage", Percent: true, Dimension: series.Memory, Free: true},
		}
	default:
		return []Definition{
			percent("CpuPercentage", series.CPU),
			percent("MemoryPercentage", series.Memory),
			signal("HttpQueueLength", series.QueueLength),
			signal("SocketOutboundAll", series.Connections),
		}
	}
}

// OfApps lists the metrics of the apps on a plan.
func OfApps() []Definition {
	return []Definition{
		signal("Requests", series.Requests),
		signal("Http5xx", series.ServerErrors),
		signal("HttpResponseTime", series.ResponseTime),
		signal("CpuTime", series.AppCPU),
		signal("AverageMemoryWorkingSet", series.AppMemory),
		signal("BytesReceived", series.BytesIn),
		signal("BytesSent", series.BytesOut),
		signal("IoReadBytesPerSecond", series.BytesRead),
		signal("IoWriteBytesPerSecond", series.BytesWritten),
		signal("Handles", series.Handles),
	}
}

// Find returns the definition with a name, in any letter case.
func Find(definitions []Definition, name string) (Definition, bool) {
	for _, d := range definitions {
		if strings.EqualFold(d.Name, name) {
			return d, true
		}
	}
	return Definition{}, false
}
