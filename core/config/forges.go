package config

import (
	"net/url"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/forge/site"
)

var (
	forgeHost  = core.LazyRegexp(`^(?:\w[\w.-]*|\[[\da-f:]+\])(?::\d{1,5})?$`)
	forgeTypes = []string{string(site.GitHub), string(site.Gitea), string(site.Forgejo)}
)

// Forge is a server on which Veglia can open pull requests.
type Forge struct {
	// Host is in lower case, and may have a port.
	Host string
	Type site.Type
	// Token and APIURL are empty for their defaults.
	Token, APIURL string
}

// Hostname is Host without a port.
func (f Forge) Hostname() string { return (&url.URL{Host: f.Host}).Hostname() }

func readForges(v value) (forges []Forge) {
	for _, entry := range v.entries() {
		forge := Forge{Host: strings.ToLower(entry.key)}
		if !forgeHost().MatchString(forge.Host) {
			entry.failAsKey(core.Say("config.want_forge_host"))
			continue
		}
		if slices.ContainsFunc(forges, func(other Forge) bool { return other.Host == forge.Host }) {
			entry.fail(core.Say("config.same_name").With("Other", forge.Host))
		}
		s := entry.section(forgeKeys)
		api, kind := s.get("api_url"), s.get("type")
		forge.Token = s.get("token").ownSecret()
		forge.APIURL = strings.TrimRight(api.webURL(api.expanded(nil)), "/")
		forge.Type = site.TypeOf(forge.Hostname())
		switch {
		case strings.EqualFold(kind.word(), string(site.GitLab)), !kind.isSet() && forge.Type != "" &&
			!slices.Contains(forgeTypes, string(forge.Type)):
			entry.fail(core.Say("config.forge_without_client"))
		case kind.isSet():
			forge.Type = site.Type(kind.choice("", forgeTypes...))
		case forge.Type == "":
			entry.fail(core.Say("config.forge_needs_type").With("Known", strings.Join(forgeTypes, ", ")))
		}
		forges = append(forges, forge)
	}
	return forges
}
