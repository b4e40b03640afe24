// Package sockets reads Linux's table of TCP sockets. A box's first process uses it, so it imports little.
package sockets

import (
	"encoding/binary"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// Socket is one end of a connection, or a listener.
type Socket struct {
	Local, Remote netip.AddrPort
	Listens       bool
	// Inode is the number in the links of /proc/PID/fd.
	Inode string
}

// The columns of the table, and the state of a listener.
const (
	localColumn  = 1
	remoteColumn = 2
	stateColumn  = 3
	inodeColumn  = 9
	listening    = "0A"
)

// TCP lists the sockets in this process's network. It gives none on other systems.
func TCP() (all []Socket) {
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		// A machine without IPv6 lacks the second table.
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			columns := strings.Fields(line)
			if len(columns) <= inodeColumn || !addressIn(columns[localColumn]).IsValid() {
				continue
			}
			all = append(all, Socket{
				Local: addressIn(columns[localColumn]), Remote: addressIn(columns[remoteColumn]),
				Listens: columns[stateColumn] == listening, Inode: columns[inodeColumn],
			})
		}
	}
	return all
}

// addressIn reads ADDRESS:PORT in hexadecimal. The address is printed as 32-bit words in the machine's byte order.
func addressIn(column string) netip.AddrPort {
	const wordLength = 8
	words, digits, _ := strings.Cut(column, ":")
	var bytes []byte
	for ; len(words) >= wordLength; words = words[wordLength:] {
		word, err := strconv.ParseUint(words[:wordLength], 16, 32)
		if err != nil {
			return netip.AddrPort{}
		}
		bytes = binary.NativeEndian.AppendUint32(bytes, uint32(word))
	}
	address, _ := netip.AddrFromSlice(bytes)
	port, _ := strconv.ParseUint(digits, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}
