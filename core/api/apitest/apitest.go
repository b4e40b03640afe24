// Package apitest calls the owner's operations from tests.
package apitest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// Owner is an owner at the command line.
var Owner = api.Caller{Role: api.AsOwner, Actor: core.Actor{Name: "owner", Via: core.ViaCommandLine}}

// Call carries out an operation as Owner, and fails the test if it fails.
func Call[In, Out any](tb testing.TB, service *api.Service, op api.Op[In, Out], input In) Out {
	tb.Helper()
	record, err := op.Call(tb.Context(), service, Owner, input)
	require.NoError(tb, err)
	return record
}
