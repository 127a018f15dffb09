package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// usage is what the handler's process has used since it started.
type usage struct {
	cpu                time.Duration // user and system
	residentMB, peakMB int
}

func (f *fleet) usage() (usage, error) {
	pid, pidErr := os.ReadFile(filepath.Join(f.dir, "pid"))
	process := "/proc/" + strings.TrimSpace(string(pid))
	stat, statErr := os.ReadFile(process + "/stat")
	status, statusErr := os.ReadFile(process + "/status")
	if err := errors.Join(pidErr, statErr, statusErr); err != nil {
		return usage{}, fmt.Errorf("reading the handler's usage: %w", err)
	}
	// number reads a field after a label. The kernel writes only digits there.
	number := func(text []byte, label string, field int) int {
		_, rest, _ := strings.Cut(string(text), label)
		n, _ := strconv.Atoi(strings.Fields(rest)[field])
		return n
	}
	const userTime, systemTime, clockTick = 11, 12, 10 * time.Millisecond // see proc_pid_stat(5)
	return usage{
		cpu:        time.Duration(number(stat, ") ", userTime)+number(stat, ") ", systemTime)) * clockTick,
		residentMB: number(status, "VmRSS:", 0) * 1024 / 1e6,
		peakMB:     number(status, "VmHWM:", 0) * 1024 / 1e6,
	}, nil
}
