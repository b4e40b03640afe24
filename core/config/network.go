package config

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

const (
	loopback               = "127.0.0.1"
	defaultAssistantPort   = "7787"
	shortestAssistantToken = 16
)

func readAssistant(v value) *Assistant {
	if !v.isSet() {
		return nil
	}
	s := v.section(assistantKeys)
	token := s.need("token")
	assistant := &Assistant{
		Listen: parsed(s.get("listen"), net.JoinHostPort(loopback, defaultAssistantPort), parseListen),
		Token:  token.ownToken(),
	}
	if assistant.Token != "" && len(assistant.Token) < shortestAssistantToken {
		token.fail(core.Say("config.short_token").Counting(shortestAssistantToken))
	}
	return assistant
}

// parseListen keeps a bare port on loopback: other interfaces have to be named.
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
	address := s.need("url")
	nats := &NATS{
		URL:         strings.TrimSpace(address.filled(v.loader.hideVariable)),
		User:        s.get("user").filled(nil),
		Password:    s.get("password").ownToken(),
		Credentials: s.get("credentials").privateFile(),
		CA:          s.get("ca").namedFile(),
		Cert:        s.get("cert").namedFile(),
		Key:         s.get("key").privateFile(),
	}
	for _, pair := range [][]string{{"user", "password"}, {"cert", "key"}} {
		if s.get(pair[0]).isSet() || s.get(pair[1]).isSet() {
			s.need(pair[0])
			s.need(pair[1])
		}
	}
	hasLogin := s.get("password").isSet() || nats.Credentials != "" || nats.Cert != ""
	for server := range strings.FieldsFuncSeq(nats.URL, func(r rune) bool { return r == ',' || r == ' ' }) {
		address.checkNATSServer(server, hasLogin, nats.CA != "" || nats.Cert != "")
	}
	return nats
}

func (v value) checkNATSServer(server string, hasLogin, hasTLS bool) {
	if !strings.Contains(server, "://") {
		server = "nats://" + server
	}
	parts, err := url.Parse(server)
	if err != nil || parts.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, parts.Scheme) {
		v.fail(core.Say("config.want_nats_url"))
		return
	}
	v.loader.hideLogin(parts)
	hasLogin = hasLogin || parts.User != nil
	hasTLS = hasTLS || parts.Scheme == "tls" || parts.Scheme == "wss"
	if !isLoopback(parts.Hostname()) && (!hasLogin || !hasTLS) {
		v.fail(core.Say("config.open_nats"))
	}
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func readWorker(v value) *Worker {
	if !v.isSet() {
		return nil
	}
	s := v.section(workerKeys)
	return &Worker{
		Dirs:   listOf(s.need("dirs"), value.path),
		Agents: listOf(s.need("agents"), func(item value) string { return item.agentName("") }),
	}
}
