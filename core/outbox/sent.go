package outbox

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// SentID numbers sent messages in the order in which they were confirmed.
type SentID uint64

// SentMessage is a message that a chat has confirmed. It is kept so that the message can be edited, and so that
// an owner's reply to it can be traced to its notice.
type SentMessage struct {
	ID  SentID          `json:"id"`
	Ref core.MessageRef `json:"ref"`
	// To is the address that it was sent to. The service may write the same address differently in Ref.
	To   core.Address `json:"to"`
	Sent time.Time    `json:"sent"`
	// Notice is the notice that it shows, without the body. It is zero for a group of held notices.
	Notice core.Notice `json:"notice,omitzero"`
	// Subject is set only on the last part of a long message, which is the part that has the buttons.
	Subject core.Subject `json:"subject,omitempty"`
	// Blocks is the text of a report's last part.
	Blocks []core.Block `json:"blocks,omitempty"`
	// Presses, unless nil, are the only buttons that an edit may show. It is set when the chat has not shown all that
	// other buttons would act on.
	Presses []core.Press `json:"presses,omitzero"`
	// Shown and Wanted are revision numbers. The message needs an edit while they differ.
	Shown  int `json:"shown,omitempty"`
	Wanted int `json:"wanted,omitempty"`
	// Replacement is what the edit should show. Without it, the notice is rendered again.
	Replacement *core.Message `json:"replacement,omitempty"`
}

func (m SentMessage) priority() priority {
	switch {
	case m.Replacement != nil:
		return replacementPriority
	case m.Notice.Kind == core.ProgressNotice:
		return progressPriority
	}
	return editPriority
}

// staleMessages is the index of the messages that need an edit.
const staleMessages core.Index[SentMessage] = "stale"

// messagesIn is the index of one queue of one address.
func messagesIn(queue queueName, to core.Address) core.Index[SentMessage] {
	return core.Index[SentMessage](string(queue) + "/" + addressKey(to))
}

// messagesAbout is the index of the messages that show a subject.
func messagesAbout(subject core.Subject) core.Index[SentMessage] {
	return core.Index[SentMessage]("of/" + subject)
}

// messageAt is the index that finds a message by the chat's reference to it.
func messageAt(ref core.MessageRef) core.Index[SentMessage] {
	return core.Index[SentMessage]("at/" + chatKey(ref.At) + "/" + ref.ID)
}

func (m SentMessage) indexes() []core.Index[SentMessage] {
	indexes := []core.Index[SentMessage]{messageAt(m.Ref)}
	if m.Subject != "" {
		indexes = append(indexes, messagesAbout(m.Subject))
	}
	switch {
	case m.Shown == m.Wanted:
		return indexes
	case m.Notice.Kind == core.ProgressNotice:
		return append(indexes, staleMessages, messagesIn(progressQueue, m.To))
	}
	return append(indexes, staleMessages, messagesIn(editQueue, m.To))
}

var sentSchema = &core.Schema[SentID, SentMessage]{
	Name:    "copy",
	ID:      func(m SentMessage) SentID { return m.ID },
	Key:     core.NumberKey[SentID],
	Indexes: SentMessage.indexes,
}

func sentTable(tx *core.Tx) core.Table[SentID, SentMessage] { return sentSchema.In(tx) }

func addSent(tx *core.Tx, sent SentMessage) SentMessage {
	sent.ID = core.NextNumber[SentID](tx, sentSchema.Name)
	sentTable(tx).Put(sent)
	return sent
}

// SentMessages lists the sent messages that have not expired, oldest first.
func SentMessages(tx *core.Tx) []SentMessage { return slices.Collect(sentTable(tx).All()) }
