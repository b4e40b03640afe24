package outbox_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/chat"
	discordchat "github.com/veglia-bot/veglia/transports/discord"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// realChat is an outbox with the real renderer and a real transport, against a service's fake.
type realChat struct {
	*outbox.Outbox
	store core.Store
	fake  *transporttest.Service
}

func openChat(tb testing.TB, name string) realChat {
	store, now := storagetest.Open(tb), clock.New()
	var fake transporttest.Fake
	var transport core.Transport
	if name == "telegram" {
		fake = telegramtest.New(tb)
		transport = telegram.New(fake.Config())
	} else {
		fake = discordtest.New(tb)
		transport = discordchat.New(fake.Config(), store, now)
	}
	live := config.NewLive(parse(tb, fake.YAML()))
	c := realChat{outbox.New(store, live, now, trouble.New(now, live.Mask)), store, fake.Base()}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx, chat.NewRenderer(live, now), []core.Transport{unlimited{transport}}, nil) })
	tb.Cleanup(func() {
		cancel()
		running.Wait()
	})
	return c
}

type unlimited struct{ core.Transport }

func (unlimited) RateLimit(core.Address) core.RateLimit { return core.RateLimit{} }

func TestALongReportLosesItsButtonsButNoLine(t *testing.T) {
	const decisions = 7
	for _, name := range []string{"telegram", "discord"} {
		t.Run(name, func(t *testing.T) {
			c := openChat(t, name)
			storagetest.Write(t, c.store, func(tx *core.Tx) {
				for i := range decisions {
					title := strings.Repeat("why ", 115) + fmt.Sprint("question ", i)
					tx.AddTask(core.Task{Kind: core.DecisionTask, Job: "deps", Title: title})
				}
				tx.AddRun(core.Run{Job: "deps", Status: core.RunRunning, Started: time.Now()})
				input := digest.Input{Now: time.Now(), RunsCommands: func(string) bool { return false }}
				report, _ := digest.Build(tx, input).Commit(tx)
				c.Post(tx, core.Notice{Kind: core.ReportNotice, Report: report.ID})
			})
			last := c.fake.WaitFor("the buttons", func(message transporttest.Message) bool {
				return len(message.Buttons) > 0
			})
			require.Len(t, last.Labels(), 3*decisions)
			require.Len(t, c.fake.Messages()[0].Files, 1)

			storagetest.Write(t, c.store, func(tx *core.Tx) {
				for task := range tx.Tasks().All() {
					task.Choice, task.Chosen = core.Later, time.Now()
					tx.Tasks().Put(task)
				}
				c.Refresh(tx, core.ReportSubject(1))
			})
			assert.Len(t, c.fake.WaitEdit(last).Labels(), 2*decisions)
			var text strings.Builder
			for _, message := range c.fake.Messages() {
				text.WriteString(message.Text)
			}
			for i := range decisions {
				assert.Equal(t, 1, strings.Count(text.String(), fmt.Sprint("question ", i)))
				assert.Contains(t, text.String(), fmt.Sprint(i+1, ". deps"))
			}
		})
	}
}

func TestAPictureThatTelegramNeverTakesAsAPhotoFollowsAsADocument(t *testing.T) {
	t.Parallel()
	c := openChat(t, "telegram")
	c.fake.FailMatching(transporttest.ServerError, func(call transporttest.Exchange) bool {
		return call.Name == "sendPhoto"
	})
	storagetest.Write(t, c.store, func(tx *core.Tx) {
		tx.AddRun(core.Run{Job: "deps", Status: core.RunRunning, Started: time.Now()})
		input := digest.Input{Now: time.Now(), RunsCommands: func(string) bool { return false }}
		report, _ := digest.Build(tx, input).Commit(tx)
		c.Post(tx, core.Notice{Kind: core.ReportNotice, Report: report.ID})
	})
	c.fake.Next("Morning report", "night.png could not be sent yet")
	require.Len(t, c.fake.Next().Files, 1)
}

func TestEveryButtonOfAVeryLongReportHasItsLineInDiscord(t *testing.T) {
	c := openChat(t, "discord")
	storagetest.Write(t, c.store, func(tx *core.Tx) {
		for i := range 30 {
			// Discord's escapes double the length of these.
			title := fmt.Sprint("question ", i, strings.Repeat(" _*_*_*_*_", 100))
			tx.AddTask(core.Task{Kind: core.DecisionTask, Job: "deps", Title: title})
		}
		input := digest.Input{Now: time.Now(), RunsCommands: func(string) bool { return false }}
		report, _ := digest.Build(tx, input).Commit(tx)
		c.Post(tx, core.Notice{Kind: core.ReportNotice, Report: report.ID})
	})
	last := c.fake.WaitFor("the buttons", func(message transporttest.Message) bool { return len(message.Buttons) > 0 })
	var text, files string
	for _, message := range c.fake.Messages() {
		text += message.Text + "\n"
		for _, file := range message.Files {
			files += file.Name
		}
	}
	require.Equal(t, "message.txt", files)
	require.Greater(t, len(last.Labels()), 20)
	for _, label := range last.Labels() {
		if number, _, isNumbered := strings.Cut(label, ". "); isNumbered {
			assert.Regexp(t, "(?m)^"+number+`\. deps.*question`, text)
		}
	}
}

func TestAReportIsRenderedForAnEditWithoutItsPicture(t *testing.T) {
	store, now := storagetest.Open(t), time.Now()
	renderer := chat.NewRenderer(config.NewLive(parse(t, "")), clock.New())
	storagetest.Write(t, store, func(tx *core.Tx) {
		tx.AddRun(core.Run{Job: "deps", Status: core.RunRunning, Started: now})
		input := digest.Input{Now: now, RunsCommands: func(string) bool { return false }}
		report, _ := digest.Build(tx, input).Commit(tx)
		notice := core.Notice{Kind: core.ReportNotice, Report: report.ID}
		sent, _ := renderer.Render(tx, notice)
		edit, _ := renderer.RenderEdit(tx, notice)
		assert.Len(t, sent.Files, 1)
		assert.Empty(t, edit.Files)
		assert.Equal(t, sent.Blocks, edit.Blocks)
	})
}

// BenchmarkRequestToCard runs from before a request's commit until the service has its card.
// The network's share is 25 ms.
func BenchmarkRequestToCard(b *testing.B) {
	for _, name := range []string{"telegram", "discord"} {
		b.Run(name, func(b *testing.B) {
			c := openChat(b, name)
			c.fake.SetDelay(25 * time.Millisecond)
			var took []time.Duration
			for b.Loop() {
				id, began := core.NewRequestID(), time.Now()
				storagetest.Write(b, c.store, func(tx *core.Tx) {
					action := core.Action{Tool: core.ToolBash, Command: "touch " + string(id)}
					tx.Requests().Put(core.Request{ID: id, Job: "job", Action: action})
					c.Post(tx, core.Notice{Kind: core.RequestNotice, Request: id})
				})
				took = append(took, c.fake.WaitMessage(string(id)).At.Sub(began))
				wasShown := func(tx *core.Tx) bool { return c.WasShown(tx, core.RequestSubject(id)) }
				for !storagetest.Read(b, c.store, wasShown) {
					time.Sleep(10 * time.Millisecond)
				}
			}
			slices.Sort(took)
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}
