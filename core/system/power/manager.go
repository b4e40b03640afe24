package power

import (
	"context"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// wakeLead is how long before it is needed the machine is woken, so that the network is back.
	wakeLead = 2 * time.Minute
	// awakeAfterWake keeps the machine awake past the time that it was woken for, until a run has started.
	awakeAfterWake = 2 * time.Minute
	// awakeAfterWork keeps it awake after the last run, until that run's messages have gone out.
	awakeAfterWork = 5 * time.Second
	// retryDelay is how long a failed operation waits for its next try.
	retryDelay = 15 * time.Minute
)

// Operation is one of the two things that a Manager does.
type Operation string

// The operations. The daemon uses these values as the names of its conditions.
const (
	SettingAlarm Operation = "wake"
	StayingAwake Operation = "awake"
)

// Manager sets the wake alarm, and holds the machine awake while there is work. It runs the system's
// commands on a goroutine of its own, since they can be slow, and only when something changes.
type Manager struct {
	machine  Machine
	clock    core.Clock
	onResult func(Operation, error)
	changed  core.Waker

	mu     sync.Mutex
	wanted demand

	// Only Run uses the fields below. previous is the demand that it saw last, alarm is the alarm that
	// is set, and release is not nil while the machine is held awake.
	previous   demand
	alarm      time.Time
	release    func()
	awakeUntil time.Time
	retryAt    map[Operation]time.Time
}

// demand is what the last call of Need asked for.
type demand struct {
	busy   bool
	wakeAt time.Time
}

// NewManager calls onResult with the outcome of each try of an operation, and with nil once an
// alarm that failed is no longer wanted.
func NewManager(machine Machine, clock core.Clock, onResult func(Operation, error)) *Manager {
	return &Manager{
		machine:  machine,
		clock:    clock,
		onResult: onResult,
		changed:  core.NewWaker(),
		retryAt:  map[Operation]time.Time{},
	}
}

// Need says whether there is work now, and when the machine must next be awake. It never blocks.
func (m *Manager) Need(busy bool, wakeAt time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if busy != m.wanted.busy || !wakeAt.Equal(m.wanted.wakeAt) {
		m.wanted = demand{busy, wakeAt}
		m.changed.Wake()
	}
}

// Run works until ctx ends, and then releases its hold and cancels its alarm. With no machine it
// returns at once.
func (m *Manager) Run(ctx context.Context) {
	if m.machine == nil {
		return
	}
	for ctx.Err() == nil {
		m.mu.Lock()
		wanted := m.wanted
		m.mu.Unlock()
		now := m.clock.Now()
		next := core.Earliest(m.updateHold(ctx, wanted, now), m.updateAlarm(ctx, wanted.wakeAt, now))
		m.previous = wanted
		m.clock.Sleep(ctx, next, m.changed)
	}
	m.releaseHold()
	m.cancelAlarm(context.WithoutCancel(ctx), m.clock.Now())
}

// updateHold takes or releases the hold that keeps the machine awake. It returns when it must be called
// again, or zero if only a new demand can change anything.
func (m *Manager) updateHold(ctx context.Context, wanted demand, now time.Time) time.Time {
	if m.previous.busy && m.awakeUntil.Before(now.Add(awakeAfterWork)) {
		m.awakeUntil = now.Add(awakeAfterWork)
	}
	if wakeAt := m.previous.wakeAt; !wakeAt.IsZero() && !now.Before(wakeAt) {
		m.awakeUntil = now.Add(awakeAfterWake)
	}
	needed := wanted.busy || !wanted.wakeAt.IsZero() && !now.Before(wanted.wakeAt.Add(-wakeLead))
	if !needed && !now.Before(m.awakeUntil) {
		m.releaseHold()
		return time.Time{}
	}
	if m.release == nil {
		return m.try(ctx, StayingAwake, now, func() (err error) {
			m.release, err = m.machine.StayAwake(ctx)
			return err
		})
	}
	if needed {
		return time.Time{}
	}
	return m.awakeUntil
}

func (m *Manager) releaseHold() {
	if m.release != nil {
		m.release()
		m.release = nil
	}
}

// updateAlarm sets, moves or cancels the wake alarm. Its result is like that of updateHold.
func (m *Manager) updateAlarm(ctx context.Context, wakeAt, now time.Time) time.Time {
	alarm := wakeAt.Add(-wakeLead)
	if wakeAt.IsZero() && !m.retryAt[SettingAlarm].IsZero() {
		delete(m.retryAt, SettingAlarm)
		m.onResult(SettingAlarm, nil)
	}
	if !alarm.After(now) {
		m.cancelAlarm(ctx, now)
		return time.Time{}
	}
	if alarm.Equal(m.alarm) {
		return alarm
	}
	m.cancelAlarm(ctx, now)
	return core.Earliest(alarm, m.try(ctx, SettingAlarm, now, func() error {
		err := m.machine.SetAlarm(ctx, alarm)
		if err == nil {
			m.alarm = alarm
		}
		return err
	}))
}

// cancelAlarm ignores a failure: the machine then only wakes once for nothing.
func (m *Manager) cancelAlarm(ctx context.Context, now time.Time) {
	if m.alarm.After(now) {
		_ = m.machine.CancelAlarm(ctx, m.alarm)
	}
	m.alarm = time.Time{}
}

// try does an operation unless it failed less than retryDelay ago, and returns when to look again.
func (m *Manager) try(ctx context.Context, operation Operation, now time.Time, do func() error) time.Time {
	if now.Before(m.retryAt[operation]) {
		return m.retryAt[operation]
	}
	err := do()
	if ctx.Err() == nil {
		m.onResult(operation, err)
	}
	delete(m.retryAt, operation)
	if err == nil {
		return now
	}
	m.retryAt[operation] = now.Add(retryDelay)
	return m.retryAt[operation]
}
