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
	Text string `json:"text,omitempty"`
	Path string `json:"path,omitempty"`
}

func (notifyArguments) descriptions() map[string]string {
	return map[string]string{
		"text": "The message, in Markdown.",
		"path": "A file inside the job's folder, of at most 8 MiB. A relative path starts at that folder.",
	}
}

func (a notifyArguments) call() (core.ToolCall, error) {
	if a.Text == "" && a.Path == "" {
		return core.ToolCall{}, errors.New("give text, path or both")
	}
	return core.ToolCall{Notify: &core.NotifyCall{Text: a.Text, Path: a.Path}}, nil
}

type mailArguments struct {
	To   string `json:"to"`
	Text string `json:"text"`
}

func (mailArguments) descriptions() map[string]string {
	return map[string]string{
		"to":   "The recipient's name.",
		"text": "The message.",
	}
}

func (a mailArguments) call() (core.ToolCall, error) {
	return core.ToolCall{SendMail: new(core.MailCall(a))}, nil
}

type readMailArguments struct{}

func (readMailArguments) descriptions() map[string]string { return nil }

func (readMailArguments) call() (core.ToolCall, error) { return core.ToolCall{ReadMail: true}, nil }
