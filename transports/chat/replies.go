package chat

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// text handles a message that is not a command. It means something only as a reply.
func (t *turn) text() error {
	notice := t.parent()
	switch {
	case notice.Request != "":
		return t.replyToCard(notice.Request)
	case notice.Run != 0 && notice.Kind != core.AlertNotice:
		return t.continueConversation(notice.Run.String())
	case notice.Kind == core.MessageNotice:
		return t.sendMail(notice.From, t.Text)
	}
	return core.Say("chat.not_a_command")
}

// isForUs reports whether plain text is addressed to the bot. In a group, owners also talk to each other.
func (t *turn) isForUs() bool { return t.isPrivate() || t.parent().Kind != "" }

// findParent tells which notice the input replies to, if any. A service shows a message before the
// outbox has noted where it went, so while some are on their way it is worth looking again.
func (t *turn) findParent() (parent core.Notice) {
	const (
		glances = 40
		pause   = 25 * time.Millisecond
	)
	if t.About == nil || t.Press != nil {
		return parent
	}
	for range glances {
		inFlight, _ := core.Read(t.Store, func(tx *core.Tx) bool {
			parent, _ = t.Outbox.NoticeAt(tx, *t.About)
			return t.Outbox.Backlog(tx).Waiting > 0
		})
		if parent.Kind != "" || !inFlight {
			break
		}
		t.release()
		t.Clock.Sleep(t.ctx, t.Clock.Now().Add(pause), nil)
	}
	return parent
}
