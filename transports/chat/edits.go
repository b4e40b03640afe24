package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/jobedit"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// removeWord stands in place of a key, to remove the whole job.
const removeWord = "remove"

func editTopic() topic {
	return topic{
		commands: []command{{"edit", (*interaction).edit, jobKeyValue}},
		buttons: map[core.Verb]handler{
			cards.PressEdit:        (*interaction).editByButton,
			pressEditText:          (*interaction).editInForm,
			cards.PressConfirmEdit: settlingEdit(api.ConfirmEdit),
			cards.PressCancelEdit:  settlingEdit(api.CancelEdit),
			cards.PressUndoEdit:    settlingEdit(api.UndoEdit),
		},
	}
}

// edit takes a job, a key and a value. With less, it shows what there is to choose from.
func (in *interaction) edit() error {
	if len(in.Files) > 0 {
		return core.Say("edit.no_files")
	}
	job, rest := literal.FirstWord(in.Text)
	key, value := literal.FirstWord(rest)
	return in.editKey(job, key, value)
}

func (in *interaction) editByButton() error {
	key, value, _ := strings.Cut(in.Press.Detail, "=")
	return in.editKey(in.Press.Target, key, value)
}

func (in *interaction) editKey(job, key, value string) error {
	switch {
	case job == "":
		return cmp.Or(in.say(core.Say("edit.usage")), in.showPage(jobCardList, 0, ""))
	case key == "":
		return in.showKeys(job)
	case strings.EqualFold(key, removeWord) && value == "":
		return in.replyWithEdit(call(in, api.RemoveJob, job))
	case value == "":
		return in.showKey(job, key)
	}
	typed := api.JobKey{Job: job, Key: key, Value: value}
	if mode, isMarked := modeOfMark[value[0]]; isMarked && len(value) > 1 && jobedit.TakesItems(cards.LastKey(key)) {
		typed.Value, typed.Mode = value[1:], mode
	}
	return in.replyWithEdit(call(in, api.EditJob, typed))
}

// modeOfMark has what may stand before a typed item of a list, and before the key on a button that opens a form.
var modeOfMark = map[byte]jobedit.Mode{'+': jobedit.Add, '-': jobedit.Remove}

func (in *interaction) editInForm() error {
	typed := api.JobKey{Job: in.Press.Target, Key: strings.TrimLeft(in.Press.Detail, "+-"), Value: in.Text}
	if typed.Key == "" {
		return in.confirm(core.Say("chat.unknown_button"))
	}
	if !in.Form {
		title := core.Say("edit.form_title").With("Job", typed.Job).With("Key", typed.Key)
		return in.openForm(title, cards.HintFor(typed.Key))
	}
	typed.Mode = modeOfMark[in.Press.Detail[0]]
	return in.replyWithEdit(call(in, api.EditJob, typed))
}

// showKeys offers the keys that are most often changed.
func (in *interaction) showKeys(typed string) error {
	job, err := call(in, api.ShowJob, typed)
	if err != nil {
		return err
	}
	return in.write(func(s *cards.Sheet) {
		const perRow = 3
		s.Line(core.Say("edit.which_key").With("Job", job.Name))
		all := s.KeyButtons(job)
		s.Rows(perRow, all[:min(len(all), perRow*(cards.MaxRows-1))])
		remove := core.Press{Verb: cards.PressEdit, Target: job.Name, Detail: removeWord}
		s.Row(core.Button{Label: s.Say(core.Say("edit.remove_job")), Tone: core.Negative, Press: remove})
	})
}

// showKey shows what the file has for a key, with the ways to change it.
func (in *interaction) showKey(job, key string) error {
	const longest = jobedit.MaxValueKB << 10
	now, err := call(in, api.GetJobKey, api.JobKey{Job: job, Key: key})
	if err != nil {
		return err
	}
	return in.write(func(s *cards.Sheet) {
		s.Title(core.Say("edit.form_title").With("Job", now.Job).With("Key", now.Key))
		if now.Value == "" {
			s.Line(core.Say("edit.not_set"))
		} else {
			s.Add(core.TextBlock(core.Preformatted, literal.Visible(literal.Shorten(now.Value, longest))))
		}
		offered := slices.DeleteFunc(waysToEdit(s, now), func(button core.Button) bool { return !button.Press.Fits() })
		if s.Rows(2, offered); len(offered) == 0 {
			s.Line(core.Say("edit.usage"))
		}
	})
}

func waysToEdit(s *cards.Sheet, now api.JobKey) (ways []core.Button) {
	offer := func(label core.Phrase, verb core.Verb, detail string) {
		press := core.Press{Verb: verb, Target: now.Job, Detail: detail}
		ways = append(ways, core.Button{Label: s.Say(label), Press: press})
	}
	key := cards.LastKey(now.Key)
	switch {
	case key == "land":
		for _, mode := range []core.LandMode{core.LandReview, core.LandMerge, core.LandPush, core.LandPR} {
			offer(core.Say("new.land_"+string(mode)), cards.PressEdit, "land="+string(mode))
		}
		return ways
	case jobedit.TakesItems(key):
		offer(core.Say("edit.add_item"), pressEditText, "+"+now.Key)
		if now.Value != "" {
			offer(core.Say("edit.remove_item"), pressEditText, "-"+now.Key)
		}
		return ways
	case config.ShapeOf(key) == config.Prompt && now.Value != "":
		offer(core.Say("edit.add_text"), pressEditText, "+"+now.Key)
	}
	offer(core.Say("edit.replace"), pressEditText, now.Key)
	if now.Value != "" && key != "prompt" && key != "run" {
		offer(core.Say("edit.clear"), cards.PressEdit, now.Key+"="+jobedit.Default)
	}
	return ways
}

// replyWithEdit answers with an edit's card, which is edited whenever the edit is settled.
func (in *interaction) replyWithEdit(edit api.Edit, err error) error {
	if err == nil {
		in.reply(core.Notice{Edit: edit.ID})
	}
	return err
}

// settlingEdit is the handler of a button on an edit's card.
func settlingEdit(op api.Op[string, api.Edit]) handler {
	return func(in *interaction) error {
		edit, err := call(in, op, in.Press.Target)
		// An undo can give a new edit that waits.
		if err != nil || edit.Status == core.EditWaiting {
			return in.replyWithEdit(edit, err)
		}
		return in.confirm(core.Say("edit.settled").With("State", edit.State))
	}
}
