package config

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
)

var defaultNATSPorts = map[string]string{"nats": "4222", "tls": "4222", "ws": "80", "wss": "443"}

// OwnPorts are the TCP ports of this machine through which Veglia can be controlled. No sandbox leads to them.
func (c *Config) OwnPorts() (ports []uint16) {
	add := func(digits string) {
		if port, err := strconv.ParseUint(digits, 10, 16); err == nil {
			ports = append(ports, uint16(port))
		}
	}
	if c.Assistant != nil {
		add(c.Assistant.Listen[strings.LastIndex(c.Assistant.Listen, ":")+1:])
	}
	if c.NATS == nil {
		return ports
	}
	for _, server := range natsServers(c.NATS.URL) {
		// A server that is reached at another address wants a login.
		if parts, err := url.Parse(server); err == nil && IsLoopback(parts.Hostname()) {
			add(cmp.Or(parts.Port(), defaultNATSPorts[parts.Scheme]))
		}
	}
	return ports
}

// OwnPorts adds to those of the config the port of the web page, which can be served with no word in the config.
func (l *Live) OwnPorts() []uint16 {
	ports := l.Current().OwnPorts()
	if port := l.webPort.Load(); port != 0 {
		ports = append(ports, uint16(port))
	}
	return ports
}

// SetWebPort says where the web page is served now. Zero is nowhere.
func (l *Live) SetWebPort(port uint16) { l.webPort.Store(uint32(port)) }
