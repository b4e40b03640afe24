package transporttest_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestATapComesBackAsItsPress(t *testing.T) {
	inEveryChat(t, func(t *testing.T, w *world) {
		sent := w.deliver(transporttest.Card("May I deploy?", "r1"))
		card := w.WaitMessage("May I deploy?")
		require.Equal(t, []string{"Allow", "Deny"}, card.Labels())

		w.owner.Tap(card, "Deny")
		tap := w.receiver.NextInput()
		assert.Equal(t, &core.Press{Verb: core.PressDeny, Target: "r1"}, tap.Press)
		assert.Equal(t, &sent, tap.About)
		assert.Equal(t, w.home, tap.From)
		assert.Equal(t, w.owner.ID(), tap.Sender.ID)
		assert.False(t, tap.Form)

		w.owner.Tap(card, "Deny")
		assert.NotEqual(t, tap.ID, w.receiver.NextInput().ID)
	})
}

func TestCommandsAndTextArriveInOrder(t *testing.T) {
	inEveryChat(t, func(t *testing.T, w *world) {
		cases := []struct{ typed, command, text string }{
			{"/status", "status", ""},
			{"/stopAll", "stopall", ""},
			{"/run fixer", "run", "fixer"},
			{"/ask fixer Why  is it RED?", "ask", "fixer Why  is it RED?"},
			{"/ask perché?", "ask", "perché?"},
			{"/stauts", "stauts", ""},
			{"yes", "", "yes"},
			{"/etc/hosts is wrong", "", "/etc/hosts is wrong"},
		}
		for _, c := range cases {
			w.owner.Type(c.typed)
		}
		for _, c := range cases {
			input := w.receiver.NextInput()
			assert.Equal(t, []string{c.command, c.text}, []string{input.Command, input.Text}, c.typed)
			assert.Equal(t, w.home, input.From)
			assert.Nil(t, input.Press)
		}
	})
}

func TestAnEditReplacesTextAndButtons(t *testing.T) {
	inEveryChat(t, func(t *testing.T, w *world) {
		sent := w.deliver(transporttest.Card("May I?", "r1"))
		require.NoError(t, w.transport.Edit(t.Context(), sent, transporttest.Text("Allowed")))
		assert.Equal(t, "Allowed", w.last().Text)
		assert.Empty(t, w.last().Buttons)

		before := len(w.Messages())
		require.NoError(t, w.transport.Edit(t.Context(), sent, transporttest.Text("Allowed")), "changing nothing")
		assert.Len(t, w.Messages(), before)
	})
}

func TestAFormComesBackWithItsPress(t *testing.T) {
	inEveryChat(t, func(t *testing.T, w *world) {
		sent := w.deliver(transporttest.Card("May I?", "r1"))
		w.owner.Tap(w.last(), "Deny")
		press := core.Press{Verb: "reason", Target: "r1", Detail: "a:b|c"}
		form := core.Form{Title: strings.Repeat("Why? ", 200), Label: strings.Repeat("Your reason ", 200), Press: press}
		require.NoError(t, w.transport.Respond(t.Context(), w.receiver.NextInput(), core.Response{Form: &form}))

		w.owner.Fill("not <today> & *never*")
		answer := w.receiver.NextInput()
		assert.True(t, answer.Form)
		assert.Equal(t, &press, answer.Press)
		assert.Equal(t, &sent, answer.About)
		assert.Equal(t, "not <today> & *never*", answer.Text)
		assert.NoError(t, w.transport.Respond(t.Context(), answer, core.Response{}))
	})
}

func TestEveryButtonArrivesHoweverManyAndWhateverItsLabel(t *testing.T) {
	inEveryChat(t, func(t *testing.T, w *world) {
		message := transporttest.Text("Choose")
		same := core.Press{Verb: "pick", Target: strings.Repeat("x", 58)}
		require.Len(t, same.String(), 64)
		for i := range 110 {
			message.Buttons = append(message.Buttons, []core.Button{{Label: fmt.Sprint(i, strings.Repeat("😀", i)), Press: same}})
		}
		w.deliver(message)
		count := 0
		for _, part := range w.Messages() {
			count += len(part.Labels())
		}
		assert.Equal(t, 110, count)
		w.owner.Tap(w.last(), "109")
		assert.Equal(t, &same, w.receiver.NextInput().Press)
	})
}

// hostile is pieces of every service's markup.
var hostile = []string{
	"<b>", "</b>", "</pre>", "</code>", `<a href="x">`, "&amp;", "&", "<", ">", `"`, "'", "*", "**", "_", "__", "~", "~~", "||",
	"`", "``", "```", "\\", "\n", "\n> ", "\n>>> ", "\n# ", "\n-# ", "\n- ", "\n1. ", "\n  * ", "[x](https://e.example/a)", "[", "]", "(", ")",
	"https://e.example/a_b_c*d", "@everyone", " @someone ", "<@80351110224678912>", "<#1>", "<t:1:R>", ":smile:", ":", " /stopall ",
	"word", "7", " ", "è", "😀", "👩‍👩‍👧",
}

func hostileMessage(random *rand.Rand) (message core.Message) {
	kinds := []core.BlockKind{core.Line, core.Line, core.Heading, core.Quote, core.Preformatted}
	message.Blocks = []core.Block{core.TextBlock(core.Line, "start")}
	for range 1 + random.IntN(3) {
		block := core.Block{Kind: kinds[random.IntN(len(kinds))], Language: []string{"", "go", `"><b>`, "ansi"}[random.IntN(4)]}
		for range 1 + random.IntN(4) {
			var text strings.Builder
			for range 1 + random.IntN(5) {
				text.WriteString(hostile[random.IntN(len(hostile))])
			}
			block.Spans = append(block.Spans, core.Span{Text: text.String(), Style: core.Style(random.IntN(16) * random.IntN(2))})
		}
		message.Blocks = append(message.Blocks, block)
	}
	return message
}

// unindented drops what the console puts before the lines of quotes and code.
func unindented(t *testing.T, message core.Message, shown string) string {
	lines, at := strings.Split(shown, "\n"), 0
	for _, block := range message.Blocks {
		for range strings.Count(block.Text(), "\n") + 1 {
			require.Less(t, at, len(lines))
			if block.Kind == core.Quote || block.Kind == core.Preformatted {
				lines[at] = lines[at][2:]
			}
			at++
		}
	}
	return strings.Join(lines, "\n")
}

func TestTextStaysText(t *testing.T) {
	inEveryChat(t, func(t *testing.T, w *world) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 400 {
			message := hostileMessage(random)
			w.deliver(message)
			shown := w.last()
			if w.fake == nil {
				shown.Text = unindented(t, message, shown.Text)
			}
			require.Equal(t, message.Text(), shown.Text, "sent as:\n%s", shown.Markup)
			require.Empty(t, shown.Live, "sent as:\n%s", shown.Markup)
		}
	})
}

func TestLongTextArrivesWholeWithTheButtonsLast(t *testing.T) {
	inEveryChat(t, func(t *testing.T, w *world) {
		message := transporttest.Card("", "r1")
		message.Blocks = []core.Block{core.TextBlock(core.Preformatted, strings.Repeat("if a < b && 😀 {}\n", 300)+"the end")}
		w.deliver(message)

		var texts []string
		for _, part := range w.Messages() {
			texts = append(texts, part.Text)
			assert.Equal(t, part.ID == w.last().ID, len(part.Buttons) > 0)
		}
		assert.Equal(t, strings.Fields(message.Text()), strings.Fields(strings.Join(texts, "\n")))
	})
}

func TestOddMessagesAreStillAccepted(t *testing.T) {
	inEveryChat(t, func(t *testing.T, w *world) {
		var many core.Block
		for range 150 {
			many.Spans = append(many.Spans, core.Span{Text: "b", Style: core.Bold}, core.Plain(" "))
		}
		link := func(address string) core.Message {
			return core.Message{Blocks: []core.Block{core.LineOf(core.Span{Text: "here", URL: address})}}
		}
		for _, c := range []struct {
			message core.Message
			shows   string
		}{
			{transporttest.Text("bad \xff byte"), "bad \uFFFD byte"},
			{transporttest.Text(strings.Repeat(`"`, 3000) + "!"), `"!`},
			{core.Message{Blocks: []core.Block{many}}, "b b"},
			{link("javascript:alert(1)"), "here (javascript:alert(1))"},
			{link("https://e.example/" + strings.Repeat("a", 3000) + "z"), "az"},
			{link("https://e.example/a_(b)?c=1&d=2"), "here"},
			{core.Message{Files: []core.File{{Name: "empty.log"}}}, "empty.log (0 B)"},
			{transporttest.Card(" \n ", "r1"), ""},
		} {
			before := len(w.Messages())
			w.deliver(c.message)
			assert.Greater(t, len(w.Messages()), before)
			assert.Contains(t, w.last().Text, c.shows)
		}
	})
}
