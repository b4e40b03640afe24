package power

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core/system/clock"
)

// recorder is a Machine that records each call with its time. Fake time starts at midnight.
type recorder struct {
	Machine
	mu      sync.Mutex
	entries []string
	refusal error
}

func (r *recorder) note(text string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries = append(r.entries, time.Now().UTC().Format("15:04:05 ")+text)
	return r.refusal
}

func (r *recorder) refuse(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusal = err
}

func (r *recorder) SetAlarm(_ context.Context, at time.Time) error {
	return r.note(at.UTC().Format("set 15:04"))
}

func (r *recorder) CancelAlarm(_ context.Context, at time.Time) error {
	return r.note(at.UTC().Format("cancel 15:04"))
}

func (r *recorder) StayAwake(context.Context) (func(), error) {
	if err := r.note("hold"); err != nil {
		return nil, err
	}
	return func() { _ = r.note("release") }, nil
}

func simulate(t *testing.T, scenario func(*Manager, *recorder)) (entries, results []string) {
	t.Helper()
	r := &recorder{}
	synctest.Test(t, func(t *testing.T) {
		manager := NewManager(r, clock.New(), func(operation Operation, err error) {
			results = append(results, fmt.Sprint(operation, " ", err))
		})
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { manager.Run(ctx) })
		scenario(manager, r)
		synctest.Wait()
		stop()
		running.Wait()
	})
	return r.entries, results
}

func in(wait time.Duration) time.Time { return time.Now().Add(wait) }

func TestTheMachineIsAwakeFromTheAlarmUntilTheWorkEnds(t *testing.T) {
	entries, _ := simulate(t, func(m *Manager, _ *recorder) {
		wakeAt := in(2 * time.Hour)
		for range 120 {
			m.Need(false, wakeAt)
			time.Sleep(time.Minute)
		}
		m.Need(true, in(10*time.Hour))
		time.Sleep(time.Hour)
		m.Need(false, in(9*time.Hour))
		time.Sleep(time.Hour)
	})
	assert.Equal(t, []string{
		"00:00:00 set 01:58", "01:58:00 hold", "02:00:00 set 11:58", "03:00:05 release", "04:00:00 cancel 11:58",
	}, entries)
}

func TestAReportHasTimeToGoOut(t *testing.T) {
	entries, _ := simulate(t, func(m *Manager, _ *recorder) {
		m.Need(false, in(time.Minute))
		time.Sleep(time.Minute)
		m.Need(false, time.Time{})
		time.Sleep(time.Hour)
	})
	assert.Equal(t, []string{"00:00:00 hold", "00:03:00 release"}, entries)
}

func TestAChangedScheduleCancelsItsAlarm(t *testing.T) {
	entries, _ := simulate(t, func(m *Manager, _ *recorder) {
		for _, wakeAt := range []time.Time{in(3 * time.Hour), in(time.Hour), {}} {
			m.Need(false, wakeAt)
			time.Sleep(time.Minute)
		}
		time.Sleep(4 * time.Hour)
	})
	assert.Equal(t, []string{
		"00:00:00 set 02:58", "00:01:00 cancel 02:58", "00:01:00 set 00:58", "00:02:00 cancel 00:58",
	}, entries)
}

func TestARefusalIsTriedAgainAfterADelay(t *testing.T) {
	entries, results := simulate(t, func(m *Manager, r *recorder) {
		r.refuse(errors.New("refused"))
		m.Need(true, in(2*time.Hour))
		time.Sleep(20 * time.Minute)
		r.refuse(nil)
		time.Sleep(20 * time.Minute)
	})
	assert.Equal(t, []string{
		"00:00:00 hold", "00:00:00 set 01:58", "00:15:00 hold", "00:15:00 set 01:58",
		"00:30:00 hold", "00:30:00 set 01:58",
		"00:40:00 release", "00:40:00 cancel 01:58",
	}, entries)
	assert.Equal(t, []string{
		"awake refused", "wake refused", "awake refused", "wake refused", "awake <nil>", "wake <nil>",
	}, results)
}

func TestAFailureIsClearedWhenNoAlarmIsWanted(t *testing.T) {
	_, results := simulate(t, func(m *Manager, r *recorder) {
		r.refuse(errors.New("refused"))
		m.Need(false, in(time.Hour))
		time.Sleep(time.Minute)
		m.Need(false, time.Time{})
	})
	assert.Equal(t, []string{"wake refused", "wake <nil>"}, results)
}
