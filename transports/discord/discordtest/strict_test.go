package discordtest

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/bwmarrin/discordgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/transports/transporttest"
)

func post(s *Server, message discordgo.MessageSend) error {
	session, _ := discordgo.New("Bot " + Token)
	_, err := session.Request(http.MethodPost, s.URL+"/api/v10/channels/"+ChannelID+"/messages", message)
	return err
}

func TestItRefusesWhatDiscordWould(t *testing.T) {
	s := New(t)
	withButtons := func(buttons ...discordgo.MessageComponent) discordgo.MessageSend {
		row := discordgo.ActionsRow{Components: buttons}
		return discordgo.MessageSend{Content: "x", Components: []discordgo.MessageComponent{row}}
	}
	for _, message := range []discordgo.MessageSend{
		{}, {Content: strings.Repeat("a", 2001)}, withButtons(),
		withButtons(discordgo.Button{Label: "a", CustomID: "same"}, discordgo.Button{Label: "b", CustomID: "same"}),
		withButtons(discordgo.Button{Label: "a", CustomID: strings.Repeat("i", 101)}),
		withButtons(discordgo.Button{Label: strings.Repeat("l", 81), CustomID: "i"}),
	} {
		assert.ErrorContains(t, post(s, message), "50035")
	}
}

func TestItShowsWhatCarelessTextWouldDo(t *testing.T) {
	s := New(t)
	careless := "# rm *.go *.md a_b_c @everyone https://e.example\n```\nx```y\n```"
	require.NoError(t, post(s, discordgo.MessageSend{Content: careless}))
	sent := s.Next()
	assert.Equal(t, "rm .go .md abc @everyone https://e.example\nxy\n```", sent.Text)
	assert.Equal(t, []string{"@everyone", "https://e.example"}, sent.Live)
}

func TestTheDescriptionCatchesWhatItShould(t *testing.T) {
	if os.Getenv(transporttest.SpecsVariable) == "" {
		t.Skip(transporttest.SpecsVariable + " is not set")
	}
	send := route{method: http.MethodPost, path: "/channels/{channel_id}/messages"}
	require.NoError(t, checkSpec(send, []byte(`{"content":"x"}`)))
	assert.ErrorContains(t, checkSpec(send, []byte(`{"nonce":"`+strings.Repeat("n", 26)+`"}`)), "nonce")
	assert.ErrorContains(t, checkSpec(send, []byte(`{"allowed_mentions":{"parse":["all"]}}`)), "allowed_mentions")
}
