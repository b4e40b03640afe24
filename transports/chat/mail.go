package chat

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
)

func mailTopic() topic { return topic{commands: []command{{"mail", (*turn).mail, mailboxText}}} }

func (t *turn) mail() error { return t.sendMail(literal.FirstWord(t.Text)) }

func (t *turn) sendMail(to, text string) error {
	if strings.TrimSpace(text) == "" || len(t.Files) > 0 {
		return core.Say("chat.mail_usage")
	}
	sent, err := call(t, api.SendMail, api.NewMail{To: to, Text: text, Key: string(t.ID)})
	if err != nil {
		return err
	}
	return t.say(core.Say("chat.mail_sent").With("To", sent.To))
}
