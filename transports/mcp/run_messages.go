package mcp

import (
	"errors"

	"github.com/veglia-bot/veglia/core"
)

func (t runTools) addMessages() {
	forward[notifyArguments](t, "notify",
		"Send the owner a message, a file, or both. "+
			"Use it only for what your task asks you to send or what cannot wait "+
			"for the morning report; results belong in notes. "+
			"Quiet hours may hold it, no reply comes, and a run may send only a few.")
	forward[mailArguments](t, "send_mail",
		"Write to another agent's queue, under your job's name. Your brief lists whom you may write to. "+
			"The message waits until it is read. Make it complete in itself, and never write merely to acknowledge.")
	forward[readMailArguments](t, "read_mail",
		"Take the mail that is waiting for your job. It returns at once, so do not poll it.")
}

type notifyArguments struct {
	Text string `json:"text,omitempty" jsonschema:"The message, in Markdown."`
	Path string `json:"path,omitempty" jsonschema:"A file inside the job's folder, of at most 8 MiB. A relative path starts at that folder."`
}

func (a notifyArguments) call() (core.ToolCall, error) {
	if a.Text == "" && a.Path == "" {
		return core.ToolCall{}, errors.New("give text, path or both")
	}
	return core.ToolCall{Notify: &core.NotifyCall{Text: a.Text, Path: a.Path}}, nil
}

type mailArguments struct {
	To   string `json:"to" jsonschema:"The recipient's name."`
	Text string `json:"text" jsonschema:"The message."`
}

func (a mailArguments) call() (core.ToolCall, error) {
	return core.ToolCall{SendMail: new(core.MailCall(a))}, nil
}

type readMailArguments struct{}

func (readMailArguments) call() (core.ToolCall, error) { return core.ToolCall{ReadMail: true}, nil }
