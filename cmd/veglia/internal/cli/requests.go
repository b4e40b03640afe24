package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) pendingCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pending", Short: "Show the requests that wait for an answer, in full", Args: cobra.NoArgs,
		RunE: a.calling(func(ctx context.Context, _ []string) error {
			requests, err := a.client.Pending(ctx)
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
					a.printRequest(request)
				}
			})
		}),
	}
}

func (a *app) printRequest(request control.Request) {
	serious := ""
	if request.Serious {
		serious = a.words(core.Say("cli.serious"))
	}
	a.print(oneLine(cards.Dotted(string(request.ID), request.Job, request.Tool, serious)))
	if len(request.Questions) > 0 {
		a.printQuestion(request)
	} else {
		a.printLiterally(request.Action)
		a.printLiterally(request.Diff)
		if request.Dir != "" {
			a.print("  " + a.words(core.Say("card.folder")) + " " + oneLine(literal.Visible(request.Dir)))
		}
		a.print("  " + oneLine(a.words(core.Say("card.why").With("Why", request.Reason))))
	}
	if !request.Deadline.IsZero() {
		a.print("  " + a.words(core.Say("cli.deadline").WithTime("When", request.Deadline)))
	}
}

// printQuestion shows the first question that has no answer yet.
func (a *app) printQuestion(request control.Request) {
	question := request.Questions[min(len(request.Choices), len(request.Questions)-1)]
	a.printLiterally(question.Text)
	for _, option := range question.Options {
		a.printLiterally("- " + cards.Dotted(option.Label, option.Description))
	}
	a.print("  " + a.words(core.Say("cli.how_to_answer").With("ID", string(request.ID)).
		With("Number", strconv.Itoa(len(request.Choices)+1)).Counting(len(request.Questions))))
}

func (a *app) printLiterally(text string) {
	if text != "" {
		a.print(indented("  │ ", literal.Visible(text)))
	}
}

func (a *app) approveCommand() *cobra.Command {
	var always bool
	command := &cobra.Command{
		Use: "approve ID", Short: "Allow a request", Args: cobra.ExactArgs(1),
		RunE: a.calling(func(ctx context.Context, args []string) error {
			if always {
				return a.answer(ctx, args[0], core.Answer{Outcome: core.AllowedAlways}, core.Say("cli.allowed_always"))
			}
			return a.answer(ctx, args[0], core.Answer{Outcome: core.Allowed}, core.Say("cli.allowed"))
		}),
	}
	command.Flags().BoolVar(&always, "always", false, "also allow this exact action to this job from now on")
	return command
}

func (a *app) denyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "deny ID [REASON]", Short: "Refuse a request; the agent reads the reason", Args: cobra.MinimumNArgs(1),
		RunE: a.calling(func(ctx context.Context, args []string) error {
			return a.answer(ctx, args[0], core.Answer{Outcome: core.Denied, Note: strings.Join(args[1:], " ")}, core.Say("cli.denied"))
		}),
	}
}

func (a *app) answerCommand() *cobra.Command {
	var question int
	command := &cobra.Command{
		Use: "answer ID TEXT", Short: "Answer an agent's question", Args: cobra.MinimumNArgs(2),
		RunE: a.calling(func(ctx context.Context, args []string) error {
			answer := core.Answer{Outcome: core.Answered, Note: strings.Join(args[1:], " "), Question: question - 1}
			return a.answer(ctx, args[0], answer, core.Say("cli.answered"))
		}),
	}
	command.Flags().IntVarP(&question, "question", "q", 1, "which of several questions is answered")
	return command
}

func (a *app) answer(ctx context.Context, id string, answer core.Answer, done core.Phrase) error {
	request, err := a.client.Answer(ctx, core.ParseRequestID(id), answer)
	if err != nil {
		return err
	}
	if request.Outcome == "" {
		return a.show(request, func() { a.printRequest(request) })
	}
	return a.confirm(request, done.With("Job", request.Job).With("Action", excerpt(request.Action)))
}
