package azure

import (
	"context"
	"path"
	"slices"
	"strings"

	"tiercast/internal/catalog"
	"tiercast/internal/resource"
)

// Needs lists the Resource Manager actions that one kind of resource calls for.
type Needs struct {
	// Read is needed on the subscription, and Write only on what may be resized.
	Read, Write []string
}

// Actions returns what an identity needs for a kind.
func Actions(kind catalog.Kind) Needs {
	const (
		readMetrics       = "Microsoft.Insights/metrics/read"
		autoscale         = "Microsoft.Insights/autoscalesettings/read"
		computeOperations = "Microsoft.Compute/locations/operations/read"
	)
	switch kind {
	case catalog.SQLDTU, catalog.SQLVCore:
		return Needs{
			Read: []string{
				"Microsoft.Sql/servers/read",
				"Microsoft.Sql/servers/databases/read",
				"Microsoft.Sql/servers/databases/replicationLinks/read",
				"Microsoft.Sql/locations/databaseAzureAsyncOperation/read",
				"Microsoft.Sql/locations/databaseOperationResults/read",
				readMetrics,
			},
			Write: []string{"Microsoft.Sql/servers/databases/write"},
		}
	case catalog.VM:
		return Needs{
			Read: []string{
				"Microsoft.Compute/virtualMachines/read",
				"Microsoft.Compute/virtualMachines/vmSizes/read",
				computeOperations,
				readMetrics,
			},
			Write: []string{"Microsoft.Compute/virtualMachines/write"},
		}
	case catalog.ScaleSet:
		return Needs{
			Read: []string{
				"Microsoft.Compute/virtualMachineScaleSets/read",
				autoscale,
				computeOperations,
				readMetrics,
			},
			Write: []string{"Microsoft.Compute/virtualMachineScaleSets/write"},
		}
	default:
		return Needs{
			// Resource Graph shows only the apps and slots that the caller may read.
			Read: []string{
				"Microsoft.Web/serverfarms/read",
				"Microsoft.Web/serverfarms/skus/read",
				"Microsoft.Web/sites/read",
				"Microsoft.Web/sites/slots/read",
				autoscale,
				"Microsoft.Web/serverfarms/operationresults/read",
				readMetrics,
			},
			Write: []string{"Microsoft.Web/serverfarms/write"},
		}
	}
}

// Permissions is what an identity's roles allow at one scope, a role to an entry.
type Permissions []struct{ Actions, NotActions []string }

// Lacking returns the actions that no role allows.
func (p Permissions) Lacking(actions []string) []string {
	return slices.DeleteFunc(slices.Clone(actions), func(action string) bool {
		for _, role := range p {
			if matches(role.Actions, action) && !matches(role.NotActions, action) {
				return true
			}
		}
		return false
	})
}

// matches applies patterns in which a star stands for anything, slashes included.
func matches(patterns []string, action string) bool {
	flatten := func(text string) string { return strings.ToLower(strings.ReplaceAll(text, "/", ":")) }
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(flatten(pattern), flatten(action))
		return ok
	})
}

// Permissions returns what the connection's identity may do to a resource.
func (c *Cloud) Permissions(ctx context.Context, id resource.ID) (Permissions, error) {
	roles, err := getAll[struct{ Actions, NotActions []string }](ctx, c.pipeline, c.link(string(id), "Microsoft.Authorization/permissions", "2022-04-01"))
	return roles, explainAccess("reading the permissions on "+id.Name(), err, "give this identity the Reader role on the subscription")
}

// ReadOnlyScopes returns the IDs of the subscription, groups and resources that have a read-only lock.
func (c *Cloud) ReadOnlyScopes(ctx context.Context) ([]resource.ID, error) {
	type lock struct {
		ID         string
		Properties struct{ Level string }
	}
	locks, err := getAll[lock](ctx, c.pipeline, c.link("/subscriptions/"+c.subscription, "Microsoft.Authorization/locks", "2020-05-01"))
	var scopes []resource.ID
	for _, l := range locks {
		if scope, _, _ := strings.Cut(strings.ToLower(l.ID), "/providers/microsoft.authorization/locks/"); strings.EqualFold(l.Properties.Level, "ReadOnly") {
			scopes = append(scopes, resource.ID(scope))
		}
	}
	return scopes, explainListing("locks", err)
}
