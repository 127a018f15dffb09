package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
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
	switch status := statusOf(err); {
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
	if response := responseOf(err); response != nil {
		return faultOf(response).String()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // without the URL
	}
	return oneLine(err.Error())
}

func responseOf(err error) *http.Response {
	if refused, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return refused.RawResponse
	}
	if refused, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok {
		return refused.RawResponse
	}
	return nil
}

// statusOf returns the HTTP status with which a service refused a call, and otherwise zero. A
// failure to sign in is not the service's answer.
func statusOf(err error) int {
	for ; err != nil; err = errors.Unwrap(err) {
		if _, ok := err.(*failure); ok { //nolint:errorlint // the order in the chain matters
			return 0
		}
		if refused, ok := err.(*azcore.ResponseError); ok { //nolint:errorlint // as above
			return refused.StatusCode
		}
	}
	return 0
}

// fault is the body of an error. Most services wrap it in "error"; Microsoft.Web does not, and
// capitalises its names, so the SDK finds no code in it.
type fault struct {
	Code, Message string
	Error         *fault
	InnerError    *fault
	Details       []fault
	ErrorEntity   struct{ ExtendedCode string }

	status int
}

func faultOf(response *http.Response) fault {
	var f fault
	_ = decode(response, &f) // storage answers in XML and a gateway in HTML: the status must do
	if f.Error != nil {
		f = *f.Error
	}
	f.status = response.StatusCode
	f.Code = cmp.Or(f.Code, response.Header.Get("x-ms-error-code"), http.StatusText(f.status))
	return f
}

func (f fault) String() string {
	text := "Azure answered " + f.Code
	if f.status != 0 {
		text = fmt.Sprintf("Azure answered %d %s", f.status, f.Code)
	}
	for ; f.InnerError != nil && f.InnerError.Message != ""; f = *f.InnerError {
		// Log Analytics keeps the message that helps innermost.
	}
	if f.Message != "" {
		text += " (" + oneLine(f.Message) + ")"
	}
	return text
}

// words returns every code and message in the fault, in lower case.
func (f fault) words() string {
	words := strings.ToLower(f.Code + " " + f.ErrorEntity.ExtendedCode + " " + f.Message)
	for _, detail := range f.Details {
		words += " " + detail.words()
	}
	if f.InnerError != nil {
		words += " " + f.InnerError.words()
	}
	return words
}

func (f fault) mentions(phrases ...string) bool {
	words := f.words()
	for _, phrase := range phrases {
		if strings.Contains(words, phrase) {
			return true
		}
	}
	return false
}

func oneLine(text string) string {
	return fmt.Sprintf("%.400s", strings.TrimSuffix(strings.Join(strings.Fields(text), " "), "."))
}

// summarise returns the first of some errors with a count of the rest, where errors.Join would give
// a line for each.
func summarise(errs []error) error {
	var failed []error
	for _, err := range errs {
		if err != nil {
			failed = append(failed, err)
		}
	}
	switch len(failed) {
	case 0:
		return nil
	case 1:
		return failed[0]
	default:
		return &failure{fmt.Sprintf("%v (and %d more failures)", failed[0], len(failed)-1), errors.Join(failed...)}
	}
}
