// Package deliverytest holds what the tests of the built-in notifiers share.
package deliverytest

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Advice puts into words what the result of Notify tells Veglia to do.
func Advice(err error) string {
	failure, found := errors.AsType[*sdk.SendError](err)
	switch {
	case err == nil:
		return "sent"
	case !found:
		return "retry"
	case failure.Rejected:
		return "rejected"
	case failure.Misconfigured:
		return "misconfigured"
	}
	return "retry after " + failure.RetryAfter.String()
}

// AssertProblems checks that each of some settings is refused with its problem, and that the word
// hush, which stands for a secret, is never shown.
func AssertProblems(t *testing.T, notifier sdk.Notifier, problems map[string]string) {
	t.Helper()
	for keys, problem := range problems {
		err := notifier.Check(sdk.Settings(keys))
		if assert.ErrorContains(t, err, problem, keys) {
			assert.NotContains(t, err.Error(), "hush", keys)
			advice := Advice(notifier.Notify(t.Context(), sdk.Settings(keys), sdk.Bulletin{}))
			assert.Equal(t, "misconfigured", advice, keys)
		}
	}
}
