//go:build unix

package chat_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestMain(m *testing.M) {
	process.RunReaperIfAsked()
	os.Exit(m.Run())
}

// The sound of a voice note in these tests is its words, so cat transcribes it.
const withCat = "transcribe: cat\n"

// speak sends a voice note, as a reply unless to is zero.
func (n *night) speak(to transporttest.Message, words string) {
	n.owner.(interface {
		Speak(transporttest.Message, []byte) transporttest.Action
	}).Speak(to, []byte(words))
}

func inChatsWithVoice(t *testing.T, yaml string, test func(*testing.T, *night)) {
	t.Parallel()
	t.Run("telegram", func(t *testing.T) { test(t, prepare(t, yaml, telegramtest.New(t)).start()) })
	t.Run("discord", func(t *testing.T) { test(t, prepare(t, yaml, discordtest.New(t)).start()) })
}

func TestAVoiceNoteIsTakenAsItsWordsAndNeverAsACommand(t *testing.T) {
	inChatsWithVoice(t, withCat+"jobs: {fixer: {dir: app, prompt: Fix.}}", func(t *testing.T, n *night) {
		n.speak(transporttest.Message{}, "/stopall\n and say why\n")
		n.Next("I heard", "/stopall and say why")
		offer := n.Next(whatFor)
		assert.False(t, n.status().Paused)
		left, err := os.ReadDir(n.live.Current().FileDir())
		require.NoError(t, err)
		assert.Empty(t, left)

		n.tap(offer, "Ask an agent")
		fixer := n.agent()
		assert.Contains(t, fixer.work.Prompt, "/stopall and say why")
		assert.NotContains(t, fixer.work.Prompt, ".ogg")
		fixer.finishes("No reason.")
		result := n.WaitMessage("No reason.")
		n.eventually(n.isDelivered)
		n.speak(result, "then go on")
		fixer = n.agent()
		assert.Equal(t, "conversation", fixer.work.Session)
		assert.Contains(t, fixer.work.Prompt, "then go on")
	})
}

func TestAVoiceNoteDeniesARequestButNeverApprovesIt(t *testing.T) {
	inChatsWithVoice(t, withCat+twoJobs, func(t *testing.T, n *night) {
		permission := n.schedule("fixer").wants("make deploy")
		card := n.Next("make deploy")
		n.speak(card, "Yes, go ahead.")
		n.Next("Words never approve")
		assert.Empty(t, permission)

		n.speak(card, "Not on a Friday.")
		denied := receive(t, permission)
		assert.False(t, denied.Allowed)
		assert.Contains(t, denied.Message, "Not on a Friday.")
	})
}

func TestAVoiceNoteAnswersAQuestion(t *testing.T) {
	n, _ := inTelegram(t, withCat+twoJobs)
	question := core.Question{Text: "Which colour?", Options: []core.Option{{Label: "Red"}, {Label: "Blue"}}}
	permission := n.schedule("fixer").asks(core.Action{Tool: core.ToolQuestion, Questions: []core.Question{question}})
	n.speak(n.Next("Which colour?"), "Green, please.")
	assert.Equal(t, []string{"Green, please."}, receive(t, permission).Choices)
}

func TestAVoiceNoteGoesToTheModel(t *testing.T) {
	n, _ := inTelegram(t, withCat+withProse+twoJobs)
	n.speak(transporttest.Message{}, "Start the writer.")
	model := n.agent()
	assert.Contains(t, model.work.Prompt, "Start the writer.")
	model.finishes("/run writer")
	n.tap(n.Next("/run writer"), "Do it")
	n.Next("writer is starting")
}

func TestAVoiceNoteThatCannotBeTranscribedSaysWhy(t *testing.T) {
	for key, why := range map[string]string{
		"":                                 "set transcribe in the config",
		"transcribe: no-such-program\n":    "no-such-program is not found",
		"transcribe: cat --no-such-flag\n": "failed, so nothing was done (exit status 1: ",
	} {
		t.Run(why, func(t *testing.T) {
			n, _ := inTelegram(t, key+twoJobs)
			n.speak(transporttest.Message{}, "Hello.")
			n.Next(why)
			left, _ := os.ReadDir(n.live.Current().FileDir())
			assert.Empty(t, left)
		})
	}
}

func TestASpokenSecretIsNotShownBack(t *testing.T) {
	const token = "dummy-token-0123456789"
	n, _ := inTelegram(t, withCat+"assistant: {token: "+token+"}\njobs: {fixer: {dir: app, prompt: Fix.}}")
	n.speak(transporttest.Message{}, "Try "+token)
	n.Next("I heard", "Try [secret]")
	offer := n.Next(whatFor)
	n.tap(offer, "Ask an agent")
	assert.NotContains(t, n.WaitEdit(offer, "→ /ask fixer Try").Text, token)
}
