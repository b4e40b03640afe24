package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/program"
)

// portsToClose lists the ports of this machine's services, but for the open ones, where a box shares the loopback and
// can have ports closed. A service that starts later is not among them.
func portsToClose(method box.Method, open []uint16) ([]uint16, error) {
	if method != box.Seatbelt {
		return nil, nil
	}
	table, err := program.Run(context.Background(), "/usr/sbin/netstat", "-an", "-p", "tcp")
	if err != nil {
		return nil, fmt.Errorf("list this machine's services: %w", err)
	}
	return slices.DeleteFunc(listeningPorts(table), func(port uint16) bool { return slices.Contains(open, port) }), nil
}

// listeningPorts reads what netstat prints on macOS, where a dot comes between an address and its port.
func listeningPorts(table string) (ports []uint16) {
	const local, state = 3, 5
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) <= state || fields[state] != "LISTEN" {
			continue
		}
		if port, err := strconv.ParseUint(fields[local][strings.LastIndex(fields[local], ".")+1:], 10, 16); err == nil {
			ports = append(ports, uint16(port))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
