// Package site reads the URL of a git remote: which forge it is on, and where that forge has its pages. It does no I/O.
package site

import (
	"net/url"
	"strings"
)

// Type is the program that a forge runs.
type Type string

// The types. Only the first three can be set in the config, since only they have a client.
const (
	GitHub    Type = "github"
	Gitea     Type = "gitea"
	Forgejo   Type = "forgejo"
	GitLab    Type = "gitlab"
	Bitbucket Type = "bitbucket"
	Azure     Type = "azure"
	SourceHut Type = "sourcehut"
)

// Remote is a remote's URL without its login.
type Remote struct {
	// Scheme is ssh for the form that scp takes.
	Scheme string
	// Host is in lower case. It may be an alias in the owner's SSH config.
	Host, Port string
	// Path has no .git, and no slash at either end.
	Path string
}

// Parse reads a remote's URL. It reports false for a folder.
func Parse(remoteURL string) (Remote, bool) {
	if !strings.Contains(remoteURL, "://") {
		host, path, likeSCP := strings.Cut(remoteURL, ":")
		// One letter before the colon is a Windows drive, and two colons name a remote helper.
		if !likeSCP || len(host) < 2 || strings.ContainsAny(host, `/\`) || strings.HasPrefix(path, ":") {
			return Remote{}, false
		}
		remoteURL = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	parts, err := url.Parse(remoteURL)
	if err != nil || parts.Hostname() == "" || parts.Scheme == "file" {
		return Remote{}, false
	}
	remote := Remote{Scheme: parts.Scheme, Host: strings.ToLower(parts.Hostname()), Port: parts.Port()}
	if strings.Contains(remote.Scheme, "ssh") {
		remote.Scheme = "ssh"
	}
	remote.Path = strings.TrimSuffix(strings.Trim(parts.Path, "/"), ".git")
	return remote, true
}

// Location is the host and the path, as in example.org/owner/name.
func (r Remote) Location() string { return r.Host + "/" + r.Path }

// IsSSH reports whether git reaches the remote through ssh.
func (r Remote) IsSSH() bool { return r.Scheme == "ssh" }

// IsWeb reports whether git reaches the remote at the same address as a browser.
func (r Remote) IsWeb() bool { return r.Scheme == "http" || r.Scheme == "https" }

// Site gives the repository's pages, as far as the URL alone shows them.
func (r Remote) Site() Site {
	page := url.URL{Scheme: "https", Host: r.webHost(), Path: "/" + r.Path}
	kind := TypeOf(page.Host)
	if strings.Contains(page.Host, ":") {
		page.Host = "[" + page.Host + "]"
	}
	if r.IsWeb() {
		if page.Scheme = r.Scheme; r.Port != "" {
			page.Host += ":" + r.Port
		}
	}
	if kind == Azure && r.IsSSH() {
		// The path is v3/ORGANISATION/PROJECT/NAME.
		names := strings.Split(r.Path, "/")
		if len(names) != 4 {
			return Site{Page: page}
		}
		page.Path = strings.Join([]string{"", names[1], names[2], "_git", names[3]}, "/")
	}
	return Site{Type: kind, Page: page}
}

// webHost differs from Host where a forge has other names for the same service.
func (r Remote) webHost() string {
	switch r.Host {
	case "ssh.github.com", "www.github.com", "altssh.gitlab.com", "altssh.bitbucket.org", "ssh.dev.azure.com":
		_, host, _ := strings.Cut(r.Host, ".")
		return host
	case "vs-ssh.visualstudio.com":
		return "dev.azure.com"
	}
	// The usual alias in an SSH config, for a second account, is github.com-work.
	host, account, _ := strings.Cut(r.Host, "-")
	if r.IsSSH() && publicForges[host] != "" && !strings.Contains(account, ".") {
		return host
	}
	return r.Host
}

var publicForges = map[string]Type{
	"github.com": GitHub, "gitlab.com": GitLab, "codeberg.org": Forgejo, "bitbucket.org": Bitbucket,
	"dev.azure.com": Azure, "git.sr.ht": SourceHut,
}

// TypeOf tells a forge by its host's name, such as github.com or gitea.example.org. It is empty for any other.
func TypeOf(host string) Type {
	first, _, hasDot := strings.Cut(host, ".")
	switch named := Type(first); {
	case publicForges[host] != "":
		return publicForges[host]
	case strings.HasSuffix(host, ".ghe.com"):
		return GitHub
	case strings.HasSuffix(host, ".visualstudio.com"):
		return Azure
	case hasDot && (named == GitHub || named == GitLab || named == Gitea || named == Forgejo):
		return named
	}
	return ""
}

// IsPublicForge reports whether the site is on one of the well-known services, such as github.com.
func (s Site) IsPublicForge() bool { return publicForges[s.Page.Hostname()] != "" }
