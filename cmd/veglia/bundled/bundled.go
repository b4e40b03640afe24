// Package bundled lists the chats and the plugins that are inside Veglia's binary. It is not internal,
// so that the tests of any package can load a config as the program does.
package bundled

import (
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/plugins/builtin"
	"github.com/veglia-bot/veglia/transports/discord"
	"github.com/veglia-bot/veglia/transports/telegram"
)

// Types is what a config may name. The first chat is the one that veglia init suggests.
func Types() config.Types {
	return config.Types{
		Chats: []config.ChatType{
			telegram.Type(),
			discord.Type(),
		},
		Agents:       builtin.Agents(),
		Notifiers:    builtin.Notifiers(),
		DefaultAgent: builtin.DefaultAgent(),
	}
}
