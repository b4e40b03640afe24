package chat

import (
	"cmp"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func mailTopic() topic { return topic{commands: []command{{"mail", (*interaction).mail, mailboxText}}} }

// mail writes to a mailbox or, with no text, shows its latest exchange.
func (in *interaction) mail() error {
	name, text := literal.FirstWord(in.Text)
	if name != "" && text == "" && len(in.Files) == 0 {
		return in.showExchange(name)
	}
	return in.sendMail(name, text)
}

// showExchange gives the last two messages more room than those before, since they are usually a question and its
// answer.
func (in *interaction) showExchange(name string) error {
	const shown, earlierLength, latestLength = 6, 300, 3000
	messages, err := call(in, api.MailExchange, api.Queue{Name: name, Limit: shown})
	if err != nil {
		return err
	}
	if len(messages) == 0 {
		meant, err := call(in, api.SuggestMailbox, name)
		return cmp.Or[error](err, config.DidYouMean(core.Say("exchange.none").With("Name", name), meant))
	}
	return in.write(func(s *cards.Sheet) {
		s.Title(core.Say("exchange.title").With("Name", name))
		for i, mail := range messages {
			var unread string
			if mail.Unread {
				unread = s.Say(core.Say("exchange.unread"))
			}
			length := earlierLength
			if i >= len(messages)-2 {
				length = latestLength
			}
			s.Item(mail.From+" → "+mail.To, s.When(mail.Sent), unread)
			s.Add(core.TextBlock(core.Quote, literal.Shorten(literal.Prose(strings.TrimSpace(mail.Text)), length)))
		}
	})
}

func (in *interaction) sendMail(to, text string) error {
	if strings.TrimSpace(text) == "" || len(in.Files) > 0 {
		return core.Say("chat.mail_usage")
	}
	sent, err := call(in, api.SendMail, api.NewMail{To: to, Text: text, Key: string(in.ID)})
	if err != nil {
		return err
	}
	if sent.NoReader {
		return in.say(core.Say("chat.mail_sent_but").With("To", sent.To).WithPhrase("Warning", sent.Warning()))
	}
	return in.say(core.Say("chat.mail_sent").With("To", sent.To))
}
