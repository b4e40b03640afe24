package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// tells follows the owner's messages to a run, from their arrival until the model has heard them.
type tells struct {
	arrived core.Waker

	mu  sync.Mutex
	all []*tell
}

type tell struct {
	core.TellOrder
	stage tellStage
}

// tellStage is how far a tell has come.
type tellStage int

const (
	justArrived tellStage = iota
	// duringTurn is one that came while the agent worked. Only its plugin can say that it was heard.
	duringTurn
	// inPrompt is one in the message that began the turn. Any answer of the model's shows that it was heard.
	inPrompt
	heard
)

// add ignores a tell that it has had before.
func (t *tells) add(order core.TellOrder) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.ContainsFunc(t.all, func(known *tell) bool { return known.ID == order.ID }) {
		t.all = append(t.all, &tell{TellOrder: order})
		t.arrived.Wake()
	}
}

// advance moves the tells that match to a stage, and gives them as they were.
func (t *tells) advance(to tellStage, matches func(tell) bool) (moved []tell) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, one := range t.all {
		if one.stage < to && matches(*one) {
			moved, one.stage = append(moved, *one), to
		}
	}
	return moved
}

func (t *tells) anyAt(stage tellStage) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.all, func(one *tell) bool { return one.stage == stage })
}

// takeTells moves every tell that is not so far to a stage, and logs those that are new.
func (r *run) takeTells(to tellStage) []tell {
	taken := r.tells.advance(to, func(tell) bool { return true })
	for _, one := range taken {
		if one.stage == justArrived {
			r.log.entry("told", literal.Line(one.By.Name, maxLine)+" ("+one.By.Via+"): "+one.Text)
		}
	}
	return taken
}

func (r *run) noteHeard(matches func(tell) bool) {
	for _, one := range r.tells.advance(heard, matches) {
		r.log.entry("heard", r.secrets.line(one.Text))
		r.updates.send(core.Update{Tell: &core.TellUpdate{ID: one.ID, Heard: true}})
	}
}

func isInPrompt(one tell) bool { return one.stage == inPrompt }

// observeTells notes which tells an event shows to have been heard. A request shows nothing, since a plugin also asks
// to read the project's instructions before it calls the model.
func (r *run) observeTells(event core.AgentEvent) {
	switch {
	case event.Heard != 0:
		r.noteHeard(func(one tell) bool { return one.ID == event.Heard && one.stage == duringTurn })
	case event.Said != "", event.ToOwner != "", event.Usage != nil && event.Usage.Tokens.Output > 0:
		r.noteHeard(isInPrompt)
	}
}

// converse holds the run's conversation. While a turn that went well leaves a tell unheard, it resumes the conversation
// for one more. Such a turn changes the result only if the model was reached, so it cannot fail finished work by
// failing to start.
func (r *run) converse(agent core.Agent, setup core.AgentSetup, work core.Work) (core.WorkResult, error) {
	if work.NoTools || len(work.Commands) > 0 {
		return agent.Work(r.ctx, work, r)
	}
	result, err := r.takeTurn(agent, setup, work)
	for err == nil && result.Failure == "" && r.ctx.Err() == nil &&
		(r.tells.anyAt(justArrived) || r.tells.anyAt(duringTurn)) {
		sofar, before := r.progress.beginTurn(), r.actions.summary()
		work.Prompt, work.Skill, work.Session = "", nil, sofar.Session
		if r.assignment.MaxCost > 0 {
			work.MaxCost = r.assignment.MaxCost - sofar.Cost.Dollars
		}
		if work.Session == "" || r.assignment.MaxCost > 0 && work.MaxCost <= 0 {
			break
		}
		// The next turn must neither erase this one's last message nor pass it off as its own.
		result.Summary = answerOf(result, before)
		r.actions.recordSaid("")
		further, failure := r.takeTurn(agent, setup, work)
		if r.ctx.Err() == nil && r.tells.anyAt(inPrompt) && r.actions.summary().changes == before.changes {
			why := endingOf(further, failure, r.secrets).Reason
			r.troubles.addAlways(core.Say("tell.turn_failed").WithPhrase("Why", why))
			break
		}
		// The first answer may have been the whole result, to which the next only adds.
		further.Summary = strings.TrimSpace(result.Summary + "\n\n" + answerOf(further, r.actions.summary()))
		result, err = further, failure
	}
	return result, err
}

// takeTurn is Agent.Work with the unheard tells at the end of its prompt. It passes on those that come meanwhile.
func (r *run) takeTurn(agent core.Agent, setup core.AgentSetup, work core.Work) (core.WorkResult, error) {
	if unheard := r.takeTells(inPrompt); len(unheard) > 0 {
		work.Prompt = strings.TrimSpace(work.Prompt + "\n\n" + r.secrets.mask(tellText(unheard...)))
	}
	var toPlugin chan core.AgentTell
	if setup.TakesTells != "" {
		toPlugin = make(chan core.AgentTell)
	}
	work.Tells = toPlugin
	turn, endTurn := context.WithCancel(r.ctx)
	var forwarding sync.WaitGroup
	forwarding.Go(func() { r.forwardTells(turn, toPlugin, cmp.Or(setup.TakesTells, core.BetweenTurns)) })
	result, err := agent.Work(r.ctx, work, r)
	endTurn()
	forwarding.Wait()
	if err == nil && result.Failure == "" && r.ctx.Err() == nil {
		r.noteHeard(isInPrompt)
	}
	return result, err
}

// forwardTells gives each tell that comes during a turn to the plugin, unless toPlugin is nil, and tells the engine
// when it can be heard.
func (r *run) forwardTells(turn context.Context, toPlugin chan<- core.AgentTell, timing core.TellTiming) {
	for {
		select {
		case <-r.tells.arrived:
		case <-turn.Done():
			return
		}
		for _, one := range r.takeTells(duringTurn) {
			if toPlugin != nil {
				select {
				case toPlugin <- core.AgentTell{ID: one.ID, Text: r.secrets.mask(tellText(one))}:
				case <-turn.Done():
					return
				}
			}
			r.updates.send(core.Update{Tell: &core.TellUpdate{ID: one.ID, Timing: timing}})
		}
	}
}

// logUnheard is for the end of a run.
func (r *run) logUnheard() {
	for _, one := range r.takeTells(heard) {
		r.log.entry("unheard", r.secrets.line(one.Text))
	}
}

// tellText is what the model reads of some tells.
func tellText(told ...tell) string {
	var b briefText
	for _, one := range told {
		b.add("# Message from the owner\n\n" + one.Text)
	}
	b.add("(From Veglia: follow this from now on. It approves no action, so what needed approval still does. " +
		"Answer it in your last message, which must still say what you did and what remains.)")
	return strings.Join(b.paragraphs, "\n\n")
}
