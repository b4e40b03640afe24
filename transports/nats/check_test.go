package nats

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestCheckTellsAGoodLoginFromABadOne(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{DaemonName, "office"} {
		server := *r.config(name, "").NATS
		assert.NoError(t, Check(t.Context(), server), name)
		server.Password += "x"
		assert.ErrorIs(t, Check(t.Context(), server), core.Say("nats.server_away"), name)
	}
}
