package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

// typeButton waits for the first button with a label, and types its code.
func typeButton(t *testing.T, terminal *nighttest.Process, label string) {
	terminal.WaitOutput("] " + label)
	code := regexp.MustCompile(`\[(\w+)\] ` + label).FindStringSubmatch(terminal.Output())[1]
	_, err := fmt.Fprintln(terminal.Input, code)
	require.NoError(t, err)
}

func TestWithNoChatTheTerminalHasTheCardsAndTakesCommands(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "language: it\njobs: {release: {run: [ask: echo deployed]}}")
	terminal := night.Start()
	fmt.Fprintln(terminal.Input, "/Run release")
	typeButton(t, terminal, "Consenti")
	assert.Equal(t, "deployed", night.WaitRuns("release", core.RunDone)[0].Summary)

	terminal.Input.Close()
	night.Veglia("report", "--now")
	terminal.WaitOutput("Incarichi")
}

func TestTheTerminalStillListensAfterAChatCameAndWent(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, fixerJob)
	terminal := night.Start()
	answer := runFixer(night).Try(nighttest.Bash("make deploy"))
	terminal.WaitOutput("make deploy")

	night.Configure(chat.YAML() + fixerJob)
	chat.WaitListening()
	night.Configure(fixerJob)
	night.Eventually("the terminal to have the notices again", func() bool {
		night.Veglia("mail", "send", "--from", "test", "owner", "anyone there?")
		return regexp.MustCompile("anyone there").MatchString(terminal.Output())
	})
	typeButton(t, terminal, "Allow")
	assert.True(t, answer.Wait().Allowed)
}

func startDemo(t *testing.T, variables ...string) (demo *nighttest.Process, temporary string) {
	night := nighttest.New(t, "")
	require.NoError(t, os.Remove(night.Path("config.yaml")))
	temporary = night.Path("tmp")
	require.NoError(t, os.Mkdir(temporary, 0o700))
	night.Environ = append(night.Environ, "TMPDIR="+temporary, "VEGLIA_CONFIG=")
	night.Environ = append(night.Environ, variables...)
	return night.Spawn("demo"), temporary
}

func TestTheDemoEndsByItselfWithNoTerminal(t *testing.T) {
	t.Parallel()
	demo, temporary := startDemo(t)
	demo.Input.Close()
	require.Zero(t, demo.Wait())
	output := demo.Output()
	assert.Regexp(t, `(?s)verify +passed.*git push origin main.*no answer in time.*backup · failed.*`+
		`Morning report.*1 problem \(backup\).*Skipped: nobody there to answer.*Fixed.*verified, waiting.*`+
		`\+ +return .*item.quantity.*Change 1 · merged.*git log.*Count quantities in the total.*`+
		`git status --short\n│ +M README.md\n\n.*That was the night`, output)
	assert.Equal(t, 1, strings.Count(output, "🔔"), "one card")
	assert.Equal(t, 1, strings.Count(output, "Morning report"))
	assert.Equal(t, sandboxtest.Level(t) == core.LevelFull, strings.Contains(output, "works in a sandbox"))
	assert.Empty(t, demo.Errors())
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheDemoTakesAButtonsCode(t *testing.T) {
	t.Parallel()
	demo, _ := startDemo(t)
	typeButton(t, demo, "Allow")
	typeButton(t, demo, "2. Discard")
	require.Zero(t, demo.Wait())
	assert.Regexp(t, `(?s)Allowed by.*Morning report.*Update left-pad.*Change 1 · discarded.*That was the night`,
		demo.Output())
	assert.NotContains(t, demo.Output(), "You are asleep")
	assert.NotContains(t, demo.Output(), "The fix is on your branch")
}

func TestTheDemoSaysWhatItLacksWithoutGit(t *testing.T) {
	t.Parallel()
	programs := t.TempDir()
	for _, name := range []string{"sh", "cp"} {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(programs, name)))
	}
	demo, _ := startDemo(t, "PATH="+programs)
	demo.Input.Close()
	require.Zero(t, demo.Wait())
	assert.Regexp(t, `(?s)git is missing.*Edit .*cart.js.*npm install.*no answer in time.*`+
		`Morning report.*1 problem \(backup\).*That was the night`, demo.Output())
	assert.NotContains(t, demo.Output(), "] Merge")
	assert.Empty(t, demo.Errors())
}
