// Veglia runs coding agents through the night, asks their owner before anything but reading, and
// sends one report in the morning.
package main

import (
	"context"
	"os"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/cli"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/demo"
	"github.com/veglia-bot/veglia/plugins/builtin"
	"github.com/veglia-bot/veglia/plugins/host"
)

func main() {
	plugins := builtin.All()
	plugins[demo.AgentType] = demo.ServeAgent
	host.ServeIfAsked(plugins)
	os.Exit(cli.Run(context.Background(), bundled.Types(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
