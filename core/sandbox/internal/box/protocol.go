package box

import (
	"os"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// Flag is the hidden argument that makes this binary the first process of a box. Its standard input is its socket.
const Flag = "--box"

// request is one order to a box's first process. One field is set. The first file that comes with it is a socket for
// its replies alone, so that replies need no numbers.
type request struct {
	// Build comes first, and once.
	Build *Spec `json:",omitempty"`
	// Start comes with three standard streams. It gets one reply when the program has started, and one when it has
	// exited. Closing the socket before that ends the program's process group.
	Start *wire.Command `json:",omitempty"`
	// Nest starts the first process of another box, and comes with that one's socket. It is answered like Start.
	Nest *Spec `json:",omitempty"`
	// Listen is answered with a bound socket.
	Listen *address `json:",omitempty"`
	// Callers is answered with the field of that name.
	Callers *connection `json:",omitempty"`
	Add     *Mount      `json:",omitempty"`
	// Lift removes the guards at and above a path, and Restore puts them back.
	Lift    string `json:",omitempty"`
	Restore string `json:",omitempty"`
}

type address struct {
	Datagrams bool
	// AddrPort is an IP address and a port.
	AddrPort string
}

// connection is a TCP connection within a box, by its two ports.
type connection struct{ From, To uint16 }

type reply struct {
	Error string `json:",omitempty"`
	// PID is that of a program that has started, as the first process sees it.
	PID int `json:",omitempty"`
	// Status is a program's exit status, as a shell gives it.
	Status int `json:",omitempty"`
	// Callers are command lines.
	Callers []wire.Words `json:",omitempty"`
	// Cold answers Build.
	Cold []ColdOverlay `json:",omitempty"`
	// files came with it.
	files []*os.File
}
