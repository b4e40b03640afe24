package core

import "time"

// ToolNetwork is the tool of an Action that has a Connection, and the name of the rules about one.
const ToolNetwork = "Network"

// ConnectionHold is how long a connection is held for an answer. The least patient common client, go, waits a minute.
const ConnectionHold = 45 * time.Second

// Connection is one that a command in a sandbox wants to make. The run goes on while a request for it is open.
type Connection struct {
	// To is a host and a port, as package endpoint writes them.
	To string `json:"to"`
	// Local says that the address belongs to this machine or its network, though it looks public.
	Local bool `json:"local,omitempty"`
	// Source says how Veglia came to the address. It is empty if the command named it.
	Source AddressSource `json:"source,omitempty"`
	// WantedBy is the command, as well as that could be told. It is only shown, and decides nothing.
	WantedBy string `json:"wanted_by,omitempty"`
}

// AddressSource is something of the owner's that led to an address. Only a prohibition that names the address then
// applies, and not one for every host.
type AddressSource string

const (
	// FromAllowedName needs no rule of its own, unless the address is local.
	FromAllowedName AddressSource = "name"
	// FromSandboxPorts needs no rule.
	FromSandboxPorts AddressSource = "ports"
)

// Action gives the action of making the connection.
func (c Connection) Action() Action { return Action{Tool: ToolNetwork, Connection: &c} }
