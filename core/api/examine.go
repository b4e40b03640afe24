package api

import "github.com/veglia-bot/veglia/core/preflight"

// Examine tries the agents, the folders and all else that the config needs of the machine, with the environment and the
// rights of the daemon or the worker. It calls no model, and may take over a minute.
var Examine = compound("examine", OwnerOnly, func(c *call, _ None) ([]preflight.Finding, error) {
	return c.Examine(c.ctx)
})
