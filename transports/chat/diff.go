package chat

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

func diffTopic() topic {
	return topic{
		commands: []command{{"diff", (*interaction).diff, aChange}},
		buttons: map[core.Verb]handler{
			core.PressDiff:      (*interaction).diff,
			cards.PressDiffPage: (*interaction).diff,
			cards.PressDiffFile: (*interaction).diffAsFile,
			cards.PressDiffHTML: (*interaction).diffAsFile,
		},
	}
}

// readDiff gives the diff of the change that the input names, with secrets masked, and the page that it asks for.
func (in *interaction) readDiff() (diff api.Diff, at cards.DiffPosition, err error) {
	ref := api.ChangeRef{ID: in.argument()}
	if in.Press != nil {
		ref.Revision, at = cards.ParseDiffDetail(in.Press.Detail)
	}
	change, err := call(in, api.GetChange, ref)
	if err != nil {
		return diff, at, err
	}
	diff, err = in.lastDiff.Read(change, in.Live.Mask, func(ref api.ChangeRef) (api.Diff, error) {
		return call(in, api.GetDiff, ref)
	})
	switch {
	case err != nil:
		return diff, at, err
	case len(diff.Files) > 0:
		return diff, at, nil
	case diff.LeftOut > 0:
		return diff, at, diff.Incomplete()
	}
	return diff, at, core.Say("changes.diff_empty").With("Change", change.ID.String())
}

// diff shows a page of a diff. The first is a new message, and each further one replaces it.
func (in *interaction) diff() error {
	diff, at, err := in.readDiff()
	if err != nil {
		return in.explainRefusal(err)
	}
	render := func(s *cards.Sheet) { s.DiffPage(diff, at) }
	if in.Press != nil && in.Press.Verb == cards.PressDiffPage {
		return in.show(render)
	}
	return in.write(render)
}

// diffAsFile sends the whole diff, for git or as a page to read.
func (in *interaction) diffAsFile() error {
	diff, _, err := in.readDiff()
	if err != nil {
		return in.explainRefusal(err)
	}
	in.releaseAndAcknowledge()
	file := core.File{Name: "change-" + diff.ID.String() + ".diff", Data: diff.Patch()}
	if in.Press.Verb == cards.PressDiffHTML {
		if file, err = in.diffPage(diff); err != nil {
			return in.explainRefusal(err)
		}
	}
	return in.replyWithFile(file, func(s *cards.Sheet) {
		s.Title(core.Say("changes.title").With("Change", diff.ID.String()))
		if diff.LeftOut > 0 {
			s.Line(diff.Incomplete())
		}
	})
}

func (in *interaction) diffPage(diff api.Diff) (core.File, error) {
	change, err := call(in, api.GetChange, api.ChangeRef{ID: diff.ID.String(), Revision: diff.Revision})
	if err != nil {
		return core.File{}, err
	}
	return screens.ChangeFile(screens.NewReader(in.API, in.Clock), change, diff)
}

// replyWithFile sends a file by way of the data folder, since it may be too large for the store.
func (in *interaction) replyWithFile(file core.File, caption func(*cards.Sheet)) error {
	path := filepath.Join(in.Live.Current().FileDir(), rand.Text(), file.Name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path, file.Data, 0o600); err != nil {
		return err
	}
	message, err := in.render(caption)
	if err == nil {
		in.reply(core.Notice{Message: &message, Attachment: path})
	}
	return err
}
