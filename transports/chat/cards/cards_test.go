package cards_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/discord"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	night  = time.Date(2027, time.March, 2, 2, 10, 0, 0, time.UTC)
	ada    = core.Actor{Name: "Ada", Via: "telegram"}
)

// fixture renders cards from a real store at a fixed time.
type fixture struct {
	*testing.T
	cards.Renderer
	store core.Store
}

func newFixture(t *testing.T, language string) fixture {
	t.Helper()
	now := clock.New()
	now.Set(night)
	live := config.NewLive(&config.Config{Preferences: core.Preferences{Language: language, Zone: time.UTC}})
	return fixture{T: t, Renderer: cards.Renderer{Live: live, Clock: now}, store: storagetest.Open(t)}
}

func (f fixture) render(notice core.Notice) core.Message {
	f.Helper()
	return storagetest.Read(f, f.store, func(tx *core.Tx) core.Message {
		message, found := f.Render(tx, notice)
		require.True(f, found)
		return message
	})
}

func (f fixture) card(request core.Request) core.Message {
	f.Helper()
	storagetest.Write(f, f.store, func(tx *core.Tx) { tx.Requests().Put(request) })
	return f.render(core.Notice{Kind: core.RequestNotice, Request: request.ID})
}

func (f fixture) about(kind core.NoticeKind, run core.Run) core.Message {
	f.Helper()
	storagetest.Write(f, f.store, func(tx *core.Tx) { run = tx.AddRun(run) })
	return f.render(core.Notice{Kind: kind, Run: run.Squad})
}

func command(line string) core.Request {
	return core.Request{
		ID: "k3v7q2m5xa", Job: "fixer", Opened: night, Deadline: night.Add(30 * time.Minute),
		Action: core.Action{Tool: core.ToolBash, Command: line, Dir: "/home/ada/code/app"},
		Grant:  &core.GrantScope{Tool: core.ToolBash, Exact: line, Dir: "/home/ada/code/app"},
	}
}

func settled(request core.Request, outcome core.Outcome) core.Request {
	request.Outcome, request.Settled, request.By = outcome, night.Add(2*time.Minute), ada
	return request
}

func printed(message core.Message) string {
	var text strings.Builder
	text.WriteString(message.Text() + "\n")
	for _, row := range message.Buttons {
		for _, button := range row {
			text.WriteString("[" + button.Label + "]")
		}
		text.WriteString("\n")
	}
	for _, file := range message.Files {
		text.WriteString("(" + file.Name + ")\n")
	}
	return text.String()
}

func (f fixture) everyCard() []core.Message {
	push := command("git push origin main")
	force := command("git push --force")
	force.Serious, force.Grant = true, nil
	edit := command("")
	edit.Action = core.Action{
		Tool: core.ToolEdit, Paths: []string{"cart/total.go"}, Dir: "/home/ada/code/app",
		Diff: "@@ -4 +4 @@\n-\treturn sum\n+\treturn sum + tax\n",
	}
	edit.Deadline, edit.Grant = time.Time{}, &core.GrantScope{Tool: core.ToolEdit, Paths: edit.Action.Paths}
	denied, held := settled(push, core.Denied), settled(push, core.Expired)
	denied.Note, held.Held = "Open a pull request instead", true
	question := command("")
	question.Action = core.Action{Tool: core.ToolQuestion, Questions: []core.Question{
		{Text: "Which database?", Options: []core.Option{
			{Label: "SQLite", Description: "one file"}, {Label: "Postgres"},
		}},
		{Text: "Which systems?", Multiple: true, Options: []core.Option{{Label: "Linux"}, {Label: "macOS"}}},
	}}
	second, answered := question, settled(question, core.Answered)
	second.Choices, answered.Choices = []string{"SQLite"}, []string{"SQLite", "Linux, macOS"}

	ran := core.Run{
		Job: "fixer", Started: night.Add(-time.Hour), Ended: night, Session: "s", Cost: core.Cost{Dollars: 1.2},
	}
	done, limited := ran, ran
	done.Status, done.Summary = core.RunDone, "Fixed the **cart total**.\n\n- added a test"
	done.Git = &core.GitFacts{
		Commits: []core.Commit{{Subject: "Add tax to the total", Unpushed: true}}, Modified: []string{"a"},
	}
	limited.Status = core.RunLimited
	live := core.Run{
		Job: "fixer", Status: core.RunRunning, Started: night.Add(-3 * time.Hour), Activity: "go test ./...", Steps: 2,
	}
	agentMessage := core.Notice{Kind: core.MessageNotice, From: "fixer", Markdown: "The build is *green*.", At: night}

	messages := []core.Message{
		f.card(push), f.card(force), f.card(edit), f.card(command(strings.Repeat("make all\n", 40) + "rm -r build")),
		f.card(settled(push, core.Allowed)), f.card(settled(push, core.AllowedAlways)),
		f.card(settled(edit, core.AllowedAlways)),
		f.card(denied), f.card(settled(push, core.Expired)), f.card(settled(push, core.Withdrawn)),
		f.card(question), f.card(second), f.card(answered),
		f.about(core.ResultNotice, done), f.about(core.ResultNotice, limited), f.about(core.ProgressNotice, live),
		f.render(agentMessage), f.card(held),
	}
	return append(messages, storagetest.Read(f, f.store, func(tx *core.Tx) core.Message {
		return f.RenderHeld(tx, []core.Notice{
			{Kind: core.RequestNotice, Request: held.ID, At: night},
			{Kind: core.ResultNotice, Run: 2, Job: "fixer", At: night},
			agentMessage,
		})
	}))
}

func TestEveryCardInEveryLanguage(t *testing.T) {
	for _, language := range locales.Languages() {
		var all []string
		f := newFixture(t, language)
		for _, message := range append(f.everyCard(), f.changeCards()...) {
			all = append(all, printed(message))
		}
		got, golden := strings.Join(all, "\n————\n\n"), filepath.Join("testdata", language+".txt")
		if *update {
			require.NoError(t, os.WriteFile(golden, []byte(got), 0o644))
		}
		want, err := os.ReadFile(golden)
		require.NoError(t, err)
		assert.Equal(t, string(want), got)
	}
}

func TestNothingInAnActionCanHide(t *testing.T) {
	for raw, shown := range map[string]string{
		"ls\rrm -r x":         "ls⟨U+000D⟩rm -r x",
		"cat \u202Etxt.hs":    "cat ⟨U+202E⟩txt.hs",
		"a\x1b[2Kb":           "a⟨U+001B⟩[2Kb",
		"rm\u00a0x\u200b":     "rm⟨U+00A0⟩x⟨U+200B⟩",
		"x\u3164\U000E0041":   "x⟨U+3164⟩⟨U+E0041⟩",
		"echo 'è 日本 🌙'\n\tls": "echo 'è 日本 🌙'\n\tls",
	} {
		assert.Contains(t, newFixture(t, "en").card(command(raw)).Blocks, core.TextBlock(core.Preformatted, shown))
	}
	assert.Equal(t, "a⟨0xFF⟩", literal.Visible("a\xff"))
}

func TestALongActionKeepsItsEndInSightAndGoesWholeAsAFile(t *testing.T) {
	f := newFixture(t, "en")
	for _, padding := range []string{strings.Repeat(" ", 5000), strings.Repeat("\n", 200), strings.Repeat("é", 1400)} {
		line := "echo hello" + padding + "; rm -r ~"
		card := f.card(command(line))
		assert.Contains(t, card.Text(), "; rm -r ~")
		assert.Contains(t, card.Text(), "Read it all in action.txt")
		assert.Equal(t, []core.File{{Name: "action.txt", Data: []byte(line + "\n")}}, card.Files)
	}
}

// Discord's limit is the lowest, and its escapes can double a text.
func TestACardIsOneMessageWhateverItHolds(t *testing.T) {
	f := newFixture(t, "fr")
	chat := discord.New(config.Chat{}, f.store, f.Clock)
	for _, unit := range []string{"*_", "```", "🌙", "\x00", "a\n", "<@1> "} {
		for _, length := range []int{150, 400, 700, 1000, 1400, 5000} {
			text := string([]rune(strings.Repeat(unit, length))[:length])
			request := command(text)
			request.Job, request.Note, request.Action.Dir = strings.Repeat("x_", 20), text, text
			request.Why = core.Say("card.why").With("Why", text)
			edit, question := request, request
			edit.Action = core.Action{Tool: text, Paths: []string{text[:min(len(text), 240)]}, Diff: text, Dir: text}
			option := core.Option{Label: text, Description: text}
			asked := core.Question{Text: text, Multiple: true, Options: slices.Repeat([]core.Option{option}, 4)}
			question.Action = core.Action{Tool: core.ToolQuestion, Questions: slices.Repeat([]core.Question{asked}, 4)}
			question.Choices = []string{text, text, text}

			for _, open := range []core.Request{request, edit, question} {
				for _, outcome := range []core.Outcome{"", core.AllowedAlways, core.Denied} {
					card := f.card(settled(open, outcome))
					assert.True(t, outcome == "" || len(card.Files) == 0)
					card.Files = nil
					assert.Equal(t, 1, len(chat.Split(card)),
						"%d of %q, %.9q, %q", length, unit, open.Action.Tool, outcome)
				}
			}
		}
	}
}

func TestOnlyOurOwnCommandsCanBeTapped(t *testing.T) {
	request := settled(command("/stopall"), core.AllowedAlways)
	request.Job, request.By.Name = "/resume", "/pause"
	var tappable []string
	for _, block := range newFixture(t, "en").card(request).Blocks {
		for _, span := range block.Spans {
			if span.Style&core.Command != 0 {
				tappable = append(tappable, span.Text)
			}
		}
	}
	assert.Equal(t, []string{"/grants"}, tappable)
}

func TestANoticeWhoseSubjectIsGoneRendersNothing(t *testing.T) {
	f := newFixture(t, "en")
	for _, kind := range []core.NoticeKind{
		core.RequestNotice, core.ResultNotice, core.ProgressNotice, core.ReportNotice,
	} {
		assert.False(t, storagetest.Read(t, f.store, func(tx *core.Tx) bool {
			_, found := f.Render(tx, core.Notice{Kind: kind, Request: "gone", Run: 7, Report: 7})
			return found
		}), kind)
	}
}

func TestAMessageCarriesItsFileOrSaysThatItIsGone(t *testing.T) {
	f, path := newFixture(t, "en"), filepath.Join(t.TempDir(), "chart.png")
	notice := core.Notice{Kind: core.MessageNotice, From: "fixer", Attachment: path}
	assert.Contains(t, f.render(notice).Text(), "The file chart.png is no longer there.")
	require.NoError(t, os.WriteFile(path, []byte("picture"), 0o600))
	assert.Equal(t, []core.File{{Name: "chart.png", Data: []byte("picture")}}, f.render(notice).Files)
}

func TestAQuestionWithManyOptionsKeepsThemAll(t *testing.T) {
	request, question := command(""), core.Question{Text: "Which?"}
	for i := range 30 {
		question.Options = append(question.Options, core.Option{Label: fmt.Sprint("option ", i+1)})
	}
	request.Action = core.Action{Tool: core.ToolQuestion, Questions: []core.Question{question}}
	card := newFixture(t, "en").card(request)
	assert.Len(t, card.Buttons, cards.MaxRows)
	require.Len(t, card.Files, 1)
	assert.Contains(t, string(card.Files[0].Data), "30. option 30")
}

func TestTheCardForAHostNamesTheRuleThatAlwaysWouldSave(t *testing.T) {
	f := newFixture(t, "en")
	for to, want := range map[string][2]string{
		"a.test:443":  {"Network(a.test)", "saves Network(a.test), which covers every port."},
		"a.test:5432": {"Network(a.test:5432)", "saves Network(a.test:5432)."},
	} {
		request := command("")
		request.Action, request.Grant = core.Connection{To: to}.Action(), &core.GrantScope{Rule: want[0]}
		assert.Contains(t, f.card(request).Text(), want[1])
		assert.Contains(t, f.card(settled(request, core.Expired)).Text(), want[1])
		assert.NotContains(t, f.card(settled(request, core.Allowed)).Text(), "saves")
	}
}
