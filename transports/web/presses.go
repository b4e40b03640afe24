package web

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

// press carries out a button. It names what it was drawn with, as in the chat: one request, or one revision of a
// change. What was typed along with it is in the field "text".
func (v *visit) press() (result, error) {
	press := core.ParsePress(v.field("press"))
	target, text := press.Target, v.field("text")
	switch press.Verb {
	case core.PressAllow:
		return v.answer(target, core.Answer{Outcome: core.Allowed})
	case core.PressAlways:
		return v.answer(target, core.Answer{Outcome: core.AllowedAlways})
	case core.PressDeny, core.PressDenyBecause:
		return v.answer(target, core.Answer{Outcome: core.Denied, Note: text})
	case core.PressAnswer:
		return v.answerQuestion(press)
	case core.PressAllowContinue:
		return started(call(v, api.AllowAndContinue, target))
	case core.PressKeep, core.PressNever:
		grant, err := call(v, api.GrantAction, api.ActionGrant{Request: target, Forbids: press.Verb == core.PressNever})
		return result{notice: grant.Saved()}, err
	case core.PressGrantRule:
		grant, err := call(v, api.GrantSuggested, api.SuggestedGrant{Request: target, Number: press.Detail})
		return result{notice: grant.Saved()}, err
	case core.PressAllowAll:
		return started(call(v, api.AllowReported, api.ReportLine{Report: target, Position: press.Detail}))

	case core.PressMerge, core.PressPush, core.PressPropose, core.PressDiscard, core.PressUndo:
		asked := api.ChangeAction{ChangeRef: api.ChangeRef{ID: target}, Action: view.ActionOf(press.Verb)}
		if asked.Revision, asked.Status = view.Shown(press); asked.Revision == "" {
			break
		}
		change, err := call(v, api.ActOnChange, asked)
		return result{notice: change.Standing()}, err
	case core.PressRevise:
		return started(call(v, api.SendReview, api.Prompt{To: target, Revision: press.Detail, Text: text}))
	case cards.PressExplain:
		change, err := call(v, api.ExplainChange, api.ChangeNote{ID: target, Note: text})
		return result{notice: core.Say("changes.explained").With("Job", change.Job)}, err
	case screens.PressRemoveComment:
		number, _ := strconv.Atoi(press.Detail)
		_, err := call(v, api.RemoveComment, api.ChangeComment{
			Change: api.ChangeRef{ID: target}, Comment: api.LineComment{Number: number},
		})
		return result{notice: core.Say("web.comment_removed")}, err

	case core.PressDecide:
		task, err := call(v, api.Decide, api.Decision{ID: target, Choice: core.Choice(press.Detail), Note: text})
		return result{notice: core.Say("chat.decided_"+press.Detail).With("Job", task.Job)}, err
	case core.PressShowTask:
		return result{next: "/tasks#task-" + url.PathEscape(target)}, nil
	case core.PressCloseTask:
		_, err := call(v, api.CloseTask, target)
		return result{notice: core.Say("chat.task_closed").With("Task", target)}, err

	case screens.PressRemoveJob:
		return edited(call(v, api.RemoveJob, target))
	case cards.PressConfirmEdit:
		return edited(call(v, api.ConfirmEdit, target))
	case cards.PressCancelEdit:
		return edited(call(v, api.CancelEdit, target))
	case cards.PressUndoEdit:
		return edited(call(v, api.UndoEdit, target))
	case screens.PressRevoke:
		_, err := call(v, api.RevokeGrant, target)
		return result{notice: core.Say("chat.revoked").With("Grant", target)}, err
	}
	return v.pressOnRuns(press, text)
}

// pressOnRuns carries out the buttons that start, stop and pause work.
func (v *visit) pressOnRuns(press core.Press, text string) (result, error) {
	target := press.Target
	switch press.Verb {
	case screens.PressRun, cards.PressTrial:
		return started(call(v, api.StartJob, target))
	case core.PressRunAgain:
		run, err := call(v, api.GetRun, target)
		if err != nil {
			return result{}, err
		}
		return started(call(v, api.StartJob, run.Job))
	case core.PressRerun:
		return started(call(v, api.Rerun, target))
	case core.PressContinue:
		return started(call(v, api.Continue, target))
	case core.PressReply:
		return started(call(v, api.Reply, api.Prompt{To: target, Text: text}))
	case core.PressTell:
		told, err := call(v, api.Tell, api.Prompt{To: target, Text: text})
		return result{notice: core.Say("web.as_it_is").With("Text", told.State)}, err
	case core.PressRetell:
		return started(call(v, api.Retell, target))
	case core.PressStop:
		stopped, err := call(v, api.Stop, target)
		done := core.Say("chat.stopped").With("Job", v.reader().NameOf(stopped.Run)).With("Run", target)
		return result{notice: stopped.UnlessUnconfirmed(done)}, err
	case screens.PressStopAll:
		stopped, err := call(v, api.StopAll, api.None{})
		return result{notice: stopped.AllText()}, err
	case screens.PressPause:
		changed, err := call(v, api.Pause, target)
		return result{notice: changed.PausedText()}, err
	case core.PressResume:
		changed, err := call(v, api.Resume, target)
		return result{notice: changed.ResumedText()}, err
	case core.PressTryAgain:
		lifted, err := call(v, api.LiftLimits, api.None{})
		if !lifted {
			return result{notice: core.Say("overview.no_limits")}, err
		}
		return result{notice: core.Say("overview.limits_lifted")}, err
	}
	return result{}, core.Say("chat.unknown_button")
}

// started leads to the page of a run that has been queued.
func started(run api.Started, err error) (result, error) {
	return result{next: "/runs/" + run.ID.String()}, err
}

func (v *visit) answer(id string, answer core.Answer) (result, error) {
	request, err := call(v, api.AnswerRequest, api.Answer{ID: id, Answer: answer})
	switch {
	case errors.Is(err, api.ErrSettled) && !request.IsOpen():
		return result{}, core.Say("chat.too_late").WithPhrase("Verdict", v.reader().Outcome(request))
	case request.TakesAnswer():
		return result{notice: core.Say("chat.next_question")}, err
	}
	return result{notice: v.reader().Outcome(request)}, err
}

// answerQuestion answers with the options that were ticked, and then what was typed.
func (v *visit) answerQuestion(press core.Press) (result, error) {
	request, err := call(v, api.GetRequest, press.Target)
	if err != nil {
		return result{}, err
	}
	position, err := strconv.Atoi(press.Detail)
	if err != nil || position != len(request.Choices) || position >= len(request.Questions) {
		return result{}, core.Say("chat.question_passed")
	}
	var parts []string
	for i, option := range request.Questions[position].Options {
		if slices.Contains(v.request.PostForm["option"], strconv.Itoa(i)) {
			parts = append(parts, option.Label)
		}
	}
	if text := v.field("text"); text != "" {
		parts = append(parts, text)
	}
	if len(parts) == 0 {
		return result{}, core.Say("web.choose_or_type")
	}
	answer := core.Answer{Outcome: core.Answered, Note: strings.Join(parts, ", "), Question: position}
	return v.answer(press.Target, answer)
}
