package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/program"
)

// portsToClose lists the ports of this machine's services, where a box shares the loopback and can have ports
// closed. A service that starts later is not among them.
func portsToClose(method box.Method) ([]uint16, error) {
	if method != box.Seatbelt {
		return nil, nil
	}
	table, err := program.Run(context.Background(), "/usr/sbin/netstat", "-an", "-p", "tcp")
	if err != nil {
		return nil, fmt.Errorf("list this machine's services: %w", err)
	}
	return listeningPorts(table), nil
}

// withoutAllowedPorts takes from the closed ports those that sandbox.ports or a Network rule opens. Veglia's own stay.
func withoutAllowedPorts(closed []uint16, spec core.SandboxSpec, own []uint16) []uint16 {
	return slices.DeleteFunc(closed, func(port uint16) bool {
		wanted := core.Connection{To: endpoint.At(endpoint.Loopback4, port).String()}
		if slices.Contains(spec.Settings.Ports, port) {
			wanted.Source = core.FromSandboxPorts
		}
		return !slices.Contains(own, port) && spec.Doors.Evaluate(wanted.Action()).Verdict == core.Allow
	})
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
