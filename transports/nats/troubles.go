package nats

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

// troublesPerHeartbeat bounds both the conditions and the troubles in one heartbeat.
const troublesPerHeartbeat = 16

// addTroubles puts what is wrong on this worker in a heartbeat, which gets through even while the worker's store
// takes no writes. It returns the events to put back if the heartbeat is not answered.
func (w *Worker) addTroubles(b *heartbeat) []core.Event {
	conditions := w.Troubles.Conditions()
	for _, c := range conditions[:min(len(conditions), troublesPerHeartbeat)] {
		b.Conditions = append(b.Conditions, workerCondition{c.Name, c.Trouble, c.Alert, c.Grace})
	}
	// The daemon's tracker makes its own alerts and events for the conditions.
	events := slices.DeleteFunc(w.Troubles.Take(troublesPerHeartbeat).Events, func(event core.Event) bool {
		return event.Condition != ""
	})
	for _, event := range events {
		b.Troubles = append(b.Troubles, event.Text)
	}
	return events
}

// noteTroubles hands a heartbeat's troubles to the daemon's tracker, and clears the conditions that it no longer has.
func (f *Fleet) noteTroubles(host string, b heartbeat) {
	var names []string
	for _, c := range b.Conditions[:min(len(b.Conditions), troublesPerHeartbeat)] {
		name := hostCondition(host) + "/" + c.Name
		names = append(names, name)
		f.troubles.Set(trouble.Condition{
			Name: name, Trouble: onWorker(host, c.Trouble), Alert: c.Alert, Grace: c.Grace,
		})
	}
	for _, name := range f.workerConditions[host] {
		if !slices.Contains(names, name) {
			f.troubles.Clear(name)
		}
	}
	f.workerConditions[host] = names
	for _, problem := range b.Troubles {
		f.troubles.Record(onWorker(host, problem))
	}
}

func onWorker(host string, problem core.Phrase) core.Phrase {
	return core.Say("nats.on_worker").With("Host", host).WithPhrase("Trouble", problem)
}
