//go:build unix

package main

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// Each kind of output comes from a command, from an agent's program, and from a plugin itself.
func TestHugeGarbledOrAbsentOutputHarmsOnlyItsOwnRun(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	scripts := map[string]string{
		"huge":   "head -c 100000000 /dev/zero | tr '\\0' x",
		"junk":   `cat "$(dirname "$0")/junk.bin"`,
		"silent": "exec sleep 600",
	}
	agents, jobs := "agents:\n  fake: {FAKE_AGENT}\n", fixerJob
	for name := range scripts {
		agents += strings.ReplaceAll(
			"  NAME-claude: {type: claude, command: ./NAME.sh}\n  NAME-plugin: {path: NAME.sh}\n", "NAME", name)
		limits := "notify: never"
		if name == "silent" {
			limits += ", idle_timeout: 1s"
		}
		jobs += strings.NewReplacer("NAME", name, "LIMITS", limits).Replace(`
  NAME-shell: {run: [./NAME.sh], LIMITS}
  NAME-claude: {agent: NAME-claude, dir: app, prompt: Go., LIMITS}
  NAME-plugin: {agent: NAME-plugin, dir: app, prompt: Go., LIMITS}`)
	}
	night := nighttest.New(t, chat.YAML()+"report: {prose: off}\nmax_parallel: 10\n"+agents+jobs)
	junk := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(junk)
	night.WriteFile("junk.bin", string(junk)+"\x1b]0;title\a\x00\xff")
	for name, script := range scripts {
		require.NoError(t, os.WriteFile(night.Path(name+".sh"), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	}
	night.Start()
	bystander := runFixer(night)
	for name := range scripts {
		for _, kind := range []string{"-shell", "-claude", "-plugin"} {
			night.Veglia("run", name+kind)
		}
	}

	answer := bystander.Try(nighttest.Bash("make test"))
	chat.Owner().Tap(chat.WaitMessage("make test"), "Allow")
	assert.True(t, answer.Wait().Allowed)
	night.Eventually("the misbehaving runs to end", func() bool { return night.Status().Running == 1 })
	bystander.Done("Undisturbed.")
	night.WaitRuns("fixer", core.RunDone)

	for _, run := range night.Runs("")[1:] {
		assert.Equal(t, run.Job == "huge-shell" || run.Job == "junk-shell", run.Status == core.RunDone, run.Job)
		assert.Less(t, len(run.Summary)+len(run.Reason), 10_000, run.Job)
	}
	assert.Less(t, len(filesIn(t, os.DirFS(night.Path("data/logs")))), 20<<20)
	for _, command := range []string{
		"runs", "logs junk-shell", "logs junk-claude", "logs junk-plugin", "report --now", "tasks",
	} {
		printed := night.Veglia(strings.Fields(command)...)
		assert.True(t, utf8.ValidString(printed) && !strings.ContainsAny(printed, "\x1b\a\x00"), command)
	}
	chat.WaitMessage("Morning report", "Undisturbed.")
	assert.Zero(t, night.Status().SetAside)
}

func TestAStrangersFloodDelaysNoOwner(t *testing.T) {
	t.Parallel()
	inEachChat(t, func(t *testing.T, chat transporttest.Fake) {
		service := chat.Base()
		service.LimitRates(true)
		night := nighttest.New(t, chat.YAML()+fixerJob)
		night.Start()
		chat.WaitListening()
		answer := runFixer(night).Try(nighttest.Bash("make deploy"))
		card, stranger := service.Next("make deploy"), chat.Stranger()

		for range 300 {
			stranger.Type("/stopall")
			stranger.Type("/pair guessed")
			stranger.Type("hello")
			stranger.Tap(card, "Deny")
		}
		tap := chat.Owner().Tap(card, "Allow")
		assert.True(t, answer.Wait().Allowed)
		service.WaitAnswer(tap)
		service.WaitEdit(card, "Allowed")
		assert.Len(t, service.Calls(transporttest.Answer), 1, "no call for the stranger went before the owner's")
		assert.Len(t, service.Calls(transporttest.Send), 1)
		assert.False(t, night.Status().Paused)
	})
}
