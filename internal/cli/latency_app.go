package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tiercast/internal/catalog"
	"tiercast/internal/latency/hosted"
	"tiercast/internal/report"
	"tiercast/internal/resource"
	"tiercast/internal/series"
	"tiercast/internal/state"
)

// appFleet is where the commands latency and size find apps to learn from.
type appFleet struct {
	target
	days int
}

func (f *appFleet) flags(cmd *cobra.Command) {
	f.storageFlag(cmd)
	f.subscriptionFlag(cmd)
	f.workspaceFlag(cmd)
	cmd.Flags().IntVar(&f.days, "days", 7, "days of the apps' metrics to learn from")
}

// usesFile reports whether a command that works on a file or on apps was asked for the first.
func usesFile(cmd *cobra.Command, argument string, fileFlags, appFlags []string) (bool, error) {
	appFlags = append(appFlags, "storage", "subscription", "workspace", "days")
	forFile, forApps := slices.IndexFunc(fileFlags, cmd.Flags().Changed), slices.IndexFunc(appFlags, cmd.Flags().Changed)
	if forFile >= 0 && forApps >= 0 {
		return false, fmt.Errorf("--%s is for a file and --%s for apps in Azure: give one of them", fileFlags[forFile], appFlags[forApps])
	}
	return forFile >= 0 || filepath.Ext(argument) != "", nil // an app's name has no dot
}

// open takes the plans and prices of a deployment if one is named, and otherwise lists a subscription.
func (f *appFleet) open(ctx context.Context) (fleet *hosted.Fleet, err error) {
	const mostDays = 30
	if f.days < 1 || f.days > mostDays {
		return nil, fmt.Errorf("--days is %d: give from 1 to %d", f.days, mostDays)
	}
	fleet = &hosted.Fleet{Prices: catalog.Builtin()}
	switch {
	case f.storage != "" || f.subscription == "" && f.storageLocation() != "":
		err = f.deployed(ctx, fleet)
	case f.subscriptionID() != "":
		err = f.listed(ctx, fleet)
	default:
		err = errors.New("there is nothing to learn from: give a file with --inputs, or --storage or --subscription")
	}
	if err != nil {
		return nil, err
	}
	fleet.Plans = slices.DeleteFunc(fleet.Plans, func(r resource.Resource) bool { return len(r.Apps) == 0 })
	if len(fleet.Plans) == 0 {
		return nil, errors.New("no App Service plan with apps was found: check --subscription, or that a tick has run on --storage")
	}
	now, err := f.now(ctx)
	if err != nil {
		return nil, err
	}
	fleet.To = series.MinuteOf(now)
	fleet.From = fleet.To - series.Minute(f.days)*series.Day
	fleet.Source, err = f.openMetrics()
	return fleet, err
}

func (f *appFleet) deployed(ctx context.Context, fleet *hosted.Fleet) error {
	s, err := f.openStore(ctx)
	if err != nil {
		return err
	}
	current, err := state.ReadSettings(ctx, s)
	if err != nil {
		return err
	}
	fleet.Prices = current.Prices
	resources, err := state.ReadResources(ctx, s)
	for _, r := range resources {
		if r.Gone == 0 {
			fleet.Plans = append(fleet.Plans, r.Resource)
		}
	}
	return err
}

func (f *appFleet) listed(ctx context.Context, fleet *hosted.Fleet) error {
	cloud, err := f.openCloud()
	if err != nil {
		return err
	}
	listing, err := cloud.List(ctx, []catalog.Kind{catalog.AppService})
	if err != nil {
		return err
	}
	fleet.Plans = listing.Resources
	facts, err := cloud.Survey(ctx, fleet.Plans)
	for i, plan := range fleet.Plans {
		fleet.Plans[i].Facts = facts[plan.ID]
	}
	return err
}

func (r *latencyRequest) study(ctx context.Context, c *console, app string) error {
	question := hosted.Question{App: app, With: r.with, Seed: c.seed}
	for _, text := range r.sizes {
		size, err := catalog.ParseSize(text)
		if err != nil {
			return fmt.Errorf("--size: %w", err)
		}
		question.Sizes = append(question.Sizes, size)
	}
	fleet, err := r.fleet.open(ctx)
	if err != nil {
		return err
	}
	study, err := fleet.Study(ctx, question)
	if err != nil {
		return err
	}
	for _, note := range study.Notes {
		c.warn("%s", note)
	}
	return show(c, study, latencyStudyText)
}

func latencyStudyText(c *console, s *hosted.Study) {
	ms := func(value float64) string { return report.Number(value, 0) + " ms" }
	c.say("%s on %s took %s on average, and %s or more in its slowest 5%% of %s minutes.",
		s.App.Name(), s.Plan.Name(), ms(s.Measured.Mean), ms(s.Measured.Slow), report.Number(float64(s.Minutes), 0))
	c.say("Its model is off by %s on held-out hours.\n", report.Percent(s.ModelError/100, 1))
	var rows [][]string
	for _, n := range s.Neighbours {
		rows = append(rows, []string{n.App.Name(), report.Number(n.Cores, 2), ms(n.Added), ms(n.AddedSlow)})
	}
	if len(rows) == 0 {
		c.say("It has the plan to itself.")
	} else {
		c.table([]string{"neighbour", "mean cores", "adds", "adds when slowest"}, rows)
	}
	rows = nil
	for _, scenario := range s.Scenarios {
		label := []string{scenario.Size.String()}
		for _, app := range scenario.With {
			label = append(label, app.Name())
		}
		if scenario.Current {
			label[0] += " (now)"
		}
		rows = append(rows, []string{
			strings.Join(label, " + "), monthly(scenario.Price, s.Currency), ms(scenario.Mean), ms(scenario.Slow),
			report.Percent(scenario.CPUShort, 1), report.Percent(scenario.MemoryShort, 1), report.Percent(scenario.Queueing, 0),
		})
	}
	c.say("")
	c.table([]string{"size", "a month", "mean", "p95", "out of CPU", "out of memory", "by queueing model"}, rows)
	c.say("\nThe last three are shares of the minutes. The queueing model stands in for conditions that the app has not been in.")
	for _, e := range s.Emptied {
		c.say("The plan %s would be empty: deleting it saves %s a month.", e.Plan.Name(), monthly(e.Price, s.Currency))
	}
}

// monthly shows an hourly price for Azure's month of 730 hours.
func monthly(price float64, currency string) string { return report.Money(730*price, currency) }
