package daemon

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestAShutdownThatHangsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		began, hanging := time.Now(), make(chan error)
		defer close(hanging)
		err := endInTime(ctx, func(context.Context) error { return <-hanging })
		assert.ErrorIs(t, err, core.Say("daemon.slow_end"))
		assert.Equal(t, time.Hour+shutdownLimit, time.Since(began))
	})
}
