package azure

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"tiercast/internal/catalog"
	"tiercast/internal/resource"
)

// Resize reads a resource, checks that it is as it was listed, and at once sends a single write. It
// returns a token for Follow, or none if the resize is complete.
func (c *Cloud) Resize(ctx context.Context, r resource.Resource, to catalog.Size) (string, error) {
	activity := fmt.Sprintf("resizing %s to %s", label(r), to)
	now, err := c.adapters[r.Kind].read(ctx, r.ID)
	if err != nil {
		return "", unread(activity, err)
	}
	if cause, why := now.objection(r.Size, to); cause != "" {
		return "", &resource.Refusal{Cause: cause, Message: activity + ": " + why}
	}

	var reply *http.Response
	err = now.write(policy.WithCaptureResponse(policy.WithRetryOptions(ctx, once()), &reply), to)
	switch status := statusOf(err); {
	case reply != nil && (reply.StatusCode == http.StatusOK || reply.StatusCode == http.StatusAccepted):
		// Azure took the write, even if the SDK could make no poller of its reply.
		return operationOf(reply, to), nil
	case definite(status):
		return "", refused(activity, err)
	default:
		return "", explain(activity, err)
	}
}

// objection says why a resource that was listed at one size must not now be given another.
func (s snapshot) objection(listed, to catalog.Size) (resource.Cause, string) {
	traits := s.Kind.Traits()
	changesTier, changesCount := !strings.EqualFold(to.SKU, listed.SKU), to.Instances != listed.Instances
	switch {
	case !sameSize(s.Size, listed):
		return resource.Changed, fmt.Sprintf("someone has changed it from %s to %s", listed, s.Size)
	case s.Busy:
		return resource.Busy, "another operation is under way"
	case s.Unscalable != "" && s.Unscalable != sizeInDoubt: // a write is what ends that doubt
		return resource.Rejected, s.Unscalable
	case changesCount && s.CountFixed != "":
		return resource.Rejected, s.CountFixed
	case to.Instances < 1, changesTier && !traits.ScalesTier, changesCount && !traits.ScalesCount:
		return resource.Rejected, fmt.Sprintf("a %s of size %s cannot take that size", traits.Noun, listed)
	default:
		return "", ""
	}
}

func sameSize(a, b catalog.Size) bool {
	return strings.EqualFold(a.SKU, b.SKU) && a.Instances == b.Instances
}

// operationOf returns the token of an accepted write: the size asked for, a space, and the link at
// which Azure reports on it, if any. Unlike the SDK's resume token, it outlives an upgrade.
func operationOf(reply *http.Response, to catalog.Size) string {
	link := reply.Header.Get("Azure-AsyncOperation")
	if reply.StatusCode == http.StatusAccepted {
		link = cmp.Or(link, reply.Header.Get("Location"))
	} else if link == "" {
		var body struct {
			Properties struct{ ProvisioningState string }
		}
		if decode(reply, &body) == nil && strings.EqualFold(cmp.Or(body.Properties.ProvisioningState, succeeded), succeeded) {
			return ""
		}
	}
	return to.String() + " " + link
}

// The states in which an operation ends. Each provider has its own names for the others.
const (
	succeeded = "Succeeded"
	failed    = "Failed"
	canceled  = "Canceled"
)

func endedBadly(state string) bool {
	return strings.EqualFold(state, failed) || strings.EqualFold(state, canceled)
}

func underWay(state string) bool {
	return state != "" && !strings.EqualFold(state, succeeded) && !endedBadly(state)
}

// Follow asks once whether a resize has ended. One that failed is a *resource.Refusal.
func (c *Cloud) Follow(ctx context.Context, r resource.Resource, operation string) (bool, error) {
	size, link, _ := strings.Cut(operation, " ")
	to, err := catalog.ParseSize(size)
	if err != nil {
		return false, fmt.Errorf("following the resize of %s: %w", label(r), err)
	}
	activity := fmt.Sprintf("resizing %s to %s", label(r), to)
	if link == "" {
		return c.settled(ctx, activity, r, to, nil)
	}
	reply, err := get(ctx, c.pipeline, link)
	switch status := statusOf(err); {
	case status == http.StatusBadRequest, status == http.StatusConflict:
		return true, refused(activity, err) // how a Location link reports failure
	case status == http.StatusNotFound:
		return c.settled(ctx, activity, r, to, nil) // operations are kept for only a while
	case err != nil:
		return c.settled(ctx, activity, r, to, err)
	}
	defer reply.Body.Close()
	var report struct{ Status string }
	switch err := decode(reply, &report); {
	case endedBadly(report.Status):
		f := faultOf(reply)
		f.status = 0
		return true, f.refusal(activity)
	case reply.StatusCode == http.StatusAccepted, underWay(report.Status):
		return false, nil
	case err != nil, report.Status == "":
		return c.settled(ctx, activity, r, to, nil)
	default:
		return true, nil
	}
}

// settled judges a resize by the resource, when its operation does not tell. If that is because the
// operation could not be read, the resize may yet begin.
func (c *Cloud) settled(ctx context.Context, activity string, r resource.Resource, to catalog.Size, unreadable error) (bool, error) {
	now, err := c.adapters[r.Kind].read(ctx, r.ID)
	switch {
	case statusOf(err) == http.StatusNotFound:
		return true, unread(activity, err)
	case err != nil:
		return false, explain(activity, err)
	case now.Busy:
		return false, nil
	case sameSize(now.Size, to) && !now.failed:
		return true, nil
	case unreadable != nil && !now.failed:
		return false, explain(activity, unreadable)
	default:
		return true, &resource.Refusal{Cause: resource.Rejected, Message: activity + ": Azure did not complete it: the resource's activity log says why"}
	}
}
