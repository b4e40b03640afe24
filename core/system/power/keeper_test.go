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

// diary is a machine that notes what it is told, and when. Fake time starts at midnight.
type diary struct {
	Machine
	mu      sync.Mutex
	entries []string
	refusal error
}

func (d *diary) note(text string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = append(d.entries, time.Now().UTC().Format("15:04:05 ")+text)
	return d.refusal
}

func (d *diary) refuse(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refusal = err
}

func (d *diary) SetAlarm(_ context.Context, at time.Time) error {
	return d.note(at.UTC().Format("set 15:04"))
}

func (d *diary) CancelAlarm(_ context.Context, at time.Time) error {
	return d.note(at.UTC().Format("cancel 15:04"))
}

func (d *diary) StayAwake(context.Context) (func(), error) {
	if err := d.note("hold"); err != nil {
		return nil, err
	}
	return func() { _ = d.note("release") }, nil
}

func play(t *testing.T, night func(*Keeper, *diary)) (entries, reports []string) {
	t.Helper()
	d := &diary{}
	synctest.Test(t, func(t *testing.T) {
		keeper := NewKeeper(d, clock.New(), func(duty Duty, err error) { reports = append(reports, fmt.Sprint(duty, " ", err)) })
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { keeper.Run(ctx) })
		night(keeper, d)
		synctest.Wait()
		stop()
		running.Wait()
	})
	return d.entries, reports
}

func in(wait time.Duration) time.Time { return time.Now().Add(wait) }

func TestTheMachineIsAwakeFromTheAlarmUntilTheWorkEnds(t *testing.T) {
	entries, _ := play(t, func(k *Keeper, _ *diary) {
		slot := in(2 * time.Hour)
		for range 120 {
			k.Need(false, slot)
			time.Sleep(time.Minute)
		}
		k.Need(true, in(10*time.Hour))
		time.Sleep(time.Hour)
		k.Need(false, in(9*time.Hour))
		time.Sleep(time.Hour)
	})
	assert.Equal(t, []string{
		"00:00:00 set 01:58", "01:58:00 hold", "02:00:00 set 11:58", "03:00:05 release", "04:00:00 cancel 11:58",
	}, entries)
}

func TestAReportHasTimeToGoOut(t *testing.T) {
	entries, _ := play(t, func(k *Keeper, _ *diary) {
		k.Need(false, in(time.Minute))
		time.Sleep(time.Minute)
		k.Need(false, time.Time{})
		time.Sleep(time.Hour)
	})
	assert.Equal(t, []string{"00:00:00 hold", "00:03:00 release"}, entries)
}

func TestAChangedScheduleTakesItsAlarmBack(t *testing.T) {
	entries, _ := play(t, func(k *Keeper, _ *diary) {
		for _, slot := range []time.Time{in(3 * time.Hour), in(time.Hour), {}} {
			k.Need(false, slot)
			time.Sleep(time.Minute)
		}
		time.Sleep(4 * time.Hour)
	})
	assert.Equal(t, []string{"00:00:00 set 02:58", "00:01:00 cancel 02:58", "00:01:00 set 00:58", "00:02:00 cancel 00:58"}, entries)
}

func TestARefusalIsTriedAgainAtLeisure(t *testing.T) {
	entries, reports := play(t, func(k *Keeper, d *diary) {
		d.refuse(errors.New("refused"))
		k.Need(true, in(2*time.Hour))
		time.Sleep(20 * time.Minute)
		d.refuse(nil)
		time.Sleep(20 * time.Minute)
	})
	assert.Equal(t, []string{
		"00:00:00 hold", "00:00:00 set 01:58", "00:15:00 hold", "00:15:00 set 01:58", "00:30:00 hold", "00:30:00 set 01:58",
		"00:40:00 release", "00:40:00 cancel 01:58",
	}, entries)
	assert.Equal(t, []string{"awake refused", "wake refused", "awake refused", "wake refused", "awake <nil>", "wake <nil>"}, reports)
}

func TestATroubleEndsWhenNoAlarmIsWanted(t *testing.T) {
	_, reports := play(t, func(k *Keeper, d *diary) {
		d.refuse(errors.New("refused"))
		k.Need(false, in(time.Hour))
		time.Sleep(time.Minute)
		k.Need(false, time.Time{})
	})
	assert.Equal(t, []string{"wake refused", "wake <nil>"}, reports)
}
