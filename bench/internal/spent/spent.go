// Package spent measures work in CPU time, which other load on the machine hardly changes, and in memory.
package spent

import (
	"runtime"
	"syscall"
	"time"
)

// CPU returns the user and system time of the process so far.
func CPU() time.Duration {
	usage := Own()
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// On returns the CPU time that some work takes.
func On(work func()) time.Duration {
	before := CPU()
	work()
	return CPU() - before
}

// Own returns what this process has used.
func Own() *syscall.Rusage {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return &usage
}

// PeakMB returns the most memory that a process has held.
func PeakMB(usage *syscall.Rusage) int64 {
	if runtime.GOOS == "darwin" { // which counts bytes, not kilobytes
		return usage.Maxrss >> 20
	}
	return usage.Maxrss >> 10
}
