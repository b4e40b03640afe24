package chat

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
)

func mailTopic() topic { return topic{commands: []command{{"mail", (*interaction).mail, mailboxText}}} }

func (in *interaction) mail() error { return in.sendMail(literal.FirstWord(in.Text)) }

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
