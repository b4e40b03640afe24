// Package box confines processes. A box is a first process, which is this binary run again, and all that it starts.
// The daemon tells that process what to start over a socket. When the socket closes, the box ends.
//
// The package knows nothing of runs, agents or rules: it builds the Spec that it is given.
package box

// Method is the system's mechanism that holds a box.
type Method string

// The methods.
const (
	// Unconfined holds nothing. Its processes have the owner's rights.
	Unconfined Method = ""
	// Namespaces gives the box its own users, mounts, processes and IPC, on Linux.
	Namespaces Method = "namespaces"
	// Landlock lets the box open only the files that it is shown, on Linux. It shares the machine's network.
	Landlock Method = "landlock"
	// Seatbelt is the sandbox of macOS. The box shares the machine's loopback.
	Seatbelt Method = "seatbelt"
)

// HasMounts reports whether a box can show a file at another path than its own, and has a loopback of its own.
// Otherwise each Mount only says what may be done at its Path, and none is a Link or an Overlay.
func (m Method) HasMounts() bool { return m == Namespaces }

// Spec is what a box's processes can see and reach.
type Spec struct {
	Method Method
	// Mounts are all the files there are, besides /dev and /proc. The one with the longest path decides about a file,
	// and of two with the same path the later.
	Mounts []Mount
	// HostNetwork leaves the box in the machine's network. Otherwise it has only a loopback of its own.
	HostNetwork bool
	// Extensible lets Box.Add show more of the machine's files later.
	Extensible bool
	// SharedMemory bounds the bytes in /dev/shm, and Threads the box's processes and threads unless they are root's.
	// Zero leaves the system's own bound. Only Namespaces has these.
	SharedMemory, Threads uint64

	// The rest is for the methods that have no mounts, and no loopback of their own.

	// Offline closes the network altogether. Otherwise Landlock leaves it open, and Seatbelt leaves the loopback open
	// but for ClosedPorts.
	Offline     bool
	ClosedPorts []uint16
	// Socket is the path of the shims' socket. SocketFolder is a writable folder with more sockets of the daemon's.
	Socket, SocketFolder string
	// Terminals lets programs open a terminal. Under Landlock that opens the owner's terminals to them too.
	Terminals bool
	// LandlockLimit, if set, is the newest version of Landlock to use, so that older kernels can be tested.
	LandlockLimit int
}

// Mount says what a box sees at one path. No part of Path or Source is a symbolic link, unless the last of a guard's
// Path or Source. That is checked as the box is built, so a link that a run plants meanwhile leads nowhere.
type Mount struct {
	Kind Kind
	Path string
	// Source is a path on the machine, as Kind says.
	Source string
	// Lower is the machine's folder that an Overlay shows.
	Lower string `json:",omitempty"`
	// Guard says that the mount covers something that a shorter mount shows. It is left out while there is nothing
	// to cover. The folders above it cannot be renamed.
	Guard bool
	// Watch has a guard put in place whenever a file comes to its path, and lets Box.Lift remove it.
	Watch bool
	// NoExec keeps programs there from being started, and NoLinks keeps symbolic links there from being followed.
	NoExec, NoLinks bool
}

// Kind is a way to show a path.
type Kind string

// The kinds of mount.
const (
	// ReadOnly and Writable show Source. A ReadOnly guard with no Source shows what was there.
	ReadOnly Kind = "read-only"
	Writable Kind = "writable"
	// Hidden is an empty read-only folder or, over a file, one that cannot be opened.
	Hidden Kind = "hidden"
	// Link is a symbolic link whose text is Source.
	Link Kind = "link"
	// Overlay shows the machine's folder Lower, and keeps every change to it in UpperOf(Source). Where the system has
	// no overlays for these folders, it shows only the changes. Remove WorkOf(Source) before Source is used again.
	Overlay Kind = "overlay"
)

// ColdOverlay is an Overlay that shows only its changes, and why.
type ColdOverlay struct{ Lower, Error string }

// UpperOf gives the folder with the changes of an Overlay that has this Source.
func UpperOf(source string) string { return source + "/upper" }

// WorkOf gives the folder that the system uses while that Overlay is mounted.
func WorkOf(source string) string { return source + "/work" }
