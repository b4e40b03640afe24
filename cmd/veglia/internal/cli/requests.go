package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) requestCommands() []*cobra.Command {
	return []*cobra.Command{a.pendingCommand(), a.approveCommand(), a.denyCommand(), a.answerCommand()}
}

func (a *app) pendingCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pending [ID]", Short: "Show in full the requests that wait for an answer, or any one request",
		Args: cobra.MaximumNArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			if len(args) == 1 {
				return a.showRequest(ctx, args[0])
			}
			requests, err := control.Call(ctx, a.client, api.ListPending, api.None{})
			if err != nil {
				return err
			}
			return a.show(requests, func() {
				if len(requests) == 0 {
					a.say(core.Say("cli.no_requests"))
				}
				for i, request := range requests {
					if i > 0 {
						a.print("")
					}
					a.print(a.requestText(request))
				}
			})
		}),
	}
}

func (a *app) showRequest(ctx context.Context, id string) error {
	request, err := control.Call(ctx, a.client, api.GetRequest, id)
	if err != nil {
		return err
	}
	return a.show(request, func() { a.print(a.requestText(request)) })
}

// requestText is a request in full, on several lines.
func (a *app) requestText(request api.Request) string {
	serious := ""
	if request.Serious {
		serious = a.words(core.Say("cli.serious"))
	}
	lines := []string{oneLine(cards.Dotted(string(request.ID), request.Job, request.Tool, serious))}
	quote := func(text string) {
		if text != "" {
			lines = append(lines, indented("  │ ", literal.Visible(text)))
		}
	}
	remark := func(text string) { lines = append(lines, "  "+oneLine(text)) }

	if next := len(request.Choices); request.TakesAnswer() {
		quote(request.Questions[next].Text)
		for _, option := range request.Questions[next].Options {
			quote("- " + cards.Dotted(option.Label, option.Description))
		}
		remark(a.words(core.Say("cli.how_to_answer").With("ID", string(request.ID)).
			With("Number", strconv.Itoa(next+1)).Counting(len(request.Questions))))
	} else {
		quote(request.Action)
		quote(request.Diff)
		if request.WantedBy != "" {
			remark(a.words(core.Say("network.card_wanted_by")))
			quote(request.WantedBy)
		}
		if request.Dir != "" {
			remark(a.words(core.Say("card.folder")) + " " + literal.Visible(request.Dir))
		}
		if request.Outside {
			remark(a.words(core.Say("crossing.card_outside")))
		}
		remark(a.words(core.Say("card.why").With("Why", request.Reason)))
	}
	if !request.IsOpen() {
		remark(a.words(request.OutcomeText(a.printer(), a.moment)))
	} else if !request.Deadline.IsZero() {
		remark(a.words(core.Say("cli.deadline").WithTime("When", request.Deadline)))
	}
	return strings.Join(append(lines, a.lateOptions(request)...), "\n")
}

// lateOptions gives the lines that say what can still be done about an expired request.
func (a *app) lateOptions(request api.Request) (lines []string) {
	remark := func(phrase core.Phrase) { lines = append(lines, "  "+a.words(phrase.With("ID", string(request.ID)))) }
	if request.CanContinue {
		remark(core.Say("cli.how_to_continue"))
	}
	if request.CanGrant {
		remark(core.Say("refusals.how_to_grant"))
	}
	if suggested := request.Suggestion; suggested != nil {
		remark(core.Say("refusals.card_rule").Counting(suggested.Count).WithPhrase("Meaning", suggested.Meaning()))
		lines = append(lines, indented("  │ ", suggested.Rule))
		remark(core.Say("refusals.card_covers"))
		lines = append(lines, indented("  │ ", strings.Join(suggested.Covers, "\n")))
		remark(core.Say("refusals.how_to_add_rule").With("Number", strconv.Itoa(suggested.Number)))
	}
	return lines
}

func (a *app) approveCommand() *cobra.Command {
	command := &cobra.Command{Use: "approve ID...", Short: "Allow a request", Args: cobra.MinimumNArgs(1)}
	always := command.Flags().Bool("always", false, "also allow this exact action to this job from now on")
	late := command.Flags().Bool("continue", false, "allow requests that have expired, and resume their run once")
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		switch {
		case *always && *late:
			return usageError{core.Say("cli.always_or_continue")}
		case len(args) > 1 && !*late:
			return usageError{core.Say("refusals.one_id")}
		case *always:
			return a.answer(ctx, args[0], core.Answer{Outcome: core.AllowedAlways}, core.Say("cli.allowed_always"))
		case !*late:
			return a.answer(ctx, args[0], core.Answer{Outcome: core.Allowed}, core.Say("cli.allowed"))
		}
		started, err := control.Call(ctx, a.client, api.AllowAndContinue, strings.Join(args, " "))
		if err != nil {
			return err
		}
		return a.showStarted(started)
	})
	return command
}

func (a *app) denyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "deny ID [REASON]", Short: "Refuse a request; the agent reads the reason", Args: cobra.MinimumNArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			denial := core.Answer{Outcome: core.Denied, Note: strings.Join(args[1:], " ")}
			return a.answer(ctx, args[0], denial, core.Say("cli.denied"))
		}),
	}
}

func (a *app) answerCommand() *cobra.Command {
	var question int
	command := &cobra.Command{
		Use: "answer ID TEXT", Short: "Answer an agent's question", Args: cobra.MinimumNArgs(2),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			answer := core.Answer{Outcome: core.Answered, Note: strings.Join(args[1:], " "), Question: question - 1}
			return a.answer(ctx, args[0], answer, core.Say("cli.answered"))
		}),
	}
	command.Flags().IntVarP(&question, "question", "q", 1, "which of several questions is answered")
	return command
}

func (a *app) answer(ctx context.Context, id string, answer core.Answer, done core.Phrase) error {
	request, err := control.Call(ctx, a.client, api.AnswerRequest, api.Answer{ID: id, Answer: answer})
	if errors.Is(err, api.ErrSettled) {
		// How it was settled, and whether it can be continued, is what the owner needs to know next.
		if settled, err := control.Call(ctx, a.client, api.GetRequest, id); err == nil {
			a.noteText(a.requestText(settled))
		}
	}
	if err != nil {
		return err
	}
	switch {
	case request.TakesAnswer():
		return a.show(request, func() { a.print(a.requestText(request)) })
	case request.Outcome == core.Expired:
		return a.confirm(request, request.OutcomeText(a.printer(), a.moment))
	}
	return a.confirm(request, done.With("Job", request.Job).With("Action", excerpt(request.Action)))
}
