package digest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// squad is those runs of one squad that the report is about.
type squad struct {
	id     core.RunID
	job    string
	chains []runChain
	// change is what it left in its private copy, or zero.
	change core.Change
	// commits are those of all its chains, and fixing has the hashes of those that the notes name as fixes.
	commits []core.Commit
	fixing  map[string]bool
	// meantToCommit and meantToPush say that one of its runs was allowed to, or tried. One member may change files
	// for another to commit.
	meantToCommit, meantToPush bool
}

// newSquad links each of a squad's runs, which come oldest first, to those that continued it.
func (b *builder) newSquad(runs []core.Run) *squad {
	s := &squad{id: runs[0].Squad, job: runs[0].Job, change: b.changeOf(runs)}
	var linked [][]core.Run
	for _, run := range runs {
		at := slices.IndexFunc(linked, func(chain []core.Run) bool { return lastOf(chain).ContinuedBy == run.ID })
		if at < 0 {
			at, linked = len(linked), append(linked, nil)
		}
		linked[at] = append(linked[at], run)
		if run.Git != nil {
			s.meantToCommit = s.meantToCommit || !run.Git.CommitOptional
			s.meantToPush = s.meantToPush || !run.Git.PushOptional
		}
	}
	for _, runs := range linked {
		chain := b.newChain(runs)
		s.chains, s.commits = append(s.chains, chain), append(s.commits, chain.commits...)
	}
	s.fixing = fixingCommits(s)
	return s
}

type squadTallies struct {
	// jobs has a line for each job whose squads had more than one agent. A squad of one run needs no more than that
	// run's line.
	jobs tally[squadLine]
	// answers are the requests that a parent run answered in the owner's place, and answered counts them by job.
	answers  tally[core.RequestID]
	answered map[string]int
}

type squadLine struct {
	latest core.RunID
	count  int
}

// countSquad counts a run that was resumed once, as the owner would.
func (b *builder) countSquad(s *squad) {
	before := b.report.Runs
	for _, chain := range s.chains {
		if chain.last().Status.HasEnded() && slices.ContainsFunc(chain.runs, wasStarted) {
			b.report.Runs++
		}
	}
	if b.report.Runs > before {
		b.report.Squads++
	}
	if len(s.chains) < 2 && s.chains[0].last().Steps < 2 {
		return
	}
	if line := b.squads.jobs.line(s.job, keyOf(s.job)); line != nil {
		line.latest = s.id
		line.count++
	}
}

// wasStarted tells a run that did some work, or tried to, from one that was only queued, missed or skipped.
func wasStarted(run core.Run) bool {
	return !run.Started.IsZero() || run.Status == core.RunDone || run.Status == core.RunFailed
}

func (b *builder) countParentAnswer(request core.Request) {
	b.squads.answered[request.Job]++
	if line := b.squads.answers.line(request.Job, keyOf(string(request.ID))); line != nil {
		*line = request.ID
	}
}

func (b *builder) addSquads() {
	for _, line := range b.squads.jobs.lines {
		fact := squadFact(b.readSquad(line.latest).chains)
		if answered := b.squads.answered[fact.Job]; answered > 0 {
			fact.Remarks = append(fact.Remarks, core.Say("report.parent_answers").Counting(answered))
		}
		fact.Remarks = append(fact.Remarks, times(line.count)...)
		b.add(fact)
	}
	b.omit(core.SquadsSection, b.squads.jobs.omitted)
	b.addParentAnswers()
}

func squadFact(members []runChain) core.Fact {
	var steps, children []string
	var leader core.Run
	done := 0
	for _, member := range members {
		run := member.last()
		if run.Parent != 0 {
			children = append(children, literal.Excerpt(run.Name, nameLength))
			continue
		}
		leader = run
		// A change that fails verify after the last step goes back to an earlier one, in the same chain.
		for _, turn := range member.runs {
			name := literal.Excerpt(turn.Name, nameLength)
			if name != "" && turn.Steps > 1 && !slices.Contains(steps, name) {
				steps = append(steps, name)
			}
			done = max(done, turn.Step)
			if turn.Status == core.RunDone || turn.Failure == core.FailedVerify {
				done = max(done, turn.Step+1)
			}
		}
	}
	fact := core.Fact{Section: core.SquadsSection, Job: members[0].last().Job}
	if len(steps) > 0 {
		fact.Statement = core.Say("report.team").With("Steps", strings.Join(steps, " → "))
	}
	if leader.Steps > 1 {
		remark := core.Say("report.steps_done").Counting(done).With("Of", strconv.Itoa(leader.Steps))
		fact.Remarks = append(fact.Remarks, remark)
	}
	if len(children) > 0 {
		count := core.Say("report.children").Counting(len(children))
		fact.Remarks = append(fact.Remarks, withNames(count, someOf(children)))
	}
	return fact
}

func withNames(what core.Phrase, names string) core.Phrase {
	if names == "" {
		return what
	}
	return core.Say("report.named").WithPhrase("What", what).With("Names", names)
}

// addParentAnswers lists, behind Details, the requests that a parent run answered in the owner's place.
func (b *builder) addParentAnswers() {
	for _, id := range b.squads.answers.lines {
		request, _ := b.tx.Requests().Get(*id)
		fact := b.requestFact(request, core.SquadsSection)
		fact.Weight, fact.Request = core.DetailOnly, ""
		verdict := core.Say("report.parent_denied")
		if request.Outcome.Permits() {
			verdict = core.Say("report.parent_allowed")
		}
		fact.Remarks = append(fact.Remarks, verdict)
		b.add(fact)
	}
	b.omit(core.SquadsSection, b.squads.answers.omitted)
}
