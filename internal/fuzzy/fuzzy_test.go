package fuzzy

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAMediumMissStepsUpAllButBronze(t *testing.T) {
	rules := Standard()
	for rank, want := range []float64{0.5, 0.5, 0} { // the paper's worked example
		if got := rules.Step(rank, Error(200, 300)); math.Abs(got-want) > 0.06 {
			t.Errorf("class %d steps by %.2f, want about %v", rank, got, want)
		}
	}
}

func TestSlowerAndBetterNeverGetLess(t *testing.T) {
	rules := Standard()
	rapid.Check(t, func(t *rapid.T) {
		rank, err := rapid.IntRange(1, 2).Draw(t, "rank"), rapid.Float64Range(-50, 1).Draw(t, "error")
		step, slower := rules.Step(rank, err), err-rapid.Float64Range(0, 1).Draw(t, "more")
		if math.Abs(step) > 1 || step*err > 0 || rules.Step(rank-1, err) < step-1e-12 || rules.Step(rank, slower) < step-1e-12 {
			t.Fatalf("the step is %v", step)
		}
	})
}

func TestATableReplacesTheRulesThatItNames(t *testing.T) {
	want := Standard()
	want[2][under][0], want[0][over][2] = large, 0
	if got, err := Parse("class,error,status,action\nBronze, low ,under,suh\ngold,high,over,NONE\n"); err != nil || got != want {
		t.Errorf("got %v, %v", got, err)
	}
	for table, cause := range map[string]string{
		"class,error,status,action\niron,low,under,SUH":                     "gold, silver, bronze",
		"class,error,status,action\ngold,low,under,SUH\ngold,low,under,SUL": "same case as line 2",
		"class,error,status\ngold,low,under":                                "no column action",
	} {
		if _, err := Parse(table); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v, want %q", table, err, cause)
		}
	}
}
