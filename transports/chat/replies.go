package chat

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// text handles a message that is not a command. A reply goes to what it replies to, if that takes words.
func (in *interaction) text() error {
	notice := in.parent()
	switch {
	case notice.Request != "":
		return in.replyToCard(notice.Request)
	case notice.Task != 0:
		return in.commentOn(notice.Task.String())
	case notice.Change != 0 && in.wasDropped(notice.Change):
		return in.recordReason(notice.Change.String())
	case notice.Run != 0 && notice.Kind != core.AlertNotice:
		return in.continueConversation(notice.Run.String())
	case notice.Change != 0:
		return in.askForChanges(api.ChangeRef{ID: notice.Change.String()})
	case notice.Kind == core.MessageNotice:
		return in.sendMail(notice.From, in.Text)
	}
	return in.sentence()
}

// isAddressedToBot reports whether plain text is addressed to the bot. In a group, owners also talk to each other.
func (in *interaction) isAddressedToBot() bool { return in.isPrivate() || in.parent().Kind != "" }

// findParent returns the notice that the input replies to, or zero. A service shows a message before the
// outbox has stored its id, so a fast reply may find nothing at first. The lookup is therefore repeated, for
// up to a second, while notices are being sent.
func (in *interaction) findParent() (parent core.Notice) {
	const (
		attempts = 40
		pause    = 25 * time.Millisecond
	)
	if in.About == nil || in.Press != nil {
		return parent
	}
	for range attempts {
		inFlight, _ := core.Read(in.Store, func(tx *core.Tx) bool {
			parent, _ = in.Outbox.NoticeAt(tx, *in.About)
			return in.Outbox.Backlog(tx).Waiting > 0
		})
		if parent.Kind != "" || !inFlight {
			break
		}
		in.release()
		in.Clock.Sleep(in.ctx, in.Clock.Now().Add(pause), nil)
	}
	return parent
}
