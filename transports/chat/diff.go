package chat

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// diffKeptFor is how long a diff stays in memory after its last page was turned.
const diffKeptFor = 5 * time.Minute

func diffTopic() topic {
	return topic{
		commands: []command{{"diff", (*interaction).diff, aChange}},
		buttons: map[core.Verb]handler{
			core.PressDiff:      (*interaction).diff,
			cards.PressDiffPage: (*interaction).diff,
			cards.PressDiffFile: (*interaction).diffAsFile,
		},
	}
}

// lastDiff keeps the diff that is being read, so that turning a page starts no git and asks no other machine.
type lastDiff struct {
	mu     sync.Mutex
	diff   api.Diff
	expiry *time.Timer
}

func (l *lastDiff) get(change api.Change) (api.Diff, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.diff, l.diff.ID == change.ID && l.diff.Revision == change.Revision
}

func (l *lastDiff) keep(diff api.Diff) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expiry == nil {
		l.expiry = time.AfterFunc(diffKeptFor, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.diff = api.Diff{}
		})
	}
	l.diff = diff
	l.expiry.Reset(diffKeptFor)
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
	diff, isKept := in.lastDiff.get(change)
	if !isKept {
		ref = api.ChangeRef{ID: change.ID.String(), Revision: change.Revision}
		if diff, err = call(in, api.GetDiff, ref); err != nil {
			return diff, at, err
		}
		diff = diff.ForReading(in.Live.Mask)
	}
	in.lastDiff.keep(diff)
	switch {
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

// diffAsFile sends the whole diff. It goes by way of the data folder, since it may be too large for the store.
func (in *interaction) diffAsFile() error {
	diff, _, err := in.readDiff()
	if err != nil {
		return in.explainRefusal(err)
	}
	in.releaseAndAcknowledge()
	path := filepath.Join(in.Live.Current().FileDir(), rand.Text(), "change-"+diff.ID.String()+".diff")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path, diff.Patch(), 0o600); err != nil {
		return err
	}
	message, err := in.render(func(s *cards.Sheet) {
		s.Title(core.Say("changes.title").With("Change", diff.ID.String()))
		if diff.LeftOut > 0 {
			s.Line(diff.Incomplete())
		}
	})
	if err == nil {
		in.reply(core.Notice{Message: &message, Attachment: path})
	}
	return err
}
