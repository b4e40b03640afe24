package chat

import (
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func changeTopic() topic {
	return topic{
		commands: []command{{"changes", listing(changeList), aJob}, {"undo", (*interaction).undo, aChange}},
		buttons: map[core.Verb]handler{
			core.PressShowChange: (*interaction).showChange,
			core.PressMerge:      (*interaction).actOnChange,
			core.PressPush:       (*interaction).actOnChange,
			core.PressPropose:    (*interaction).actOnChange,
			core.PressDiscard:    (*interaction).actOnChange,
			core.PressUndo:       (*interaction).actOnChange,
			core.PressRevise:     (*interaction).reviseInForm,
			cards.PressExplain:   (*interaction).explainChange,
		},
	}
}

func fillChanges(p *page) {
	var showButtons []core.Button
	for _, change := range pageItems(p, 6, api.ListChanges) {
		id := change.ID.String()
		mark := cards.ChangeMark(change.Status, change.Busy, change.HasProblem)
		p.Item(mark+" #"+id+" "+p.Excerpt(change.Job, 40), change.State, p.When(change.Created))
		p.Detail(p.Excerpt(change.Subject, 70))
		p.Detail(p.Say(change.Size()), p.Say(change.Verification()))
		showButtons = append(showButtons, core.Button{
			Label: "#" + id, Press: core.Press{Verb: core.PressShowChange, Target: id},
		})
	}
	p.Rows(3, showButtons)
}

// replyWithChange answers with a change's card, which is edited whenever the change moves on.
func (in *interaction) replyWithChange(id core.ChangeID) { in.reply(core.Notice{Change: id}) }

func (in *interaction) showChange() error {
	change, err := call(in, api.GetChange, api.ChangeRef{ID: in.Press.Target})
	if err == nil {
		in.replyWithChange(change.ID)
	}
	return err
}

func (in *interaction) pressedChange() api.ChangeRef {
	tip, _ := view.Shown(*in.Press)
	return api.ChangeRef{ID: in.Press.Target, Revision: tip}
}

// explainRefusal adds the change as it is now to the refusal of a button that was shown with it as it was before.
func (in *interaction) explainRefusal(err error) error {
	if !errors.Is(err, api.ErrRevised) || in.Press == nil {
		return err
	}
	in.replyWithError(err)
	return in.showChange()
}

// actOnChange begins an action and does not wait for it. The change's card shows how it goes: the one that was tapped,
// or else a new one.
func (in *interaction) actOnChange() error {
	asked := api.ChangeAction{ChangeRef: in.pressedChange(), Action: view.ActionOf(in.Press.Verb)}
	_, asked.Status = view.Shown(*in.Press)
	change, err := call(in, api.ActOnChange, asked)
	if err != nil {
		return in.explainRefusal(err)
	}
	if !in.isOnCardOf(change.ID) {
		in.replyWithChange(change.ID)
	}
	return in.confirm(change.Standing())
}

// isOnCardOf reports whether the button that was tapped is on a message that follows a change.
func (in *interaction) isOnCardOf(id core.ChangeID) bool {
	// If the store cannot be read, one more card does no harm.
	follows, _ := core.Read(in.Store, func(tx *core.Tx) bool {
		if in.About == nil {
			return false
		}
		notice, _ := in.Outbox.NoticeAt(tx, *in.About)
		return notice.Change == id
	})
	return follows
}

// undo undoes the change whose number was typed, with whatever follows as the reason. With no number it only shows the
// change that could be meant.
func (in *interaction) undo() error {
	first, reason := literal.FirstWord(in.argument())
	if _, isNumber := core.ParseNumber[core.ChangeID](first); !isNumber {
		change, err := call(in, api.FindUndoable, in.argument())
		if err != nil {
			return err
		}
		err = in.say(core.Say("changes.confirm_undo").With("Change", change.ID.String()))
		in.replyWithChange(change.ID)
		return err
	}
	asked := api.ChangeAction{ChangeRef: api.ChangeRef{ID: first}, Action: core.ActionUndo, Note: reason}
	change, err := call(in, api.ActOnChange, asked)
	if err == nil {
		in.replyWithChange(change.ID)
	}
	return err
}

func (in *interaction) reviseInForm() error {
	ref := in.pressedChange()
	if in.Form {
		return in.explainRefusal(in.askForChanges(ref))
	}
	if _, err := call(in, api.GetChange, ref); err != nil {
		return in.explainRefusal(err)
	}
	return in.openForm(core.Say("button.revise"), core.Say("changes.form_revise"))
}

func (in *interaction) askForChanges(ref api.ChangeRef) error {
	if strings.TrimSpace(in.Text) == "" && len(in.Files) == 0 {
		return core.Say("changes.needs_words")
	}
	prompt := api.Prompt{To: ref.ID, Revision: ref.Revision, Text: in.Text}
	return in.startConversation(api.ReviseChange, prompt, in.Files)
}

// wasDropped reports whether the owner has discarded or undone a change. A reply to it is then their reason. One with
// no file was emptied by its agent.
func (in *interaction) wasDropped(id core.ChangeID) bool {
	change, err := call(in, api.GetChange, api.ChangeRef{ID: id.String()})
	isDropped := change.Status == core.ChangeDiscarded || change.Status == core.ChangeUndone
	return err == nil && isDropped && change.FileCount > 0
}

func (in *interaction) explainChange() error {
	if !in.Form {
		return in.openForm(core.Say("form.reason_title"), core.Say("form.reason_label"))
	}
	return in.recordReason(in.Press.Target)
}

func (in *interaction) recordReason(id string) error {
	if strings.TrimSpace(in.Text) == "" {
		return core.Say("chat.needs_words")
	}
	change, err := call(in, api.ExplainChange, api.ChangeNote{ID: id, Note: in.Text})
	if err != nil {
		return err
	}
	return in.say(core.Say("changes.explained").With("Job", change.Job))
}
