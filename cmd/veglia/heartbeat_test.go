package main

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
)

func TestTheHeartbeatIsCalledOnceAMinuteAndItsAddressIsNeverLogged(t *testing.T) {
	t.Parallel()
	var beats atomic.Int32
	monitor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		beats.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer monitor.Close()
	night := nighttest.New(t, "heartbeat_url: "+monitor.URL+"/private-check")
	daemon := night.StartAt(nighttest.At("2027-03-01 20:00"))
	night.Eventually("the first beat", func() bool { return beats.Load() > 0 })

	night.Veglia("pause")
	night.SetClock(night.Now().Add(time.Minute))
	night.Eventually("the second beat", func() bool { return beats.Load() > 1 })
	daemon.Stop()
	assert.EqualValues(t, 2, beats.Load())
	assert.Contains(t, daemon.Errors(), "heartbeat_url does not answer")
	assert.NotContains(t, daemon.Errors(), "private-check")
}
