package nats

import "github.com/veglia-bot/veglia/core"

// noteStop records that the action on a run's change was told to stop, so that the answer to a heartbeat can say so
// before the order that began it is obeyed.
func noteStop(tx *core.Tx, id core.RunID, reason core.Phrase) {
	run, _ := tx.Runs().Get(id)
	if change, _ := tx.Changes().Get(run.Change); change.Run == id && change.Pending != nil {
		actionStopTable(tx).Put(actionStop{Action: actionID{change.ID, change.Actions}, Reason: reason})
	}
}

func dropEarlierStop(tx *core.Tx, next core.ChangeOrder) {
	if stop, found := actionStopTable(tx).Get(next.Change); found && stop.Action.Number != next.Number {
		actionStopTable(tx).Delete(next.Change)
	}
}

// actionStops gives the orders that stop those of a worker's actions which the daemon no longer wants.
func (f *Fleet) actionStops(tx *core.Tx, host string, actions []listedAction) (stops []core.Order) {
	for _, action := range actions {
		change, _ := tx.Changes().Get(action.Change)
		stop, _ := actionStopTable(tx).Get(action.Change)
		switch {
		case change.Host != host || change.Pending == nil || change.Actions != action.Number:
			stops = append(stops, core.Order{Run: action.Run, Stop: new(core.Say("nats.given_up"))})
		case stop.Action == action.actionID:
			stops = append(stops, core.Order{Run: action.Run, Stop: &stop.Reason})
		case f.engine.IsHalted():
			stops = append(stops, core.Order{Run: action.Run, Stop: new(core.Say("stop.all"))})
		}
	}
	return stops
}

// resendActions orders a worker's pending actions again, once for each of its processes that this session hears from.
func (s *session) resendActions(host string, b heartbeat) error {
	if b.Leaving || s.processes[host] == b.Process {
		return nil
	}
	if err := s.engine.ResendChangeOrders(host); err != nil {
		return err
	}
	s.processes[host] = b.Process
	return nil
}
