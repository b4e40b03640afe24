package config

import (
	"net/url"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// DefaultWebListen is where the web page listens unless the config says otherwise.
const DefaultWebListen = loopback + ":7788"

// Web has the daemon serve its web page.
type Web struct {
	Listen string
	// URL is how another device reaches the page, as a browser writes an origin. It may be empty.
	URL string
}

func readWeb(v value) *Web {
	if !v.isSet() {
		return nil
	}
	s := v.section(webKeys)
	address := s.get("url")
	return &Web{
		Listen: parsed(s.get("listen"), DefaultWebListen, parseListen),
		URL:    address.origin(address.webURL(address.expanded(nil))),
	}
}

// origin refuses a web address that has more than a scheme, a host and a port.
func (v value) origin(address string) string {
	parts, err := url.Parse(strings.ToLower(address))
	if address == "" || err != nil {
		return ""
	}
	if parts.User != nil || strings.Trim(parts.Path, "/")+parts.RawQuery+parts.Fragment != "" {
		v.fail(core.Say("web.want_origin"))
		return ""
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[parts.Scheme]
	return parts.Scheme + "://" + strings.TrimSuffix(parts.Host, usualPort)
}
