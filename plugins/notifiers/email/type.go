package email

import (
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Type declares this plugin for the table in plugins/builtin.
func Type() config.NotifierType {
	return config.NotifierType{
		Name:       "email",
		Serve:      func() { sdk.ServeNotifier(New()) },
		TakesPages: true,
	}
}
