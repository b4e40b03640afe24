package squad

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// maxRepeatedTells is how many of the tells that were heard earlier a brief repeats.
	maxRepeatedTells = 20
	// tellExcerpt is how much of a tell is quoted to say which one is meant.
	tellExcerpt = 80
)

// Tell stores an owner's message for a run, or for the one that has taken up its work, and orders it if that is live.
// When the work is over, the tell is stored as unheard, so that the owner can still send it with Retell.
func Tell(tx *txn.Tx, by core.Actor, to core.Run, text string) (core.Tell, error) {
	to, text = successor(tx, to), strings.TrimSpace(text)
	if err := checkTell(tx, to, text); err != nil {
		return core.Tell{}, err
	}
	tell := core.Tell{
		Run: to.ID, Squad: to.Squad, Text: tx.Config.Mask(text), By: by, Origin: by.Chat, At: tx.Now,
		Status: core.TellWaiting,
	}
	if to.Status.HasEnded() {
		tell.Status = core.TellUnheard
	}
	tell = tx.AddTell(tell)
	orderTell(tx, to, tell)
	tx.Post(core.Notice{
		Kind: core.ReplyNotice, Urgency: core.Awaited, To: by.Chat, Job: to.Job,
		Tell: tell.ID, Run: to.ID, OfSquad: to.Parent == 0,
	})
	return tell, nil
}

func checkTell(tx *txn.Tx, to core.Run, text string) error {
	switch {
	case text == "":
		return core.Say("error.no_text")
	case utf8.RuneCountInString(text) > core.MaxTellLength:
		return core.Say("tell.too_long").Counting(core.MaxTellLength)
	case to.Job == "":
		return core.Say("tell.no_job").With("Run", to.ID.String())
	case hasOnlyCommandsLeft(tx, to):
		return core.Say("tell.only_commands").With("Job", to.Job).With("Run", to.ID.String())
	case tx.Tells().Count(core.WaitingTells(to.ID)) >= core.MaxWaitingTells:
		return core.Say("tell.too_many").With("Run", to.ID.String()).Counting(core.MaxWaitingTells)
	}
	return nil
}

// hasOnlyCommandsLeft reports whether neither a run nor a step after it can be talked to.
func hasOnlyCommandsLeft(tx *txn.Tx, run core.Run) bool {
	return definition.RunsCommands(tx, run) && !hasLaterModel(tx, run)
}

func hasLaterModel(tx *txn.Tx, run core.Run) bool {
	job, err := definition.Of(tx, run)
	isModel := func(step core.Step) bool { return isModelStep(tx.Config, step) }
	return err == nil && run.Step+1 < min(run.Steps, len(job.Steps)) &&
		slices.ContainsFunc(job.Steps[run.Step+1:], isModel)
}

// successor is the run that has a run's work now, or had it last: the run itself, a resumption, or a later step.
func successor(tx *txn.Tx, run core.Run) core.Run {
	if run = latest(tx, run); !run.Status.HasEnded() || run.Parent != 0 {
		return run
	}
	for other := range tx.Runs().In(core.RunsOfSquad(run.Squad)) {
		if other.Parent == 0 && !other.Status.HasEnded() {
			return other
		}
	}
	return run
}

// orderTell sends a tell to a run whose agent may be at work. A queued run gets it from assignTells.
func orderTell(tx *txn.Tx, to core.Run, tell core.Tell) {
	if isWorking(to) && !definition.RunsCommands(tx, to) && !change.IsLanding(tx.Tx, to) {
		tx.Order(to, core.Order{Tell: new(orderOf(tell))})
	}
}

func orderOf(tell core.Tell) core.TellOrder {
	return core.TellOrder{ID: tell.ID, Text: tell.Text, By: tell.By}
}

func saveTell(tx *txn.Tx, tell core.Tell) {
	tx.Tells().Put(tell)
	tx.Outbox.Refresh(tx.Tx, core.TellSubject(tell.ID))
}

// refreshTells has the messages about a run's waiting tells say again what those wait for.
func refreshTells(tx *txn.Tx, run core.RunID) {
	for tell := range tx.Tells().In(core.WaitingTells(run)) {
		tx.Outbox.Refresh(tx.Tx, core.TellSubject(tell.ID))
	}
}

// assignTells gives a model's run the tells that wait for it. Its brief repeats those that were heard earlier in the
// same work, since another step or a new conversation has no memory of them.
func assignTells(tx *txn.Tx, run core.Run, assignment *core.Assignment) {
	var told []string
	for tell := range tx.Tells().In(core.TellsOfSquad(run.Squad)) {
		switch hearer, _ := tx.Runs().Get(tell.Run); {
		case tell.Status == core.TellWaiting && tell.Run == run.ID:
			assignment.Tells = append(assignment.Tells, orderOf(tell))
		case tell.Status != core.TellHeard:
		case hearer.Parent == 0 && run.Parent == 0, latest(tx, hearer).ID == run.ID:
			told = append(told, tell.Text)
		}
	}
	assignment.Brief.Told = told[max(len(told)-maxRepeatedTells, 0):]
	refreshTells(tx, run.ID)
}

// NoteTell records what a live run says of one of its tells.
func NoteTell(tx *txn.Tx, run core.Run, update core.TellUpdate) {
	tell, _ := tx.Tells().Get(update.ID)
	if tell.Run != run.ID || tell.Status != core.TellWaiting {
		return
	}
	if !update.Heard {
		tell.Timing = update.Timing
		saveTell(tx, tell)
		AnswerAwaits(tx, run.ID)
		return
	}
	tell.Status, tell.Heard = core.TellHeard, tx.Now
	saveTell(tx, tell)
	tx.Log(core.Event{
		Kind: core.TellWasHeard, Job: run.Job, Run: run.ID,
		Text: core.Say("tell.journal_heard"), Detail: literal.Line(tell.Text, tellExcerpt),
	})
}

// endsWaitForTell reports whether a parent should stop waiting for its children, because its model hears a tell only
// after the call that waits has returned. It says so once for each tell.
func endsWaitForTell(tx *txn.Tx, parent core.Run) (ends bool) {
	for tell := range tx.Tells().In(core.WaitingTells(parent.ID)) {
		if tell.Timing == core.InTurn && !tell.EndedWait {
			tell.EndedWait, ends = true, true
			tx.Tells().Put(tell)
		}
	}
	return ends
}

// passTellsOn moves the tells that an ended run has not heard to the run that follows it. If no agent follows, they
// are unheard for good, and the owner is told.
func passTellsOn(tx *txn.Tx, ended core.RunID) {
	for tell := range tx.Tells().In(core.WaitingTells(ended)) {
		run, _ := tx.Runs().Get(ended)
		if next := successor(tx, run); next.Status.HasEnded() || hasOnlyCommandsLeft(tx, next) {
			giveUpTell(tx, run, tell)
		} else {
			tell.Run, tell.Timing, tell.EndedWait = next.ID, "", false
			saveTell(tx, tell)
			orderTell(tx, next, tell)
		}
	}
}

func giveUpTell(tx *txn.Tx, run core.Run, tell core.Tell) {
	tell.Status = core.TellUnheard
	saveTell(tx, tell)
	text := core.Say("tell.with_text").WithPhrase("What", Unheard(run)).
		With("Text", literal.Line(tell.Text, tellExcerpt))
	tx.Log(core.Event{Kind: core.Trouble, Job: run.Job, Run: run.ID, Text: text})
	alert := core.Notice{Kind: core.AlertNotice, Urgency: core.Urgent, To: tell.Origin, Job: run.Job, Text: text}
	if CanRetell(run, tell) {
		alert.Presses = []core.Press{{Verb: core.PressRetell, Target: tell.ID.String()}}
	}
	tx.Post(alert)
}

// Unheard says that a run ended without hearing a tell.
func Unheard(run core.Run) core.Phrase {
	phrase := core.Say("tell.unheard")
	switch {
	case run.Parent != 0:
		phrase = core.Say("tell.unheard_child").With("Parent", run.Parent.String())
	case run.Status == core.RunInterrupted:
		// The runner may have been lost between hearing it and saying so.
		phrase = core.Say("tell.unconfirmed")
	}
	return phrase.With("Job", run.Job).With("Run", run.ID.String())
}

// CanRetell reports whether Retell takes a tell, of which run is the Run.
func CanRetell(run core.Run, tell core.Tell) bool {
	return tell.Status == core.TellUnheard && tell.SentIn == 0 && run.Parent == 0
}

// Retell begins an attended squad with the text of a tell that went unheard: in its run's conversation, or in a new
// one if that run had none.
func Retell(tx *txn.Tx, by core.Actor, tell core.Tell) (next core.Run, _ error) {
	run, err := tx.Run(tell.Run)
	switch params := (core.RunParams{Prompt: tell.Text}); {
	case err != nil:
	case !CanRetell(run, tell):
		err = core.Say("tell.sent_already")
	case run.CanReply():
		next, err = BeginReply(tx, by, run, params)
	default:
		var job *core.Job
		if job, err = tx.Config.FindJob(run.Job); err == nil {
			next, err = BeginAsk(tx, by, job, params)
		}
	}
	if err == nil {
		tell.SentIn = next.ID
		saveTell(tx, tell)
	}
	return next, err
}
