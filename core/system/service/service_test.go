package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/program/programtest"
)

const awkward = `a b %h $HOME "q" 'é' \n <&> ;`

func withStubCommands(t *testing.T, system string, command ...string) (Service, programtest.Folder) {
	t.Helper()
	commands, home := programtest.New(t), t.TempDir()
	t.Setenv("PATH", commands.Dir)
	account := Account{Name: "ada", ID: "501", Home: home, ConfigDir: filepath.Join(home, ".config")}
	spec := Spec{
		Name:    "veglia",
		Command: command,
		Env:     []string{"PATH=/" + awkward},
		LogFile: filepath.Join(home, "data", "log"),
	}
	return New(system, account, spec), commands
}

func TestASystemdUnitIsInstalledAndRemoved(t *testing.T) {
	unit, commands := withStubCommands(t, "linux", "/opt/my bin/veglia", "serve", "--config", "/"+awkward)
	commands.Add("systemctl", "")
	commands.Add("loginctl", "echo Linger=yes")
	require.False(t, unit.State(t.Context()).Installed)

	require.NoError(t, unit.Install(t.Context()))
	assert.Equal(t, []string{
		"loginctl --no-ask-password enable-linger ada", "systemctl --user daemon-reload",
		"systemctl --user enable veglia.service", "systemctl --user restart veglia.service",
	}, commands.Calls())
	state := unit.State(t.Context())
	assert.True(t, state.Installed && state.Running && state.Caveat.IsZero(), state)
	text, err := os.ReadFile(state.Place)
	require.NoError(t, err)
	assert.Subset(t, strings.Split(string(text), "\n"), []string{
		`ExecStart="/opt/my bin/veglia" "serve" "--config" "/a b %%h $$HOME \"q\" 'é' \\n <&> ;"`,
		`Environment="PATH=/a b %%h $HOME \"q\" 'é' \\n <&> ;"`, "KillMode=mixed", "Restart=on-failure",
	})

	commands.Add("loginctl", "echo Linger=no")
	commands.Add("systemctl", `[ "$2" != is-active ]`)
	state = unit.State(t.Context())
	assert.False(t, state.Running)
	assert.ErrorIs(t, state.Caveat, core.Say("service.no_linger"))

	require.NoError(t, unit.Uninstall(t.Context()))
	assert.Contains(t, commands.Calls(), "systemctl --user disable --now veglia.service")
	assert.NoFileExists(t, state.Place)
}

func TestNoUnitIsLeftWhereSystemdDoesNotAnswer(t *testing.T) {
	unit, commands := withStubCommands(t, "linux", "/bin/veglia")
	commands.Add("systemctl", "echo Failed to connect to bus >&2; exit 1")
	err := unit.Install(t.Context())
	require.ErrorIs(t, err, core.Say("service.no_systemd"))
	assert.ErrorContains(t, err, "Failed to connect to bus")
	assert.False(t, unit.State(t.Context()).Installed)
}

// systemd-analyze verify only reads the unit. It also checks that the program's path leads to the program.
func TestSystemdAcceptsTheUnit(t *testing.T) {
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	for _, name := range []string{"veglia", "my bin 100% é", awkward} {
		home := t.TempDir()
		program := filepath.Join(home, name)
		require.NoError(t, os.WriteFile(program, nil, 0o700))
		spec := Spec{
			Name: "veglia", Command: []string{program, "serve", "--config", awkward}, Env: []string{"PATH=" + awkward},
		}
		unit := systemd{spec, Account{ConfigDir: home}}
		require.NoError(t, writeDefinition(unit, unit.path()))
		verify := exec.Command(analyze, "--user", "--man=no", "verify", unit.path())
		verify.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home}
		output, err := verify.CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.NotContains(t, string(output), "veglia.service")
	}
}

func TestALaunchdAgentIsInstalledReplacedAndRemoved(t *testing.T) {
	agent, commands := withStubCommands(t, "darwin", "/"+awkward, "serve")
	commands.Add("launchctl", `case "$1 $2" in
		"print gui/501") ;;
		"print gui/501/io.github.veglia-bot.veglia") [ -s "$HERE/loaded" ] && echo "state = running" ;;
		"bootstrap gui/501") [ ! -s "$HERE/loaded" ] && cat "$3" >"$HERE/loaded" ;;
		bootout*) : >"$HERE/loaded" ;;
	esac`)
	require.NoError(t, agent.Install(t.Context()))
	require.NoError(t, agent.Install(t.Context()))
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Values    []string `xml:"dict>dict>string"`
	}
	require.NoError(t, xml.Unmarshal([]byte(commands.Read("loaded")), &plist))
	assert.Equal(t, []string{"/" + awkward, "serve"}, plist.Arguments)
	assert.Equal(t, []string{"/" + awkward}, plist.Values)
	assert.True(t, agent.State(t.Context()).Running)

	require.NoError(t, agent.Uninstall(t.Context()))
	assert.Empty(t, commands.Read("loaded"))
	assert.False(t, agent.State(t.Context()).Installed)
}

func TestAWindowsTaskIsInstalledAndRemoved(t *testing.T) {
	task, commands := withStubCommands(t, "windows",
		`C:\Program Files\veglia.exe`, "serve", `C:\R&D 100%\é.yaml`, `C:\a b\`, `say \"hi"`)
	commands.Add("schtasks",
		`case $1 in /Create) cat "$6" >"$HERE/task" ;; /Delete) : >"$HERE/task" ;; /End) exit 1 ;; esac`)
	commands.Add("powershell", `[ -s "$HERE/task" ] && echo Running`)
	require.NoError(t, task.Install(t.Context()))
	assert.Equal(t, "schtasks /Run /TN veglia", commands.Calls()[2])

	text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().String(commands.Read("task"))
	require.NoError(t, err)
	var defined struct {
		User      string `xml:"Triggers>LogonTrigger>UserId"`
		Command   string `xml:"Actions>Exec>Command"`
		Arguments string `xml:"Actions>Exec>Arguments"`
	}
	_, text, _ = strings.Cut(text, "\n")
	require.NoError(t, xml.Unmarshal([]byte(text), &defined))
	assert.Equal(t, "ada", defined.User)
	assert.Equal(t, `"C:\Program Files\veglia.exe"`, defined.Command)
	assert.Equal(t, `serve "C:\R&D 100%\é.yaml" "C:\a b\\" "say \\\"hi\""`, defined.Arguments)
	assert.True(t, task.State(t.Context()).Running)

	require.NoError(t, task.Uninstall(t.Context()))
	assert.False(t, task.State(t.Context()).Installed)
}

func TestWindowsIsNotGivenAPathThatItWouldRewrite(t *testing.T) {
	task, commands := withStubCommands(t, "windows", `C:\veglia.exe`, `C:\%TEMP%\config.yaml`)
	commands.Add("schtasks", "")
	require.ErrorIs(t, task.Install(t.Context()), core.Say("service.windows_variable"))
	assert.Empty(t, commands.Calls())
}
