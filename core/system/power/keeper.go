package power

import (
	"context"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// lead is how long before it is needed the machine is woken, so that the network is back.
	lead = 2 * time.Minute
	// afterSlot and afterWork keep it awake until a run has started, or its last messages have gone.
	afterSlot = 2 * time.Minute
	afterWork = 5 * time.Second
	// retryPause is the wait after a refusal.
	retryPause = 15 * time.Minute
)

// Duty is one of the two things that a Keeper does.
type Duty string

// The duties.
const (
	Waking       Duty = "wake"
	StayingAwake Duty = "awake"
)

// Keeper gives the machine's commands on a goroutine of its own, and only when something changes.
type Keeper struct {
	machine Machine
	clock   core.Clock
	report  func(Duty, error)
	changed core.Waker

	mu   sync.Mutex
	want need

	// The rest belongs to Run. had is the need that it saw last, and alarm the one that is set.
	had        need
	alarm      time.Time
	release    func()
	awakeUntil time.Time
	retryAt    map[Duty]time.Time
}

type need struct {
	busy bool
	slot time.Time
}

// NewKeeper calls report with the outcome of each try at a duty, and with nil once an alarm that
// failed is no longer wanted.
func NewKeeper(machine Machine, clock core.Clock, report func(Duty, error)) *Keeper {
	return &Keeper{machine: machine, clock: clock, report: report, changed: core.NewWaker(), retryAt: map[Duty]time.Time{}}
}

// Need says whether there is work now, and when the machine must next be awake. It never blocks.
func (k *Keeper) Need(busy bool, slot time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if busy != k.want.busy || !slot.Equal(k.want.slot) {
		k.want = need{busy, slot}
		k.changed.Wake()
	}
}

// Run works until ctx ends, and then takes back its hold and its alarm. With no machine it
// returns at once.
func (k *Keeper) Run(ctx context.Context) {
	if k.machine == nil {
		return
	}
	for ctx.Err() == nil {
		k.mu.Lock()
		want := k.want
		k.mu.Unlock()
		now := k.clock.Now()
		next := core.Earliest(k.keepAwake(ctx, want, now), k.keepAlarm(ctx, want.slot, now))
		k.had = want
		k.clock.Sleep(ctx, next, k.changed)
	}
	k.letSleep()
	k.cancelAlarm(context.WithoutCancel(ctx), k.clock.Now())
}

// keepAwake, like keepAlarm, returns when it must look again.
func (k *Keeper) keepAwake(ctx context.Context, want need, now time.Time) time.Time {
	if k.had.busy && k.awakeUntil.Before(now.Add(afterWork)) {
		k.awakeUntil = now.Add(afterWork)
	}
	if slot := k.had.slot; !slot.IsZero() && !now.Before(slot) {
		k.awakeUntil = now.Add(afterSlot)
	}
	needed := want.busy || !want.slot.IsZero() && !now.Before(want.slot.Add(-lead))
	if !needed && !now.Before(k.awakeUntil) {
		k.letSleep()
		return time.Time{}
	}
	if k.release == nil {
		return k.try(ctx, StayingAwake, now, func() (err error) {
			k.release, err = k.machine.StayAwake(ctx)
			return err
		})
	}
	if needed {
		return time.Time{}
	}
	return k.awakeUntil
}

func (k *Keeper) letSleep() {
	if k.release != nil {
		k.release()
		k.release = nil
	}
}

func (k *Keeper) keepAlarm(ctx context.Context, slot, now time.Time) time.Time {
	alarm := slot.Add(-lead)
	if slot.IsZero() && !k.retryAt[Waking].IsZero() {
		delete(k.retryAt, Waking)
		k.report(Waking, nil)
	}
	if !alarm.After(now) {
		k.cancelAlarm(ctx, now)
		return time.Time{}
	}
	if alarm.Equal(k.alarm) {
		return alarm
	}
	k.cancelAlarm(ctx, now)
	return core.Earliest(alarm, k.try(ctx, Waking, now, func() error {
		err := k.machine.SetAlarm(ctx, alarm)
		if err == nil {
			k.alarm = alarm
		}
		return err
	}))
}

// cancelAlarm lets a failure pass: the machine then only wakes once for nothing.
func (k *Keeper) cancelAlarm(ctx context.Context, now time.Time) {
	if k.alarm.After(now) {
		_ = k.machine.CancelAlarm(ctx, k.alarm)
	}
	k.alarm = time.Time{}
}

// try does a duty unless it failed lately, and returns when to look again.
func (k *Keeper) try(ctx context.Context, duty Duty, now time.Time, do func() error) time.Time {
	if now.Before(k.retryAt[duty]) {
		return k.retryAt[duty]
	}
	err := do()
	if ctx.Err() == nil {
		k.report(duty, err)
	}
	if delete(k.retryAt, duty); err == nil {
		return now
	}
	k.retryAt[duty] = now.Add(retryPause)
	return k.retryAt[duty]
}
