package forge

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/forge/site"
	"github.com/veglia-bot/veglia/core/system/git"
)

// RemoteURL gives the URL by which For finds the forge of a repository's remote. It may hold a login.
//
// An address with a host's full name counts as written, although an insteadOf setting or a pushurl may send git to a
// mirror or a folder. A short name such as gh:owner/name counts as git expands it.
func RemoteURL(ctx context.Context, repo git.Trusted, remote string) (string, error) {
	var expanded []string
	for _, key := range []string{"pushurl", "url"} {
		values, err := repo.Output(ctx, "", "config", "-z", "--get-all", "remote."+remote+"."+key)
		if git.HasStatus(err, 1) {
			continue
		} else if err != nil {
			return "", err
		}
		written, _, _ := strings.Cut(values, "\x00")
		if parsed, _ := site.Parse(written); strings.Contains(parsed.Host, ".") {
			return written, nil
		}
		address, err := repo.Line(ctx, "ls-remote", "--get-url", "--", written)
		if _, hasHost := site.Parse(address); hasHost || err != nil {
			return address, err
		}
		expanded = append(expanded, address)
	}
	return cmp.Or(expanded...), nil
}

func locate(remoteURL string, configured []config.Forge, environ []string) (*repository, error) {
	remote, hasHost := site.Parse(remoteURL)
	if !hasHost {
		return &repository{}, nil
	}
	settings, isConfigured := settingsOf(remote, configured)
	if !isConfigured && remote.IsSSH() && !remote.Site().IsPublicForge() {
		resolved := remote
		resolved.Host = sshHostname(environ, remote.Host)
		if settings, isConfigured = settingsOf(resolved, configured); isConfigured || resolved.Site().Type != "" {
			remote = resolved
		}
	}
	found := &repository{site: remote.Site(), token: settings.Token, environ: environ, timeLimit: callTimeLimit}
	found.site.Type = cmp.Or(settings.Type, found.site.Type)
	if connectors[found.site.Type] == nil {
		return found, nil
	}

	var root url.URL
	if root, found.owner, found.name = found.site.Repository(); found.name == "" {
		return nil, core.Say("forge.bad_path").With("Remote", remote.Location())
	}
	if !remote.IsWeb() {
		root = webRoot(remote, settings)
		found.site.Page = *root.JoinPath(found.owner, found.name)
	}
	found.api, found.isAPIWritten = apiRoot(found.site.Type, root, settings.APIURL), settings.APIURL != ""
	return found, nil
}

// settingsOf prefers the entry that names the remote's port too. The port of SSH says nothing about that of the pages,
// so an SSH remote also matches the one entry that has its host with any port.
func settingsOf(remote site.Remote, configured []config.Forge) (config.Forge, bool) {
	page := remote.Site().Page
	hosts := []string{remote.Host, page.Hostname()}
	for _, matches := range []func(config.Forge) bool{
		func(one config.Forge) bool { return one.Host == net.JoinHostPort(remote.Host, remote.Port) },
		func(one config.Forge) bool { return !hasPort(one) && slices.Contains(hosts, one.Hostname()) },
		func(one config.Forge) bool { return remote.IsWeb() && writtenAPI(one).Host == page.Host },
		func(one config.Forge) bool {
			return !remote.IsWeb() && (one.Hostname() == remote.Host || writtenAPI(one).Hostname() == remote.Host)
		},
	} {
		matching := slices.DeleteFunc(slices.Clone(configured), func(one config.Forge) bool { return !matches(one) })
		if len(matching) == 1 && remote.Host != "" {
			return matching[0], true
		}
	}
	return config.Forge{}, false
}

func hasPort(settings config.Forge) bool { return (&url.URL{Host: settings.Host}).Port() != "" }

// writtenAPI is empty for an entry with no api_url.
func writtenAPI(settings config.Forge) *url.URL {
	address, err := url.Parse(strings.TrimSuffix(settings.APIURL, giteaAPIPath))
	if err != nil {
		return &url.URL{}
	}
	address.User = nil
	return address
}

// webRoot is the front page of a forge whose remote is no web address.
func webRoot(remote site.Remote, settings config.Forge) url.URL {
	root := url.URL{Scheme: "https", Host: remote.Site().Page.Host, Path: "/"}
	api := writtenAPI(settings)
	switch {
	case api.Host != "" && settings.Type != site.GitHub:
		return *api
	case strings.HasSuffix(api.Path, enterpriseAPIPath):
		root.Scheme, root.Host = api.Scheme, api.Host
	case hasPort(settings) && settings.Host != net.JoinHostPort(remote.Host, remote.Port):
		root.Host = settings.Host
	}
	return root
}

// apiRoot is the address that a forge's client is given.
func apiRoot(kind site.Type, root url.URL, written string) url.URL {
	if written != "" {
		api := writtenAPI(config.Forge{APIURL: written})
		// The front page of GitHub is never its API, but it tells where that is.
		if kind != site.GitHub || api.Path != "" || api.Host != root.Host || config.IsLoopback(api.Hostname()) {
			return *api
		}
		root = *api
	}
	switch host := root.Hostname(); {
	case kind != site.GitHub:
		return root
	case host == "github.com", strings.HasSuffix(host, ".ghe.com"):
		return url.URL{Scheme: "https", Host: "api." + host}
	}
	return url.URL{Scheme: root.Scheme, Host: root.Host, Path: enterpriseAPIPath}
}
