package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) mailCommand() *cobra.Command {
	return parent("mail", "Send and read messages between agents",
		a.mailSendCommand(), a.mailReadCommand(), a.mailWatchCommand(), a.mailShowCommand())
}

func (a *app) mailSendCommand() *cobra.Command {
	var mail api.NewMail
	command := &cobra.Command{
		Use:   "send [--from NAME] TO [TEXT]",
		Short: "Send a message; with no TEXT, or -, it is read from standard input",
		Args:  cobra.MinimumNArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			mail.To, mail.Text = args[0], strings.Join(args[1:], " ")
			if len(args) == 1 || mail.Text == "-" {
				// Enough is read past the limit for a longer text to be refused, with or without its line end.
				data, err := io.ReadAll(io.LimitReader(a.in, mailbox.MaxMailBytes+8))
				if err != nil {
					return err
				}
				mail.Text = string(data)
				if len(data) <= mailbox.MaxMailBytes+len("\r\n") {
					mail.Text = strings.TrimRight(mail.Text, "\r\n")
				}
			}
			if len(mail.Text) <= mailbox.MaxMailBytes && !utf8.ValidString(mail.Text) {
				return core.Say("cli.mail_not_text")
			}
			sent, err := control.Call(ctx, a.client, api.SendMail, mail)
			if err != nil {
				return err
			}
			if sent.ID == 0 {
				a.note(core.Say("nats.mail_kept"))
			}
			// A script may well write before its reader has come, and is told only of a name that is near another.
			if sent.Near != "" || sent.NoReader && isTerminal(a.errOut) {
				a.note(sent.Warning())
			}
			return a.show(sent, func() {})
		}),
	}
	command.Flags().StringVar(&mail.From, "from", "",
		"the sender's `NAME` (default: owner, or the job whose run list has the command)")
	command.Flags().StringVar(&mail.Key, "id", "",
		"a `KEY` of your own: sending again with the same one changes nothing")
	return command
}

func (a *app) mailReadCommand() *cobra.Command {
	var again bool
	command := &cobra.Command{
		Use:   "read NAME",
		Short: "Print a recipient's new messages, and nothing when there are none",
		Args:  cobra.ExactArgs(1),
	}
	command.Flags().BoolVar(&again, "again", false, "print the last messages, read or not, and take nothing")
	limit := a.limitFlag(command)
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		a.suggestMailbox(ctx, args[0])
		if !again {
			return a.readMail(ctx, args[0])
		}
		messages, err := control.Call(ctx, a.client, api.MailHistory, api.Queue{Name: args[0], Limit: limit()})
		if err != nil {
			return err
		}
		return a.show(messages, func() {
			for _, message := range messages {
				fmt.Fprint(a.out, messageLines(message))
			}
		})
	})
	return command
}

func (a *app) mailShowCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "show NAME", Short: "Print the last messages to and from a mailbox, and take nothing",
		Args: cobra.ExactArgs(1),
	}
	limit := a.limitFlag(command)
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		messages, err := control.Call(ctx, a.client, api.MailExchange, api.Queue{Name: args[0], Limit: limit()})
		if err != nil {
			return err
		}
		return a.show(messages, func() {
			if len(messages) == 0 {
				a.say(core.Say("exchange.none").With("Name", args[0]))
				a.suggestMailbox(ctx, args[0])
			}
			for _, message := range messages {
				var unread string
				if message.Unread {
					unread = a.words(core.Say("exchange.unread"))
				}
				route := "#" + idText(message.ID) + " " + message.From + " → " + message.To
				a.print(cards.Dotted(route, a.moment(message.Sent), unread))
				a.print(indented("  ", literal.Prose(message.Text)))
			}
		})
	})
	return command
}

// suggestMailbox tells a reader whose mailbox's name looks mistyped which name was probably meant.
func (a *app) suggestMailbox(ctx context.Context, name string) {
	// A worker has no such operation. Any other failure is shown by the call that follows.
	if meant, err := control.Call(ctx, a.client, api.SuggestMailbox, name); err == nil && meant != "" {
		a.note(config.DidYouMean(core.Say("config.outside_mailbox").With("Name", name), meant))
	}
}

func isTerminal(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// readMail prints a queue's new messages. With --json it writes the list one element at a time, because a
// message leaves its queue only once it has been written.
func (a *app) readMail(ctx context.Context, name string) error {
	opened := false
	write := eachMessage(func(message api.Mail) error {
		text := messageLines(message)
		if a.json {
			record, err := encodeJSON(message, "")
			if err != nil {
				return err
			}
			text = ",\n  " + record
			if !opened {
				text, opened = "[\n  "+record, true
			}
		}
		_, err := io.WriteString(a.out, text)
		return err
	})
	_, err := control.CallLong(ctx, a.client, api.ReadMail, api.Queue{Name: name}, write)
	if opened {
		fmt.Fprint(a.out, "\n]\n")
	} else if a.json && err == nil {
		fmt.Fprintln(a.out, "[]")
	}
	return err
}

func eachMessage(write func(api.Mail) error) control.WriteMail {
	return func(messages []api.Mail) (int, error) {
		for written, message := range messages {
			if err := write(message); err != nil {
				return written, err
			}
		}
		return len(messages), nil
	}
}

func messageHead(message api.Mail) string {
	return "#" + idText(message.ID) + " " + message.From + ": "
}

// messageLines indents all lines but the first, so that none can pass for another message.
func messageLines(message api.Mail) string {
	return messageHead(message) + strings.TrimPrefix(indented("  ", literal.Prose(message.Text)), "  ") + "\n"
}
