package chat

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/speech"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// transcribeVoice replaces a voice note with its words, in the inbox too, and shows them. They become the input's text
// and never its command, whatever they are. A voice note that is sent along with a command stays a file, and so does
// one with a caption when there is no program to transcribe it.
func (in *interaction) transcribeVoice() error {
	at := slices.IndexFunc(in.Files, func(file core.Upload) bool { return file.Voice })
	isOff := len(in.Live.Current().Transcribe) == 0
	switch {
	case at < 0 || in.Command != "" || isOff && in.Text != "":
		return nil
	case isOff:
		return speech.ErrOff
	}
	words, err := in.wordsIn(in.Files[at])
	if err != nil {
		return err
	}
	return in.amend(func(tx *core.Tx, entry *core.InboxEntry) error {
		entry.Input.Text = strings.TrimSpace(in.Text + "\n" + words)
		entry.Input.Files = slices.Delete(slices.Clone(in.Files), at, at+1)
		// Posted now, the words come before whatever they cause.
		sheet := cards.NewSheet(tx, in.Live, in.Clock)
		sheet.Line(core.Say("words.heard"))
		sheet.Add(core.TextBlock(core.Quote, literal.Prose(in.Live.Mask(words))))
		in.Outbox.Post(tx, core.Notice{
			Kind: core.ReplyNotice, Urgency: core.Awaited, At: sheet.Now, To: in.From, Message: &sheet.Message,
		})
		return nil
	})
}

func (in *interaction) wordsIn(note core.Upload) (string, error) {
	in.releaseAndAcknowledge()
	// Both chats record Ogg. The name is fixed, since the owner's script may not quote it.
	note.Name = "voice.ogg"
	paths, discard, err := in.download([]core.Upload{note})
	defer discard()
	if err != nil {
		return "", err
	}
	said, err := call(in, api.Transcribe, paths[0])
	return said.Text, err
}
