package chat_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

// telegramIn is Telegram with a chat for the notices.
type telegramIn struct {
	*telegramtest.Server
	chat string
}

func (t telegramIn) YAML() string { return t.Server.YAML() + fmt.Sprintf("  chat: %q\n", t.chat) }

func TestAnAnonymousSenderNeverPairsAndIsToldWhyOnlyInTheConfiguredGroup(t *testing.T) {
	t.Parallel()
	for _, name := range []string{strconv.FormatInt(telegramtest.ForumID, 10), "@nightshift"} {
		server := telegramtest.New(t)
		n := prepare(t, twoJobs, telegramIn{server, name}).start()
		code := apitest.Call(t, n.api, api.Invite, api.None{}).Code
		owner := server.User(telegramtest.OwnerID)
		owner.In(telegramtest.GroupID, 0).As(telegramtest.GroupID).Type("/pair " + code)
		member := owner.In(telegramtest.ForumID, 0)
		member.As(telegramtest.ForumID).Type("/pair " + code)
		member.As(telegramtest.ChannelID).Type("/pair " + code)
		member.As(telegramtest.ForumID).Type("/stopall")
		member.Type("/jobs")

		n.Next("cannot tell who writes")
		n.Next("Jobs")
		n.eventually(n.isDelivered)
		assert.Len(t, n.Messages(), 2)
		assert.Len(t, apitest.Call(t, n.api, api.ListOwners, api.None{}), 1)
		assert.False(t, n.status().Paused)

		n.clock.Set(n.clock.Now().Add(11 * time.Minute))
		member.As(telegramtest.ForumID).Type("/stopall")
		n.Next("cannot tell who writes")
	}
}

func TestAnIDThatSendersShareIsNeverAnOwner(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	for _, id := range []string{"1087968824", "136817688", "777000"} {
		n.write(func(tx *core.Tx) {
			tx.PairedOwners().Put(core.Owner{Service: "telegram", User: id, Paired: time.Now()})
		})
		assert.Len(t, apitest.Call(t, n.api, api.ListOwners, api.None{}), 1, id)

		text := "telegram: {token: '1:dummy', owners: [1001, " + id + "]}"
		path := filepath.Join(t.TempDir(), "config.yaml")
		_, err := config.Parse(path, []byte(text), bundled.Types(), config.Options{})
		require.ErrorContains(t, err, id+" is not one person")
	}
}

func TestAFormFromABroadcastChannelIsAskedInPrivate(t *testing.T) {
	t.Parallel()
	server := telegramtest.New(t)
	n := prepare(t, twoJobs, telegramIn{server, strconv.FormatInt(telegramtest.ChannelID, 10)}).start()
	build := n.schedule("fixer").wants("make build")
	card := n.Next("make build")
	toast := n.tap(card, "No, because")
	assert.Contains(t, toast, "private chat")
	assert.True(t, strings.HasSuffix(toast, " REASON"), toast)

	n.owner.Fill("Not tonight.")
	assert.False(t, receive(t, build).Allowed)
	n.WaitEdit(card, "Denied by", "Not tonight.")
}
