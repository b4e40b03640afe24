// Package service has the system keep a program running for one user: as a systemd user unit, a
// launchd agent or a Windows logon task.
package service

import (
	"context"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
)

// Spec is what to run. None of it is secret: the system shows it to others.
type Spec struct {
	// Name has only letters, digits, dots, underscores and hyphens.
	Name    string
	Command []string
	// Env holds NAME=value entries. A Windows task has its user's own environment instead.
	Env []string
	// LogFile receives the program's output on a system that keeps no log of its own.
	LogFile string
}

const description = "Veglia, the night watch for coding agents"

// Account is the user whose service it is.
type Account struct {
	Name, ID, Home string
	// ConfigDir is $XDG_CONFIG_HOME or its default.
	ConfigDir string
}

// State says whether a service is installed and running.
type State struct {
	Installed bool `json:"installed"`
	Running   bool `json:"running"`
	// Place is the file or the task that defines it.
	Place string `json:"place"`
	// Logs is a command that shows its output, if any is kept.
	Logs string `json:"logs,omitempty"`
	// Caveat, if set, says when the service will not run although it is installed, and how to fix that.
	Caveat core.Phrase `json:"-"`
}

// Service is one Spec under one system's manager.
type Service interface {
	// Definition is the text that Install gives to the system.
	Definition() (string, error)
	// Install defines the service and starts it, in place of an earlier one.
	Install(ctx context.Context) error
	// Uninstall stops and removes a service that is installed.
	Uninstall(ctx context.Context) error
	// State asks the system about the service, and changes nothing.
	State(ctx context.Context) State
}

// New returns the service for a system, named as in runtime.GOOS. It installs nothing.
func New(system string, account Account, spec Spec) Service {
	switch system {
	case "darwin":
		return launchd{spec, account}
	case "windows":
		return logonTask{spec, account}
	}
	return systemd{spec, account}
}

func writeDefinition(service Service, path string) error {
	text, err := service.Definition()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
