package cards

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/markdown"
)

const (
	troubleMark = "⚠️"
	// troubleLength bounds the characters of one trouble on a card.
	troubleLength = 400
)

// Mark is the emoji for a status. Callers always show the status in words too.
func Mark(status core.RunStatus) string {
	switch status {
	case core.RunDone:
		return "✅"
	case core.RunFailed:
		return "❌"
	case core.RunMissed, core.RunInterrupted:
		return troubleMark
	case core.RunRunning:
		return "▶️"
	case core.RunWaiting:
		return "🔔"
	case core.RunStopped:
		return "⏹"
	case core.RunSkipped:
		return "⏭"
	}
	return "⏳"
}

// MarkOf is the emoji for a run. One that is done does not get the tick if something went wrong around it.
func MarkOf(run api.Run) string {
	if run.Status == core.RunDone && run.NeedsALook() {
		return troubleMark
	}
	return Mark(run.Status)
}

// NameOf is a run's job, with its own name in a team or a squad and its machine if another.
func (s *Sheet) NameOf(run api.Run) string {
	name := run.JobLabel(s.Printer)
	if run.Name != "" && run.Name != run.Job {
		name += " › " + literal.Line(run.Name, 30)
	}
	if run.Host != "" {
		name += " [" + literal.Line(run.Host, 30) + "]"
	}
	return name
}

// StateOf is a run's status in words. It also tells when the run is between two steps, or is being stopped.
func (s *Sheet) StateOf(run api.Run) string {
	switch {
	case run.BetweenSteps:
		return s.Say(core.Say("card.between_steps"))
	case run.Stopping:
		return s.Say(core.Say("card.stopping"))
	}
	return s.Status(run.Status)
}

// Figures gives how long a run took or has taken, and what it cost.
func (s *Sheet) Figures(run api.Run) string {
	var took, cost string
	if !run.Started.IsZero() {
		took = s.Duration(cmp.Or(run.Ended, s.Now).Sub(run.Started))
	}
	if !run.Spent.IsZero() {
		cost = s.Cost(run.Spent)
	}
	return Dotted(took, cost)
}

func (s *Sheet) runTitle(run api.Run) {
	s.Add(core.TextBlock(core.Heading, MarkOf(run)+" "+Dotted(s.NameOf(run), s.StateOf(run))))
}

func (s *Sheet) runRecord(run core.Run) api.Run { return api.RunRecord(s.Printer, run) }

// Run appends a run's card, with the buttons for what can be done next. It reports whether the run is still
// stored.
func (s *Sheet) Run(id core.RunID) bool {
	run, found := s.Tx.Runs().Get(id)
	if !found {
		return false
	}
	record := api.ResultRecord(s.Tx, s.Printer, run)
	s.runHeading(run, record)
	s.summary(markdown.Blocks(run.Summary))
	if _, inCopy := view.WorkedOn(s.Tx, run); run.Git != nil && !inCopy {
		s.git(*run.Git)
	}
	if change, isShown := s.Tx.ChangeOf(run); isShown && record.Change != 0 {
		s.Row(s.Button(view.Press(core.PressShowChange, change)))
	}
	s.runFoot(run, record)
	return true
}

// result renders a notice about a run, about a change, or about both. The last two kinds fit one message.
func (s *Sheet) result(notice core.Notice) bool {
	run, hasRun := s.Tx.Runs().Get(notice.Run)
	change, _ := s.Tx.Changes().Get(notice.Change)
	switch {
	case change.Status == "":
		return s.Run(notice.Run)
	case !hasRun:
		return s.changeCard(change.ID)
	}
	record := api.ResultRecord(s.Tx, s.Printer, run)
	record.ChangeProblem = view.HasProblem(change)
	if hidden := len(record.Troubles) - troublesOnCard; hidden > 1 {
		record.Troubles = append(record.Troubles[:troublesOnCard], s.Say(core.Say("chat.and_more").Counting(hidden)))
	}
	s.Fit(func() {
		s.runHeading(run, record)
		if summary := markdown.Blocks(run.Summary); sizeOf(summary) <= s.shrinkLength(maxMessageSize/2) {
			s.summary(summary)
		} else {
			gist := s.Excerpt(markdown.Gist(run.Summary), view.MaxSharedSummary)
			s.summary([]core.Block{core.TextBlock(core.Line, gist)})
		}
		s.Item(s.Say(changeTitle(change)), s.Say(view.State(change)))
		s.changeFacts(change, run.Reason)
		s.changeButtons(change)
		s.runFoot(run, record)
	})
	return true
}

func (s *Sheet) runHeading(run core.Run, record api.Run) {
	s.runTitle(record)
	if run.EndsStreak > 0 {
		s.Line(core.Say("card.recovered").Counting(run.EndsStreak))
	}
	switch {
	case run.Reason.IsZero():
	case s.shrinkPercent > 0:
		s.Line(core.Say("card.reason").With("Why", s.Excerpt(record.Reason, troubleLength)))
	default:
		s.Line(core.Say("card.reason").WithPhrase("Why", run.Reason))
	}
	for _, trouble := range record.Troubles {
		s.plainLine(troubleMark + " " + s.Excerpt(trouble, troubleLength))
	}
	s.activity(run)
}

func (s *Sheet) summary(blocks []core.Block) {
	if len(blocks) > 0 {
		s.Gap()
		s.Add(blocks...)
		s.Gap()
	}
}

func (s *Sheet) runFoot(run core.Run, record api.Run) {
	s.Aside(s.Say(core.Say("card.run_number").With("Run", run.ID.String())), s.Figures(record))
	s.timeSpent(run)
	buttons := s.LiveButtons(record, core.PressStop, core.PressTell, core.PressWatch)
	offer := func(verb core.Verb, possible bool) {
		if possible {
			buttons = append(buttons, s.Button(core.Press{Verb: verb, Target: run.ID.String()}))
		}
	}
	ended, ownJob := run.Status.HasEnded(), run.Job != "" && run.Parent == 0
	offer(core.PressContinue, run.CanContinue())
	offer(core.PressReply, ended && run.CanReply() && !run.CanContinue())
	offer(core.PressRunAgain, ended && ownJob && run.Status != core.RunDone && !run.Attended)
	offer(core.PressLog, !run.Started.IsZero())
	s.Row(buttons...)
}

// timeSpent says where a run's time went.
func (s *Sheet) timeSpent(run core.Run) { s.Aside(api.TimeOf(run, s.Now).Text(s.Printer)) }

func (s *Sheet) activity(run core.Run) {
	if run.Status.IsLive() && run.Activity != "" {
		s.Add(core.LineOf(core.Span{Text: literal.Line(run.Activity, reasonLength), Style: core.Code}))
	}
}

func (s *Sheet) git(facts core.GitFacts) {
	const most = 10
	for _, commit := range facts.Commits[:min(len(facts.Commits), most)] {
		subject := core.Span{Text: literal.Line(commit.Subject, 80), URL: commit.URL}
		line := core.LineOf(core.Plain(s.Say(core.Say("card.commit"))+" "), subject)
		if commit.Unpushed {
			line.Spans = append(line.Spans, core.Plain(" · "+s.Say(core.Say("card.unpushed"))))
		}
		if commit.Unsure {
			line.Spans = append(line.Spans, core.Plain(" · "+s.Say(core.Say("card.unsure"))))
		}
		s.Add(line)
	}
	if more := facts.CommitCount() - most; more > 0 {
		s.Line(core.Say("card.more_commits").Counting(more))
	}
	if len(facts.Modified) > 0 {
		left := s.Say(core.Say("card.uncommitted").Counting(facts.ModifiedCount()))
		if facts.Unsure {
			left = Dotted(left, s.Say(core.Say("card.unsure")))
		}
		s.Add(core.TextBlock(core.Line, left))
	}
	for _, warning := range view.SharedCheckout(facts) {
		s.plainLine(troubleMark + " " + s.Say(warning))
	}
}

// progress is the live message of an attended or watched squad. It follows the squad's latest leading run,
// and adds up the time and cost of all.
func (s *Sheet) progress(squad core.RunID) bool {
	var leader core.Run
	var total api.Run
	children := 0
	for _, run := range slices.Collect(s.Tx.Runs().In(core.RunsOfSquad(squad))) {
		total.Spent, total.Started = total.Spent.Plus(run.Cost), core.Earliest(total.Started, run.Started)
		if run.Parent == 0 {
			leader, total.Ended = run, run.Ended
		} else if !run.Status.HasEnded() {
			children++
		}
	}
	if leader.ID == 0 {
		return false
	}
	record := api.ResultRecord(s.Tx, s.Printer, leader)
	s.runTitle(record)
	if leader.Status == core.RunQueued && !leader.Reason.IsZero() {
		s.Add(core.TextBlock(core.Line, literal.Line(s.Say(leader.Reason), reasonLength)))
	}
	s.activity(leader)
	var step, working string
	if leader.Steps > 1 {
		step = s.Say(core.Say("card.step").With("Number", strconv.Itoa(leader.Step+1)).Counting(leader.Steps))
	}
	if children > 0 {
		working = s.Say(core.Say("card.children").Counting(children))
	}
	s.Aside(step, working, s.Figures(total))
	switch {
	case leader.Status.HasEnded() && !leader.Attended:
		// Whoever watches may not be sent the result.
		s.Row(s.Button(core.Press{Verb: core.PressResult, Target: leader.ID.String()}))
	case leader.Stopping.IsZero():
		s.Row(s.LiveButtons(record, core.PressStop, core.PressTell)...)
	}
	return true
}
