package service

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/core/system/program"
)

type systemd struct {
	Spec
	account Account
}

func (s systemd) unit() string { return s.Name + ".service" }

func (s systemd) path() string {
	return filepath.Join(s.account.ConfigDir, "systemd", "user", s.unit())
}

func (s systemd) Definition() (string, error) {
	command := s.Command
	if strings.ContainsAny(command[0], "\"'\\$\t\n") {
		// systemd takes these in an argument, but not in the program's own path.
		command = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, command...)
	}
	var start, environment strings.Builder
	for _, word := range command {
		start.WriteString(" " + unitWord(strings.ReplaceAll(word, "$", "$$")))
	}
	for _, entry := range s.Env {
		environment.WriteString("Environment=" + unitWord(entry) + "\n")
	}
	return `[Unit]
Description=` + description + `
StartLimitIntervalSec=0

[Service]
ExecStart=` + start.String()[1:] + "\n" + environment.String() + `Restart=on-failure
RestartSec=10
# Only Veglia is asked to stop, so that it records its runs as interrupted and can resume them.
KillMode=mixed
# An agent that runs out of memory must not take the rest along.
OOMPolicy=continue

[Install]
WantedBy=default.target
`, nil
}

// unitWord quotes a word for a unit file. It relies on systemd reading the same escapes as Go.
func unitWord(word string) string { return strconv.Quote(strings.ReplaceAll(word, "%", "%%")) }

func systemctl(ctx context.Context, args ...string) error {
	_, err := program.Run(ctx, "systemctl", append([]string{"--user"}, args...)...)
	return err
}

func (s systemd) Install(ctx context.Context) error {
	// Enabling linger also starts the user's systemd. If it is refused, State says so later.
	_, _ = program.Run(ctx, "loginctl", "--no-ask-password", "enable-linger", s.account.Name)
	if err := systemctl(ctx, "daemon-reload"); err != nil {
		return core.Say("service.no_systemd").With("Cause", err.Error()).With("User", s.account.Name)
	}
	if err := writeDefinition(s, s.path()); err != nil {
		return err
	}
	// Enabling reloads the manager.
	if err := systemctl(ctx, "enable", s.unit()); err != nil {
		return err
	}
	return systemctl(ctx, "restart", s.unit())
}

// Uninstall leaves lingering on, since other services may count on it.
func (s systemd) Uninstall(ctx context.Context) error {
	if err := systemctl(ctx, "disable", "--now", s.unit()); err != nil {
		return err
	}
	if err := os.Remove(s.path()); err != nil {
		return err
	}
	return systemctl(ctx, "daemon-reload")
}

func (s systemd) State(ctx context.Context) State {
	state := State{Installed: paths.Exists(s.path()), Place: s.path(), Logs: "journalctl --user -u " + s.unit()}
	if !state.Installed {
		return state
	}
	state.Running = systemctl(ctx, "is-active", s.unit()) == nil
	linger, _ := program.Run(ctx, "loginctl", "show-user", s.account.Name, "--property=Linger")
	if linger != "Linger=yes" {
		state.Caveat = core.Say("service.no_linger").With("User", s.account.Name)
	}
	return state
}
