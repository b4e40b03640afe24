package outbox

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// One failed call does not tell whether the message or the service is at fault, so a sender first takes it for the
// service, backs off, and keeps its order. Once the same item has failed several times it is suspect, and each
// further failure is followed at once by probes: the same message without its files, and then another message.
// When any other call succeeds, the suspect is left behind. If it then fails again it is stuck, and is tried on a
// schedule of its own.
//
// Every round begins with the suspect. An outage can therefore change the order only if it ends in the moment
// between that call and a probe.
const (
	// An item is suspect after suspectFailures in a row that span at least suspectAfter, or after a single one
	// that took slowFailure.
	suspectFailures = 4
	suspectAfter    = 5 * time.Second
	slowFailure     = 20 * time.Second
	// longestRateLimit is how long a service may answer one item with "retry later" before the item is suspect.
	longestRateLimit = 5 * time.Minute
	// callsInARound are the suspect's and its two probes. A round waits until the rate limit allows them all.
	callsInARound = 3
	// probesPerSecondOfPause is how many probes lengthen the pause between rounds by a second, while there are
	// items that no probe has tried.
	probesPerSecondOfPause = 8
)

// history is how the tries of an item's next part have gone.
type history struct {
	// failures counts the last tries in a row that the message itself may have made fail. The first was at since.
	failures int
	since    time.Time
	// limited counts the last tries in a row that were told to retry later. The first was at limitedSince.
	limited      int
	limitedSince time.Time
	// probes counts its failures as a probe.
	probes int

	isSuspect, isLeftBehind, stuck bool
	// failedInGroup says that its last failure was that of a group of held notices, which another may have caused.
	failedInGroup bool
	// tryPlain has every other try of a stuck item made without markup, and a picture sent as a file.
	tryPlain bool

	// trouble is set once it is stuck, and alerted once the owner has had an alert about that.
	trouble stuckTrouble
	alerted bool
}

func (h history) earnsProbe() bool { return h.isSuspect && !h.isLeftBehind }

// diagnosis is what a sender remembers in order to tell a failing message from a failing service.
type diagnosis struct {
	// failing holds the items that have failed since the last success, and are not left behind.
	failing map[*item]bool
	// The probes that are due: tryWithoutFiles is to be sent without its files, and another item in place of
	// tryOtherThan.
	tryWithoutFiles, tryOtherThan *item
	// probesIn counts each queue's probes since the last success, and probes all of them.
	probesIn [priorityCount]int
	probes   int
	// wantsProbes says that the last failure was a suspect's, and that a new item is worth a round at once.
	wantsProbes bool

	// stuckRetryAt spaces the tries of different stuck items.
	stuckRetryAt time.Time
	// stuckChanged says that the tracker has not been told of the last change among the stuck items.
	stuckChanged bool
}

// admit queues a new item. It ends the back-off if it is awaited, or could serve as a probe.
func (s *sender) admit(it *item, isRemainder bool) {
	if isRemainder {
		it.history = history{since: time.Now(), isSuspect: true, isLeftBehind: true}
	} else if it.priority.isAwaited() || s.wantsProbes {
		s.skipBackOff.Store(true)
	}
	s.probesIn[it.priority] = 0
	s.queues.add(it)
}

// planProbe plans the probe that is due, if there is one.
func (c *choice) planProbe(tx *core.Tx) (op operation, found bool) {
	if it := c.tryWithoutFiles; it != nil {
		if it.call == nil && c.file(tx, it.id) && (!c.quiet || !it.priority.isHeld()) {
			op = c.planItem(tx, it, manner{quiet: c.quiet, alone: true, withoutFiles: true})
		}
		if op.call != nil {
			op.isProbe = true
			return op, true
		}
		c.tryWithoutFiles = nil
	}
	for c.tryOtherThan != nil {
		if it := c.nextProbe(c.tryOtherThan); it == nil {
			c.tryOtherThan = nil
		} else if c.file(tx, it.id) {
			op = c.planItem(tx, it, manner{quiet: c.quiet, alone: true})
			op.isProbe = true
			return op, true
		}
	}
	return operation{}, false
}

// allowProbeAfter has another item tried, once for each call of a suspect.
func (s *sender) allowProbeAfter(failing *call) {
	if failing.item().history.earnsProbe() && !failing.isProbe && !failing.probed {
		failing.probed, s.tryOtherThan = true, failing.item()
	}
}

func (s *sender) noteStart(started *call) {
	switch {
	case !started.isProbe:
		s.skipBackOff.Store(false)
	case started.item() == s.tryWithoutFiles:
		s.tryWithoutFiles = nil
	default:
		s.tryOtherThan = nil
		s.probesIn[started.item().priority]++
	}
}

// noteSuccess draws the conclusions from a call that the service dealt with.
func (s *sender) noteSuccess(ended *call) {
	s.forgetFailures(ended.item())
	hasSuspect := false
	for it := range s.failing {
		hasSuspect = hasSuspect || it.history.isSuspect
	}
	for _, active := range s.calls {
		active.overtaken = true
		if active.item().history.earnsProbe() && !active.isProbe {
			// The call may date from an outage that is now over. A new one tells, and sooner.
			active.cancelled = true
			active.cancel()
		}
	}
	for it := range s.failing {
		it.history.isLeftBehind = hasSuspect
		it.history.probes = 0
		if hasSuspect || it.history.failures == 0 {
			delete(s.failing, it)
		}
	}
	s.tryOtherThan, s.probesIn, s.probes, s.wantsProbes = nil, [priorityCount]int{}, 0, false
}

func (s *sender) forgetFailures(it *item) {
	s.stuckChanged = s.stuckChanged || it.history.stuck
	delete(s.failing, it)
	if s.tryWithoutFiles == it {
		s.tryWithoutFiles = nil
	}
	if it.history.stuck {
		s.queues.update(it, func() { it.history.stuck = false })
	}
	it.history, it.notBefore = history{}, time.Time{}
}

// noteFailure decides whether the address backs off or the item steps aside, and which probes follow.
func (s *sender) noteFailure(ended *call, sendError *core.SendError) {
	if ended.isProbe {
		s.noteFailedProbe(ended, sendError)
		return
	}
	it := ended.item()
	history := &it.history
	history.failedInGroup = len(ended.items) > 1
	mayBeItsFault := s.countFailure(ended, sendError)
	keepsFailing := mayBeItsFault && history.isSuspect || history.limited >= suspectFailures
	if keepsFailing && ended.upload > 0 {
		s.tryWithoutFiles = it
	}
	isAtFault := mayBeItsFault && history.isLeftBehind
	switch {
	case len(ended.items) > 1 && (isAtFault || history.isSuspect && ended.batch.isPartlySent(s.to)):
		s.commit(func(tx *core.Tx) { s.breakUp(tx, ended.batch) })
		s.forgetFailures(it)
	case isAtFault:
		s.stepAside(ended, sendError)
	case mayBeItsFault && ended.overtaken:
		history.isLeftBehind = true
		delete(s.failing, it)
	default:
		s.commit(func(tx *core.Tx) { s.backOff(tx, sendError) })
		if !history.isLeftBehind {
			s.failing[it] = true
			s.wantsProbes = history.isSuspect && isUnexplained(sendError)
		}
		// A slow failure may date from an outage that is now over, so the probe waits for the item's next call.
		if mayBeItsFault && ended.took < slowFailure {
			s.allowProbeAfter(ended)
		}
		return
	}
	if sendError.RetryAfter > 0 {
		s.commit(func(tx *core.Tx) { s.backOff(tx, sendError) })
	}
}

// countFailure adds a failure to its item's history, and reports whether the message may have caused it.
func (s *sender) countFailure(ended *call, sendError *core.SendError) (mayBeItsFault bool) {
	history, now := &ended.item().history, time.Now()
	if sendError.RetryAfter == 0 {
		history.limited, history.limitedSince = 0, time.Time{}
	} else {
		history.limited, history.limitedSince = history.limited+1, core.Earliest(history.limitedSince, now)
	}
	switch {
	case history.limited >= suspectFailures && now.Sub(history.limitedSince) >= longestRateLimit:
		history.since, history.isSuspect = core.Earliest(history.since, history.limitedSince), true
		return true
	case s.to.Service == notifierService && sendError.RetryAfter > 0:
		// A plugin that a message has crashed asks for a wait between its starts.
		return false
	case s.to.Service != notifierService && !isUnexplained(sendError):
		if !history.isLeftBehind {
			history.failures, history.since, history.isSuspect = 0, time.Time{}, false
		}
		return false
	}
	history.failures++
	history.since = core.Earliest(history.since, ended.began)
	// While something is stuck, the service is known to fail some messages only.
	history.isSuspect = history.isSuspect || ended.took >= slowFailure || len(s.queues.byPriority[stuckPriority]) > 0 ||
		history.failures >= suspectFailures && now.Sub(history.since) >= suspectAfter
	return true
}

// isUnexplained reports whether a failure says nothing about the service or the address as a whole.
func isUnexplained(sendError *core.SendError) bool {
	return sendError.RetryAfter == 0 && sendError.Unreachable.IsZero() && !sendError.Offline
}

// noteFailedProbe brings the next round forward while probes still find untried items, so that a run of failing
// messages is soon passed.
func (s *sender) noteFailedProbe(ended *call, sendError *core.SendError) {
	it := ended.item()
	if sendError.RetryAfter > 0 {
		s.commit(func(tx *core.Tx) { s.backOff(tx, sendError) })
		if s.to.Service == notifierService {
			// The plugin was not started, so the probe is still to be made.
			s.repeatProbe(ended)
		}
		return
	}
	if it.history.isLeftBehind || ended.batch.withoutFiles {
		return
	}
	s.failing[it] = true
	it.history.probes++
	if it.history.probes == 1 && isUnexplained(sendError) {
		s.probes++
		s.commit(func(tx *core.Tx) {
			s.shortenBackOff(tx, time.Duration(1+s.probes/probesPerSecondOfPause)*time.Second)
		})
	}
}

func (s *sender) repeatProbe(ended *call) {
	if ended.batch.withoutFiles {
		s.tryWithoutFiles = ended.item()
		return
	}
	for it := range s.failing {
		if it.history.isSuspect {
			s.tryOtherThan = it
		}
	}
}
