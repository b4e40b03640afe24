package chat

import (
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/jobedit"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/preset"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// The questions of /new. Each is also the start of the detail on the buttons that answer it.
const (
	askWhat  = "what"
	askWhere = "where"
	askMay   = "may"
	askWhen  = "when"
	askName  = "name"
)

// offeredSchedules are answered by their position, so a new one goes last.
var offeredSchedules = []string{"daily 02:00", "weekdays 02:00", "sat 02:00", "fri 17:00", ""}

// A jobDraft has the answers so far to one /new.
type jobDraft struct {
	ID     string `json:"id"`
	Name   string `json:"name,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	// Recipe is the preset that was chosen for its prompt, and Preset the one that the job gets.
	Recipe string `json:"recipe,omitempty"`
	Preset string `json:"preset,omitempty"`
	Dir    string `json:"dir,omitempty"`
	// Folders were offered, and Presets can work in Dir.
	Folders []string  `json:"folders,omitempty"`
	Presets []string  `json:"presets,omitempty"`
	At      time.Time `json:"at"`
	// FinishedBy is the input that gave the last answer.
	FinishedBy core.InputID `json:"finished_by,omitempty"`
}

var jobDrafts = &core.Schema[string, jobDraft]{
	Name: "job-draft",
	ID:   func(draft jobDraft) string { return draft.ID },
	Key:  core.TextKey[string],
}

func newJobTopic() topic {
	return topic{
		commands: []command{{"new", (*interaction).newJob, aPrompt}},
		buttons:  map[core.Verb]handler{pressNew: (*interaction).answerNew},
	}
}

// newJob begins the questions. A text is the job's prompt.
func (in *interaction) newJob() error {
	if len(in.Files) > 0 {
		return core.Say("edit.no_files")
	}
	const idLength = 10
	draft := jobDraft{ID: rand.Text()[:idLength], At: in.Clock.Now()}
	folders, err := call(in, api.ListProjects, api.None{})
	if draft.Folders = folders; err == nil {
		err = draft.takePrompt(in.Text)
	}
	if err != nil {
		return err
	}
	return in.askNext(draft)
}

func (d *jobDraft) takePrompt(text string) error {
	if len(text) > jobedit.MaxValueKB<<10 {
		return core.Say("edit.too_long").Counting(jobedit.MaxValueKB)
	}
	d.Prompt, d.Recipe, d.Preset = strings.TrimSpace(text), "", ""
	return nil
}

// answerNew takes one answer: a choice, or else what is typed in a form.
func (in *interaction) answerNew() error {
	draft, err := core.Read(in.Store, func(tx *core.Tx) jobDraft {
		draft, _ := jobDrafts.In(tx).Get(in.Press.Target)
		return draft
	})
	question, choice, isChoice := strings.Cut(in.Press.Detail, "=")
	switch {
	case err != nil:
		return err
	case draft.ID == "" || draft.FinishedBy != "" && draft.FinishedBy != in.ID:
		return in.confirm(core.Say("new.over"))
	case !isChoice && !in.Form:
		return in.openForm(core.Say("new.title"), core.Say("new.type_"+question))
	}
	answer := strings.TrimSpace(in.Text)
	pick := func(from []string) {
		if at, err := strconv.Atoi(choice); err == nil && 0 <= at && at < len(from) {
			answer = from[at]
		}
	}
	switch question {
	case askWhat:
		err = draft.takePrompt(answer)
		draft.Recipe = choice
	case askWhere:
		pick(draft.Folders)
		err = in.takeFolder(&draft, answer)
	case askMay:
		draft.Preset = choice
	case askName:
		draft.Name = answer
	case askWhen:
		pick(offeredSchedules)
		return in.finishNew(draft, answer)
	}
	if err != nil {
		return err
	}
	return in.askNext(draft)
}

func (in *interaction) takeFolder(draft *jobDraft, typed string) error {
	project, err := call(in, api.ExamineProject, typed)
	if err == nil && draft.Recipe != "" && !slices.Contains(project.Presets, draft.Recipe) {
		return core.Say("new.needs_repository").With("Dir", project.Dir)
	}
	draft.Dir, draft.Presets, draft.Preset = project.Dir, project.Presets, ""
	return err
}

// choices lists the presets that the owner has still to choose among.
func (d jobDraft) choices() []string {
	if d.Recipe == preset.Read || d.Recipe == preset.Digest {
		return []string{d.Recipe}
	}
	return slices.DeleteFunc(slices.Clone(d.Presets), func(name string) bool {
		return name == preset.Digest || name == preset.Read && d.Recipe != ""
	})
}

func (in *interaction) saveDraft(draft jobDraft) error {
	return in.Store.Update(func(tx *core.Tx) error {
		jobDrafts.In(tx).Put(draft)
		return nil
	})
}

// askNext stores the answers, and asks the first question that has none.
func (in *interaction) askNext(draft jobDraft) error {
	switch choices := draft.choices(); {
	case len(choices) == 0:
		// The recipe was chosen after the folder, and cannot work there.
		draft.Dir = ""
	case len(choices) == 1 && draft.Dir != "":
		draft.Preset = choices[0]
	}
	if err := in.saveDraft(draft); err != nil {
		return err
	}
	return in.show(func(s *cards.Sheet) {
		draft.renderAnswers(s)
		s.Gap()
		draft.renderQuestion(s)
	})
}

func (d jobDraft) renderAnswers(s *cards.Sheet) {
	s.Add(core.TextBlock(core.Heading, cards.Dotted(s.Say(core.Say("new.title")), s.Excerpt(d.Name, 60))))
	if d.Recipe != "" {
		s.Detail(s.Say(core.Say("new.recipe_" + d.Recipe)))
	}
	s.Detail(s.Excerpt(d.Prompt, 300))
	s.Detail(s.Excerpt(d.Dir, 200))
	if d.Preset != "" && d.Preset != preset.Digest {
		s.Detail(s.Say(mayLabel(d.Preset)))
	}
}

// mayLabel says what a preset lets a job do with its folder.
func mayLabel(name string) core.Phrase {
	if one, _ := preset.Find(name); one.Commits() {
		return core.Say("new.land_" + string(one.Land))
	}
	return core.Say("new.only_reads")
}

func (d jobDraft) renderQuestion(s *cards.Sheet) {
	var answers []core.Button
	offer := func(label, detail string) {
		press := core.Press{Verb: pressNew, Target: d.ID, Detail: detail}
		answers = append(answers, core.Button{Label: label, Press: press})
	}
	offerForm := func(question string) { offer(s.Say(core.Say("new.other_"+question)), question) }
	switch {
	case d.Recipe == "" && d.Prompt == "":
		s.Line(core.Say("new.ask_what"))
		for _, recipe := range []string{preset.Review, preset.Read, preset.Digest} {
			offer(s.Say(core.Say("new.recipe_"+recipe)), askWhat+"="+recipe)
		}
		offerForm(askWhat)
	case d.Dir == "":
		s.Line(core.Say("new.ask_where"))
		for i, dir := range d.Folders {
			s.Detail(digits(i+1) + ". " + s.Excerpt(dir, 150))
			offer(digits(i+1)+". "+literal.Line(filepath.Base(dir), 24), askWhere+"="+digits(i))
		}
		offerForm(askWhere)
	case d.Preset == "":
		s.Line(core.Say("new.ask_may"))
		for _, name := range d.choices() {
			offer(s.Say(mayLabel(name)), askMay+"="+name)
		}
	default:
		s.Line(core.Say("new.ask_when"))
		for i := range offeredSchedules {
			offer(s.Say(core.Say("new.schedule_"+digits(i))), askWhen+"="+digits(i))
		}
		offerForm(askWhen)
		offerForm(askName)
	}
	s.Rows(2, answers)
}

// finishNew shows the job for the owner to confirm. If it is refused, the questions stay open.
func (in *interaction) finishNew(draft jobDraft, schedule string) error {
	if draft.Preset == "" {
		return in.askNext(draft)
	}
	finished := draft
	finished.FinishedBy = in.ID
	if err := in.saveDraft(finished); err != nil {
		return err
	}
	wanted := api.NewJob{
		Name: draft.Name, Dir: draft.Dir, Preset: draft.Preset, Prompt: draft.Prompt, Schedule: schedule,
	}
	if err := in.replyWithEdit(call(in, api.AddJob, wanted)); err != nil {
		draft.FinishedBy = ""
		return errors.Join(err, in.saveDraft(draft))
	}
	if !in.isTap() {
		return nil
	}
	return in.show(draft.renderAnswers)
}
