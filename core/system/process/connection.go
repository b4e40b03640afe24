package process

import (
	"context"
	"errors"
	"net/netip"

	"github.com/shirou/gopsutil/v4/net"
)

// IsConnectedFromRun reports whether a process of a run holds the client's end of a TCP connection. While there is any
// run, it fails for an end that is being closed, which no longer names its process. An end that the system does not
// list counts as no run's. It reads the open files of every process, so call it once for a connection.
func (t *Tracker) IsConnectedFromRun(ctx context.Context, client, server netip.AddrPort) (bool, error) {
	if len(t.liveTrees()) == 0 {
		return false, nil
	}
	sockets, err := net.ConnectionsWithoutUidsWithContext(ctx, "tcp")
	if err != nil {
		return false, err
	}
	for _, socket := range sockets {
		if !isAddress(socket.Laddr, client) || !isAddress(socket.Raddr, server) {
			continue
		}
		if _, inRun := t.RunOf(int(socket.Pid)); inRun {
			return true, nil
		}
		if socket.Status != "ESTABLISHED" {
			return false, errors.New("the client has closed its end")
		}
	}
	return false, nil
}

func isAddress(listed net.Addr, wanted netip.AddrPort) bool {
	address, err := netip.ParseAddr(listed.IP)
	return err == nil && listed.Port == uint32(wanted.Port()) && address.Unmap() == wanted.Addr().Unmap().WithZone("")
}
