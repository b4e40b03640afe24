package service

import (
	"context"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/core/system/program"
)

// exitTimeout is how long launchd lets the program stop.
const exitTimeout = 60 * time.Second

const plistDoctype = `<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" ` +
	`"http://www.apple.com/DTDs/PropertyList-1.0.dtd">`

type launchd struct {
	Spec
	account Account
}

func (l launchd) label() string  { return "io.github.veglia-bot." + l.Name }
func (l launchd) domain() string { return "gui/" + l.account.ID }
func (l launchd) target() string { return l.domain() + "/" + l.label() }

func (l launchd) path() string {
	return filepath.Join(l.account.Home, "Library", "LaunchAgents", l.label()+".plist")
}

func (l launchd) Definition() (string, error) {
	var arguments, environment strings.Builder
	for _, word := range l.Command {
		arguments.WriteString("    <string>" + escaped(word) + "</string>\n")
	}
	for _, entry := range l.Env {
		name, value, _ := strings.Cut(entry, "=")
		environment.WriteString("    <key>" + escaped(name) + "</key><string>" + escaped(value) + "</string>\n")
	}
	return xml.Header + plistDoctype + `
<plist version="1.0">
<dict>
  <key>Label</key><string>` + l.label() + `</string>
  <key>ProgramArguments</key>
  <array>
` + arguments.String() + `  </array>
  <key>EnvironmentVariables</key>
  <dict>
` + environment.String() + `  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>` + strconv.Itoa(int(exitTimeout.Seconds())) + `</integer>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardOutPath</key><string>` + escaped(l.LogFile) + `</string>
  <key>StandardErrorPath</key><string>` + escaped(l.LogFile) + `</string>
</dict>
</plist>
`, nil
}

func escaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text))
	return out.String()
}

func (l launchd) Install(ctx context.Context) error {
	if _, err := program.Run(ctx, "launchctl", "print", l.domain()); err != nil {
		return core.Say("service.no_desktop").With("Cause", err.Error())
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(l.LogFile), 0o700), writeDefinition(l, l.path())); err != nil {
		return err
	}
	if err := l.unload(ctx); err != nil {
		return err
	}
	if _, err := program.Run(ctx, "launchctl", "enable", l.target()); err != nil {
		return err
	}
	_, err := program.Run(ctx, "launchctl", "bootstrap", l.domain(), l.path())
	return err
}

// unload stops the agent and waits until launchd no longer lists it, since bootout can return
// while the program is still stopping.
func (l launchd) unload(ctx context.Context) error {
	isLoaded := func() bool {
		_, err := program.Run(ctx, "launchctl", "print", l.target())
		return err == nil
	}
	if !isLoaded() {
		return ctx.Err()
	}
	_, refusal := program.Run(ctx, "launchctl", "bootout", l.target())
	for deadline := time.Now().Add(exitTimeout + 5*time.Second); isLoaded(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.Join(refusal, context.DeadlineExceeded)
		}
	}
	return ctx.Err()
}

func (l launchd) Uninstall(ctx context.Context) error {
	if err := l.unload(ctx); err != nil {
		return err
	}
	return os.Remove(l.path())
}

func (l launchd) State(ctx context.Context) State {
	state := State{
		Installed: paths.Exists(l.path()),
		Place:     l.path(),
		Logs:      "tail '" + strings.ReplaceAll(l.LogFile, "'", `'\''`) + "'",
	}
	if state.Installed {
		printed, _ := program.Run(ctx, "launchctl", "print", l.target())
		state.Running = strings.Contains(printed, "state = running")
	}
	return state
}
