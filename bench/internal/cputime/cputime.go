// Package cputime measures work in CPU time, which other load on the machine hardly changes.
package cputime

import (
	"syscall"
	"time"
)

// Used returns the user and system time of the process so far.
func Used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Of returns the CPU time that some work takes.
func Of(work func()) time.Duration {
	before := Used()
	work()
	return Used() - before
}
