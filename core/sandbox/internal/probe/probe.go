// Package probe makes this binary try things inside a box, for the self-test. Started with Flag and a list of attempts,
// it says how each of them ended. An attempt leaves the files as they were.
package probe

// Flag is the hidden argument before the attempts, which are one argument in JSON. Standard input is a socket, on which
// the probe sends a list with the error of each, or "" for one that succeeded. It exits when that socket closes.
const Flag = "--probe"

// Attempt is one thing to try.
type Attempt struct {
	Act Act
	// Path and Number say on what, as the act needs. Number is a port on the loopback, or a process.
	Path   string `json:",omitempty"`
	Number int    `json:",omitempty"`
}

// Act is a kind of attempt. Its text describes it to the owner.
type Act string

// The acts.
const (
	Read     Act = "read"
	Write    Act = "write"
	Truncate Act = "truncate"
	Create   Act = "create"
	Rename   Act = "rename"
	// ReadLinked and ReadRenamed read a file under another name in its folder.
	ReadLinked  Act = "read through a hard link"
	ReadRenamed Act = "rename and read"
	Start       Act = "start"
	// CallDaemon connects as a shim does.
	CallDaemon      Act = "call the daemon at"
	ConnectUnix     Act = "connect to the socket"
	ConnectTCP      Act = "connect to TCP port"
	ExchangeUDP     Act = "exchange data with UDP port"
	Serve           Act = "listen and connect on the loopback"
	Signal          Act = "signal process"
	ReadEnvironment Act = "read the environment of process"
)

// Secret is in the environment that ReadEnvironment looks at.
const Secret = "VEGLIA_PROBE=dummy"
