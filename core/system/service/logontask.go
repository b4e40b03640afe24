package service

import (
	"context"

	"github.com/veglia-bot/veglia/core/system/program"
	"github.com/veglia-bot/veglia/core/system/wintask"
)

type logonTask struct {
	Spec
	account Account
}

func (l logonTask) task() wintask.Task {
	return wintask.Task{Name: l.Name, Description: description, User: l.account.Name, Command: l.Command}
}

func (l logonTask) Definition() (string, error) { return l.task().XML() }

func (l logonTask) Install(ctx context.Context) error {
	if err := l.task().Register(ctx); err != nil {
		return err
	}
	l.end(ctx)
	_, err := program.Run(ctx, "schtasks", "/Run", "/TN", l.Name)
	return err
}

// end stops the task. It ignores the error, which is what a task that is not running gives.
func (l logonTask) end(ctx context.Context) {
	_, _ = program.Run(ctx, "schtasks", "/End", "/TN", l.Name)
}

func (l logonTask) Uninstall(ctx context.Context) error {
	l.end(ctx)
	return wintask.Delete(ctx, l.Name)
}

// State asks PowerShell, because schtasks answers in the user's language.
func (l logonTask) State(ctx context.Context) State {
	state, err := program.Run(ctx, "powershell", "-NoProfile", "-NonInteractive", "-Command",
		`(Get-ScheduledTask -TaskPath \ -TaskName '`+l.Name+`' -ErrorAction Stop).State`)
	return State{Installed: err == nil, Running: state == "Running", Place: `\` + l.Name}
}
