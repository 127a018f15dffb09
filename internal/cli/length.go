package cli

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// length is a length of time on the command line. Unlike Go's own, it may be in days.
type length time.Duration

var lengthPattern = regexp.MustCompile(`^(?:(\d{1,4}(?:\.\d+)?)d)?(.*)$`)

func (l *length) Set(text string) error {
	parts := lengthPattern.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), "")))
	days, _ := time.ParseDuration("0" + parts[1] + "h") // the pattern has checked it
	rest, err := time.ParseDuration(parts[2])
	if err != nil && (parts[1] == "" || parts[2] != "") {
		return fmt.Errorf("%q is not a length of time: write one like 90m, 4h or 2d", text)
	}
	*l = length(24*days + rest)
	return nil
}

// String leaves out the zero units at the end: 4h, and not 4h0m0s.
func (l *length) String() string {
	if *l == 0 {
		return "0"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(*l).String())
}

func (*length) Type() string { return "length" }
