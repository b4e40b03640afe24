package config

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
)

const (
	loopback               = "127.0.0.1"
	defaultAssistantPort   = "7787"
	shortestAssistantToken = 16

	defaultLease  = 10 * time.Minute
	shortestLease = 3 * time.Second
)

func readAssistant(v value) *Assistant {
	if !v.isSet() {
		return nil
	}
	s := v.section(assistantKeys)
	token := s.require("token")
	assistant := &Assistant{
		Listen: parsed(s.get("listen"), net.JoinHostPort(loopback, defaultAssistantPort), parseListen),
		Token:  token.ownSecret(),
	}
	if assistant.Token != "" && len(assistant.Token) < shortestAssistantToken {
		token.fail(core.Say("config.short_token").Counting(shortestAssistantToken))
	}
	return assistant
}

// parseListen reads an address to listen on. A port alone means loopback, so any other interface must be
// named.
func parseListen(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", core.Say("config.want_listen")
	}
	return net.JoinHostPort(cmp.Or(host, loopback), port), nil
}

func readNATS(v value) *NATS {
	if !v.isSet() {
		return nil
	}
	s := v.section(natsKeys)
	address, join := s.get("url"), s.get("join")
	nats := &NATS{
		URL:         strings.TrimSpace(address.expanded(v.loader.hideVariable)),
		User:        s.get("user").expanded(nil),
		Password:    s.get("password").ownSecret(),
		Credentials: s.get("credentials").privateFile(),
		CA:          s.get("ca").namedFile(),
		Cert:        s.get("cert").namedFile(),
		Key:         s.get("key").privateFile(),
		Lease:       s.get("lease").duration(defaultLease),
	}
	if 0 < nats.Lease && nats.Lease < shortestLease {
		s.get("lease").fail(core.Say("config.too_short").WithDuration("Least", shortestLease))
	}
	if join.isSet() {
		for _, key := range []string{"user", "password", "credentials", "ca"} {
			s.exclusive("join", key)
		}
		join.readJoinFile(nats)
		if !address.isSet() {
			address = join
		}
	} else {
		s.require("url")
	}
	for _, pair := range [][]string{{"user", "password"}, {"cert", "key"}} {
		if s.get(pair[0]).isSet() || s.get(pair[1]).isSet() {
			s.require(pair[0])
			s.require(pair[1])
		}
	}
	hasLogin := s.get("password").isSet() || join.isSet() || nats.Credentials != "" || nats.Cert != ""
	for _, server := range natsServers(nats.URL) {
		address.checkNATSServer(server, hasLogin, nats.CA != "" || nats.Authority != "" || nats.Cert != "")
	}
	return nats
}

// readJoinFile fills in what a worker was given to reach its daemon. The parser's errors would
// quote the file, so they are not passed on.
func (v value) readJoinFile(nats *NATS) {
	path := v.privateFile()
	text, err := readText(path)
	var file struct{ Name, URL, User, Password, CA string }
	if err == nil {
		isYAML := yaml.Unmarshal([]byte(text), &file) == nil
		if !isYAML || slices.Contains([]string{file.Name, file.URL, file.User, file.Password}, "") {
			err = core.Say("config.bad_join").With("Path", path)
		}
	}
	if err != nil {
		if v.loader.options.NeedSecrets {
			v.fail(PhraseOf(err))
		}
		return
	}
	nats.Name, nats.URL, nats.Authority = file.Name, cmp.Or(nats.URL, file.URL), file.CA
	nats.User, nats.Password = file.User, file.Password
	v.loader.addOwnSecret(file.Password)
}

// natsServers gives each server of a list as a URL.
func natsServers(list string) (servers []string) {
	for server := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		servers = append(servers, server)
	}
	return servers
}

func (v value) checkNATSServer(server string, hasLogin, hasTLS bool) {
	parts, err := url.Parse(server)
	if err != nil || parts.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, parts.Scheme) {
		v.fail(core.Say("config.want_nats_url"))
		return
	}
	v.loader.hideLogin(parts)
	hasLogin = hasLogin || parts.User != nil
	hasTLS = hasTLS || parts.Scheme == "tls" || parts.Scheme == "wss"
	if !IsLoopback(parts.Hostname()) && (!hasLogin || !hasTLS) {
		v.fail(core.Say("config.open_nats"))
	}
}

// IsLoopback reports whether a host is this machine by its very name.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func readWorker(v value) *Worker {
	if !v.isSet() {
		return nil
	}
	s := v.section(workerKeys)
	return &Worker{
		Dirs:   listOf(s.require("dirs").itemsAsTyped(), value.path),
		Agents: listOf(s.require("agents").names(nil), func(item value) string { return item.agentName("") }),
	}
}
