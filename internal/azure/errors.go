package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// failure puts one line in place of the SDK's error, which runs to many and can hold a signed URL.
type failure struct {
	line string
	err  error
}

func (f *failure) Error() string { return f.line }
func (f *failure) Unwrap() error { return f.err }

// explain words the error of an activity, if there is one.
func explain(activity string, err error) error {
	return explainAccess(activity, err, "run tiercast doctor to see which role is missing")
}

// explainAccess is explain with the remedy for a caller who is not allowed.
func explainAccess(activity string, err error, access string) error {
	if err == nil {
		return nil
	}
	if worded, ok := errors.AsType[*failure](err); ok {
		return &failure{activity + ": " + worded.line, err}
	}
	line := activity + ": " + cause(err)
	_, unreachable := errors.AsType[*url.Error](err)
	switch status := faultOf(err).status; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		line += ": " + access
	case status == http.StatusNotFound:
		line += ": check the name, and that it is in the tenant you are signed in to"
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		line += ": try again in a few minutes"
	case unreachable && !errors.Is(err, context.Canceled):
		line += ": check the address and the network"
	}
	return &failure{line, err}
}

// cause says in one line what went wrong.
func cause(err error) string {
	if f := faultOf(err); f.status != 0 {
		return f.String()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // without the URL
	}
	return oneLine(err.Error())
}

func oneLine(text string) string {
	return fmt.Sprintf("%.400s", strings.TrimSuffix(strings.Join(strings.Fields(text), " "), "."))
}
