package push

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/nicholas-fedor/shoutrrr/pkg/format"
	"github.com/nicholas-fedor/shoutrrr/pkg/router"

	"github.com/veglia-bot/veglia/plugins/notifiers/internal/delivery"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// target is a shoutrrr URL. A notifier has only one, so that a retry for one service never repeats a message on
// another.
type target struct {
	url     *url.URL
	service string
}

func readTarget(keys sdk.Settings) (target, error) {
	var settings struct {
		URL string `json:"url"`
	}
	if err := keys.Decode(&settings); err != nil {
		return target{}, err
	}
	address, err := url.Parse(strings.TrimSpace(settings.URL))
	if err != nil || address.Scheme == "" {
		return target{}, errors.New("url: give a shoutrrr URL, such as ntfy://ntfy.sh/TOPIC, " +
			"with any odd character percent-encoded")
	}
	service, _, _ := strings.Cut(address.Scheme, "+")
	// The logger service would drop every notice.
	services := (&router.ServiceRouter{}).ListServices()
	known := slices.DeleteFunc(services, func(name string) bool { return name == "logger" })
	if !slices.Contains(known, service) {
		slices.Sort(known)
		return target{}, fmt.Errorf("url: it must begin with a service and ://, one of %s", strings.Join(known, ", "))
	}
	return target{url: address, service: service}, nil
}

// option is the value that the owner gave a key in the URL, whatever its case.
func (t target) option(key string) string {
	for name, values := range t.url.Query() {
		if strings.EqualFold(name, key) {
			return values[0]
		}
	}
	return ""
}

// client gives the HTTP client that replaces the service's own, and so must obey the URL's options on
// certificates.
func (t target) client() *http.Client {
	unverified, _ := format.ParseBool(t.option("disabletlsverification")+t.option("insecureskipverify"), false)
	return &http.Client{Timeout: delivery.Timeout, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: unverified, MinVersion: tls.VersionTLS12},
	}}
}

// hide takes every piece of the URL out of an error, since any of them may be the secret.
func (t target) hide(err error) error {
	password, _ := t.url.User.Password()
	values := []string{
		t.url.User.String(), t.url.User.Username(), password, t.url.Hostname(), t.url.Path, t.url.EscapedPath(),
	}
	for _, options := range t.url.Query() {
		values = append(values, options...)
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune("/:-,", r) }
	pieces := strings.FieldsFunc(strings.Join(values, "/"), isSeparator)
	return delivery.Hide(err, slices.Concat(values, pieces)...)
}

func (t target) badURL(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("url: %w; see shoutrrr's manual for the form of %s URLs", t.hide(err), t.service)
}
