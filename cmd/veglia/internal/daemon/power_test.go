package daemon

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/system/power"
)

type heldMachine struct {
	power.Machine
	held atomic.Bool
}

func (m *heldMachine) StayAwake(context.Context) (func(), error) {
	m.held.Store(true)
	return func() { m.held.Store(false) }, nil
}

func TestAWorkerIsKeptAwakeOnlyWhileItWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var busy atomic.Bool
		machine := &heldMachine{}
		go stayAwakeWhile(t.Context(), clock.New(), machine, busy.Load)
		for _, working := range []bool{false, true, false} {
			busy.Store(working)
			time.Sleep(time.Minute)
			assert.Equal(t, working, machine.held.Load())
		}
	})
}
