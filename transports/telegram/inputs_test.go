package telegram_test

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestOnlyAPersonGivesAnInput(t *testing.T) {
	f := setUp(t)
	f.deliver(group, transporttest.Card("May I?", "r1"))
	card, member := f.Next(), f.owner.In(telegramtest.GroupID, 0)
	admin := member.As(telegramtest.GroupID)
	admin.Type("/stopall")
	admin.Reply(card, "No.")
	member.As(telegramtest.ChannelID).Type("/pair@NightBot CODE")

	admin.Type("Good morning, all.")
	admin.Type("/stopall@OtherBot")
	member.As(telegramtest.ChannelID).Write(func(m *models.Message) {
		m.Text, m.IsAutomaticForward, m.From = "/stopall", true, &models.User{ID: 777000}
	})
	for _, other := range []telegramtest.Person{member.AsBot(), f.User(777000), f.User(telegramtest.AsChannelID)} {
		other.Type("/stopall")
		other.Tap(card, "Allow")
	}
	f.Push("edited_message", models.Message{ID: 1, Text: "/stopall", From: &models.User{ID: telegramtest.OwnerID}})
	member.Type("/status")

	receiver := f.listen()
	assert.Equal(t, "status", receiver.NextInput().Command)
	assert.Equal(t, []core.Address{group, group, group}, receiver.TakeAnonymous())
}

func photo(person telegramtest.Person, album, caption string) {
	person.Write(func(m *models.Message) {
		m.MediaGroupID, m.Caption = album, caption
		m.Photo = []models.PhotoSize{{FileID: "photo-" + strconv.Itoa(m.ID)}}
	})
}

func TestAnAlbumIsJoinedAcrossPollsAndDelaysNoTap(t *testing.T) {
	f := setUp(t)
	f.deliver(private, transporttest.Card("May I?", "r1"))
	card := f.Next()
	// The dates are fixed, so that a slow machine cannot make the album look finished.
	at := func(compose func(*models.Message)) {
		f.owner.Write(func(m *models.Message) {
			m.Date = 1_800_000_000
			compose(m)
		})
	}
	part := func(caption string) {
		at(func(m *models.Message) {
			m.MediaGroupID, m.Caption, m.Photo = "album", caption, []models.PhotoSize{{FileID: "photo"}}
		})
	}
	part("")
	f.owner.Tap(card, "Allow")

	// Every poll after the first fails until the other parts are there.
	polls := 0
	f.FailMatching(transporttest.ServerError, func(call transporttest.Exchange) bool {
		if call.Kind == transporttest.Listen {
			polls++
		}
		return call.Kind == transporttest.Listen && polls > 1
	})
	receiver := f.Attach(f.transport)
	assert.Equal(t, core.PressAllow, receiver.NextInput().Press.Verb)
	assert.Equal(t, 2, f.Unconfirmed(), "a crash would lose no part")
	part("the old one")
	part("/ask compare these")
	f.FailMatching("", nil)

	album := receiver.NextInput()
	assert.Equal(t, "ask", album.Command)
	assert.Equal(t, "compare these\nthe old one", album.Text)
	assert.Len(t, album.Files, 3)
	f.WaitConfirmed()
	assert.Empty(t, receiver.TakeInputs(), "nothing is handed over twice")
}

func TestACommandDoesNotOvertakeItsSendersAlbum(t *testing.T) {
	f := setUp(t)
	photo(f.owner, "album", "/ask compare these")
	f.owner.Type("/stopall")
	receiver := f.Attach(f.transport)
	assert.Equal(t, "ask", receiver.NextInput().Command)
	assert.Equal(t, "stopall", receiver.NextInput().Command)
}

func TestABacklogKeepsItsOrderAndAnAlbumThatAPageCuts(t *testing.T) {
	f := setUp(t)
	f.LimitRates(true)
	photo(f.owner.Ago(time.Hour), "early", "/ask first")
	for range 98 {
		f.owner.Ago(time.Minute).Type("/status")
	}
	for _, caption := range []string{"/ask last", "", ""} {
		photo(f.owner, "late", caption)
	}
	receiver := f.Attach(f.transport)
	require.NoError(t, f.transport.CatchUp(t.Context()))
	inputs := receiver.TakeInputs()
	require.Len(t, inputs, 100)
	assert.Equal(t, "first", inputs[0].Text)
	assert.Len(t, inputs[99].Files, 3)
}

func TestFormattingIsPutBackAndACommandStillParses(t *testing.T) {
	f := setUp(t)
	type entities = []models.MessageEntity
	style := func(kind models.MessageEntityType, offset, length int) models.MessageEntity {
		return models.MessageEntity{Type: kind, Offset: offset, Length: length}
	}
	link := func(offset, length int) models.MessageEntity {
		return models.MessageEntity{Type: "text_link", Offset: offset, Length: length, URL: "https://e.example/7"}
	}
	receiver := f.listen()
	for _, c := range []struct {
		sent          string
		entities      entities
		command, text string
	}{
		{"🙂 è init.py", entities{style("italic", 5, 4)}, "", "🙂 è __init__.py"},
		{"a b", entities{style("italic", 0, 1), style("bold", 0, 3), style("spoiler", 2, 1)}, "", "**__a__ ||b||**"},
		{"ab", entities{style("strikethrough", 0, 1), style("code", 1, 1)}, "", "~~a~~`b`"},
		{"a`b", entities{style("code", 0, 3)}, "", "`` a`b ``"},
		{"see x := 1", entities{{Type: "pre", Offset: 4, Length: 6, Language: "go"}}, "", "see \n```go\nx := 1\n```"},
		{"short", entities{style("bold", 3, 99), style("bold", 50, 1), style("url", 0, 2)}, "", "sho**rt**"},
		{"/ask 🙂 this", entities{style("bot_command", 0, 4), link(8, 4)}, "ask", "🙂 this (https://e.example/7)"},
		{"/ask this", entities{link(5, 4)}, "ask", "this (https://e.example/7)"},
		{"/ask fixer run make", entities{style("code", 5, 5), style("code", 15, 4)}, "ask", "fixer run `make`"},
		{"/ask fixer do it", entities{style("bold", 5, 11)}, "ask", "fixer **do it**"},
		{"/ask make test fails", entities{style("code", 5, 9)}, "ask", "`make test` fails"},
		{"/ask fixer why", entities{style("code", 0, 14)}, "ask", "fixer why"},
		{"/stopall", entities{style("bold", 0, 8)}, "stopall", ""},
		{"/run fixer", entities{link(5, 5)}, "run", "fixer"},
		{"/grants add j Bash(ls)", entities{style("code", 14, 8)}, "grants", "add j Bash(ls)"},
		{"/grants add j Edit(/a/)", entities{style("bold", 19, 3)}, "grants", "add j Edit(**/a/**)"},
		{"/ask fixer, why", entities{style("code", 5, 5)}, "ask", "fixer, why"},
		{"/ask fixer run make", entities{style("code", 5, 14)}, "ask", "fixer run make"},
		{"/ask fixer /review 12", entities{style("code", 11, 10)}, "ask", "fixer /review 12"},
		{"/ask init.py fails", entities{style("italic", 5, 4)}, "ask", "__init__.py fails"},
		{"/grants add j Bash(make:*)", entities{style("code", 19, 4)}, "grants", "add j Bash(make:*)"},
		{"/grants add j Bash(ls tmp b)", entities{style("italic", 22, 3)}, "grants", "add j Bash(ls __tmp__ b)"},
		{"/grants add j mcpdbquery", entities{style("italic", 17, 2)}, "grants", "add j mcp__db__query"},
		{"/log #12", entities{style("code", 6, 2)}, "log", "#12"},
	} {
		f.owner.Write(func(m *models.Message) { m.Text, m.Entities = c.sent, c.entities })
		f.owner.Write(func(m *models.Message) { m.Caption, m.CaptionEntities = c.sent, c.entities })
		for range 2 {
			input := receiver.NextInput()
			assert.Equal(t, [2]string{c.command, c.text}, [2]string{input.Command, input.Text})
		}
	}
}

func TestALinkThatTelegramWouldDropIsSpelledOut(t *testing.T) {
	f := setUp(t)
	for _, address := range []string{
		"http://localhost:3000", "http://nas/a.b", "http://[::1]:8080/", "http://a.b@nas/", "http://e.example:99999",
	} {
		f.deliver(private, core.Message{Blocks: []core.Block{core.LineOf(core.Span{Text: "open", URL: address})}})
		assert.Contains(t, f.Next().Text, address)
	}
	for _, address := range []string{"https://é.example:8443/a", "http://192.0.2.7/"} {
		f.deliver(private, core.Message{Blocks: []core.Block{core.LineOf(core.Span{Text: "open", URL: address})}})
		assert.Equal(t, "open", f.Next().Text)
	}
}

func TestALocalServersFileIsReadOnlyFromTheBotsFolder(t *testing.T) {
	f := setUp(t)
	dir := t.TempDir()
	own := filepath.Join(dir, "4242~fake-telegram-secret")
	require.NoError(t, os.MkdirAll(filepath.Join(own, "documents"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(own, "documents", "file_1"), []byte("the trace"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "other"), []byte("dummy secret"), 0o600))
	require.NoError(t, os.Symlink(dir, filepath.Join(own, "out")))
	f.owner.Upload("", core.File{Name: "trace.txt", Data: []byte("not served")})
	upload := f.listen().NextInput().Files[0]

	f.SetLocalPath(filepath.Join(own, "documents", "file_1"))
	file, err := f.transport.Download(t.Context(), upload)
	require.NoError(t, err)
	defer file.Close()
	content, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Equal(t, "the trace", string(content))

	for _, path := range []string{
		dir + "/other", own + "/../other", own + "/out/other", own + "/documents", own + "/gone",
	} {
		f.SetLocalPath(path)
		_, err := f.transport.Download(t.Context(), upload)
		require.ErrorIs(t, err, core.Say("telegram.local_file"), path)
		assert.NotContains(t, err.Error(), "fake-telegram-secret")
	}
}
