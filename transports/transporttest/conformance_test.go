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
	inEveryChat(t, func(t *testing.T, f *fixture) {
		sent := f.deliver(transporttest.Card("May I deploy?", "r1"))
		card := f.WaitMessage("May I deploy?")
		require.Equal(t, []string{"Allow", "Deny"}, card.Labels())

		f.owner.Tap(card, "Deny")
		tap := f.receiver.NextInput()
		assert.Equal(t, &core.Press{Verb: core.PressDeny, Target: "r1"}, tap.Press)
		assert.Equal(t, &sent, tap.About)
		assert.Equal(t, f.home, tap.From)
		assert.Equal(t, f.owner.ID(), tap.Sender.ID)
		assert.False(t, tap.Form)

		f.owner.Tap(card, "Deny")
		assert.NotEqual(t, tap.ID, f.receiver.NextInput().ID)
	})
}

func TestCommandsAndTextArriveInOrder(t *testing.T) {
	inEveryChat(t, func(t *testing.T, f *fixture) {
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
			f.owner.Type(c.typed)
		}
		for _, c := range cases {
			input := f.receiver.NextInput()
			assert.Equal(t, []string{c.command, c.text}, []string{input.Command, input.Text}, c.typed)
			assert.Equal(t, f.home, input.From)
			assert.Nil(t, input.Press)
		}
	})
}

func TestAnEditReplacesTextAndButtons(t *testing.T) {
	inEveryChat(t, func(t *testing.T, f *fixture) {
		sent := f.deliver(transporttest.Card("May I?", "r1"))
		require.NoError(t, f.transport.Edit(t.Context(), sent, transporttest.Text("Allowed")))
		assert.Equal(t, "Allowed", f.last().Text)
		assert.Empty(t, f.last().Buttons)

		before := len(f.Messages())
		require.NoError(t, f.transport.Edit(t.Context(), sent, transporttest.Text("Allowed")), "changing nothing")
		assert.Len(t, f.Messages(), before)
	})
}

func TestAFormComesBackWithItsPress(t *testing.T) {
	inEveryChat(t, func(t *testing.T, f *fixture) {
		sent := f.deliver(transporttest.Card("May I?", "r1"))
		f.owner.Tap(f.last(), "Deny")
		press := core.Press{Verb: "reason", Target: "r1", Detail: "a:b|c"}
		form := core.Form{Title: strings.Repeat("Why? ", 200), Label: strings.Repeat("Your reason ", 200), Press: press}
		require.NoError(t, f.transport.Respond(t.Context(), f.receiver.NextInput(), core.Response{Form: &form}))

		f.owner.Fill("not <today> & *never*")
		answer := f.receiver.NextInput()
		assert.True(t, answer.Form)
		assert.Equal(t, &press, answer.Press)
		assert.Equal(t, &sent, answer.About)
		assert.Equal(t, "not <today> & *never*", answer.Text)
		assert.NoError(t, f.transport.Respond(t.Context(), answer, core.Response{}))
	})
}

func TestEveryButtonArrivesHoweverManyAndWhateverItsLabel(t *testing.T) {
	inEveryChat(t, func(t *testing.T, f *fixture) {
		message := transporttest.Text("Choose")
		same := core.Press{Verb: "pick", Target: strings.Repeat("x", 58)}
		require.Len(t, same.String(), 64)
		for i := range 110 {
			label := fmt.Sprint(i, strings.Repeat("😀", i))
			message.Buttons = append(message.Buttons, []core.Button{{Label: label, Press: same}})
		}
		f.deliver(message)
		count := 0
		for _, part := range f.Messages() {
			count += len(part.Labels())
		}
		assert.Equal(t, 110, count)
		f.owner.Tap(f.last(), "109")
		assert.Equal(t, &same, f.receiver.NextInput().Press)
	})
}

// markupPieces is pieces of every service's markup.
var markupPieces = []string{
	"<b>", "</b>", "</pre>", "</code>", `<a href="x">`, "&amp;", "&", "<", ">", `"`, "'", "*", "**",
	"_", "__", "~", "~~", "||",
	"`", "``", "```", "\\", "\n", "\n> ", "\n>>> ", "\n# ", "\n-# ", "\n- ", "\n1. ", "\n  * ",
	"[x](https://e.example/a)", "[", "]", "(", ")",
	"https://e.example/a_b_c*d", "@everyone", " @someone ", "<@80351110224678912>", "<#1>", "<t:1:R>",
	":smile:", ":", " /stopall ",
	"word", "7", " ", "è", "😀", "👩‍👩‍👧",
}

func randomMarkupMessage(random *rand.Rand) (message core.Message) {
	kinds := []core.BlockKind{core.Line, core.Line, core.Heading, core.Quote, core.Preformatted}
	message.Blocks = []core.Block{core.TextBlock(core.Line, "start")}
	for range 1 + random.IntN(3) {
		block := core.Block{
			Kind:     kinds[random.IntN(len(kinds))],
			Language: []string{"", "go", `"><b>`, "ansi"}[random.IntN(4)],
		}
		for range 1 + random.IntN(4) {
			var text strings.Builder
			for range 1 + random.IntN(5) {
				text.WriteString(markupPieces[random.IntN(len(markupPieces))])
			}
			style := core.Style(random.IntN(16) * random.IntN(2))
			block.Spans = append(block.Spans, core.Span{Text: text.String(), Style: style})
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
	inEveryChat(t, func(t *testing.T, f *fixture) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 400 {
			message := randomMarkupMessage(random)
			f.deliver(message)
			shown := f.last()
			if f.fake == nil {
				shown.Text = unindented(t, message, shown.Text)
			}
			require.Equal(t, message.Text(), shown.Text, "sent as:\n%s", shown.Markup)
			require.Empty(t, shown.Live, "sent as:\n%s", shown.Markup)
		}
	})
}

func TestLongTextArrivesWholeWithTheButtonsLast(t *testing.T) {
	inEveryChat(t, func(t *testing.T, f *fixture) {
		message := transporttest.Card("", "r1")
		code := strings.Repeat("if a < b && 😀 {}\n", 300) + "the end"
		message.Blocks = []core.Block{core.TextBlock(core.Preformatted, code)}
		f.deliver(message)

		var texts []string
		for _, part := range f.Messages() {
			texts = append(texts, part.Text)
			assert.Equal(t, part.ID == f.last().ID, len(part.Buttons) > 0)
		}
		assert.Equal(t, strings.Fields(message.Text()), strings.Fields(strings.Join(texts, "\n")))
	})
}

func TestOddMessagesAreStillAccepted(t *testing.T) {
	inEveryChat(t, func(t *testing.T, f *fixture) {
		var many core.Block
		for range 150 {
			many.Spans = append(many.Spans, core.Span{Text: "b", Style: core.Bold}, core.Plain(" "))
		}
		link := func(address string) core.Message {
			return core.Message{Blocks: []core.Block{core.LineOf(core.Span{Text: "here", URL: address})}}
		}
		// A service takes only valid UTF-8, and the console spells out a byte that is not.
		badByte := "bad \uFFFD byte"
		if f.fake == nil {
			badByte = "bad ⟨0xFF⟩ byte"
		}
		for _, c := range []struct {
			message core.Message
			shows   string
		}{
			{transporttest.Text("bad \xff byte"), badByte},
			{transporttest.Text(strings.Repeat(`"`, 3000) + "!"), `"!`},
			{core.Message{Blocks: []core.Block{many}}, "b b"},
			{link("javascript:alert(1)"), "here (javascript:alert(1))"},
			{link("https://e.example/" + strings.Repeat("a", 3000) + "z"), "az"},
			{link("https://e.example/a_(b)?c=1&d=2"), "here"},
			{core.Message{Files: []core.File{{Name: "empty.log"}}}, "empty.log (0 B)"},
			{transporttest.Card(" \n ", "r1"), ""},
		} {
			before := len(f.Messages())
			f.deliver(c.message)
			assert.Greater(t, len(f.Messages()), before)
			assert.Contains(t, f.last().Text, c.shows)
		}
	})
}
