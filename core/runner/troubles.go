package runner

import (
	"cmp"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

const (
	// maxTroubles is how many of the troubles that come up during a run are named. The log has them all.
	maxTroubles = 10
	// maxKnownTroubles bounds what is remembered to recognise a repeat.
	maxKnownTroubles = 1000
)

// troubles gathers what a run lacks or loses, for Ending.Troubles. Each is masked, shortened, logged and told once.
type troubles struct {
	secrets secrets
	log     *runLog

	mu      sync.Mutex
	named   []core.Phrase
	unnamed int
	known   map[string]bool
}

// add records a trouble of a kind that a run can have any number of.
func (t *troubles) add(trouble core.Phrase) { t.addOnce(t.secrets.shorten(trouble).Error(), trouble) }

// addOnce is add for a trouble that may come in several wordings. Only the first with that key counts.
func (t *troubles) addOnce(key string, trouble core.Phrase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known[key] {
		return
	}
	if len(t.known) < maxKnownTroubles {
		t.known[key] = true
	}
	if trouble = t.logged(trouble); len(t.named) < maxTroubles {
		t.named = append(t.named, trouble)
	} else {
		t.unnamed++
	}
}

// addAlways records a trouble that a run can have only once, so that no number of others keeps it from being named.
func (t *troubles) addAlways(trouble core.Phrase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.named = append(t.named, t.logged(trouble))
}

func (t *troubles) logged(trouble core.Phrase) core.Phrase {
	trouble = t.secrets.shorten(trouble)
	t.log.entry("trouble", english.Say(trouble))
	return trouble
}

func (t *troubles) list() []core.Phrase {
	t.mu.Lock()
	defer t.mu.Unlock()
	list := slices.Clone(t.named)
	if t.unnamed > 0 {
		list = append(list, core.Say("runner.more_troubles").Counting(t.unnamed))
	}
	return list
}

// addFromAgent words what a plugin says that its conversation lacks.
func (t *troubles) addFromAgent(told core.AgentTrouble) {
	subject := t.secrets.line(told.Subject)
	var what core.Phrase
	switch {
	case told.Kind == core.MissingMCPServer && told.Subject == toolServerName:
		what = core.Say("runner.no_own_tools")
	case told.Kind == core.MissingMCPServer && subject == "":
		what = core.Say("runner.no_server_unnamed")
	case told.Kind == core.MissingMCPServer:
		what = core.Say("runner.no_server").With("Name", subject)
	case told.Kind == core.MissingInstructions:
		what = core.Say("runner.no_instructions").With("Path", subject)
	default:
		t.add(core.Say("runner.agent_trouble").With("Detail", cmp.Or(told.Detail, subject, string(told.Kind))))
		return
	}
	t.addOnce(what.Error(), withDetail(what, told.Detail))
}

// withDetail adds a program's own words to a phrase, if there are any.
func withDetail(phrase core.Phrase, detail string) core.Phrase {
	if detail == "" {
		return phrase
	}
	return core.Say("runner.with_detail").WithPhrase("Reason", phrase).With("Detail", detail)
}
