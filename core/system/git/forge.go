package git

import (
	"context"
	"net/url"
	"slices"
	"strings"
)

// Remote is a repository that a checkout pushes to.
type Remote struct {
	Name string
	// address may hold credentials, so it never leaves this package.
	address string
}

// Remotes lists the remotes, origin first.
func (r *Repo) Remotes(ctx context.Context) (remotes []Remote, _ error) {
	listing := call{args: []string{"config", "-z", "--get-regexp", `^remote\..+\.url$`}, mayFindNothing: true}
	entries, err := r.text(ctx, listing)
	for _, entry := range split(entries, 0) {
		key, address, _ := strings.Cut(entry, "\n")
		remote := Remote{Name: strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url"), address: address}
		if remote.Name == "origin" {
			remotes = slices.Insert(remotes, 0, remote)
		} else {
			remotes = append(remotes, remote)
		}
	}
	return remotes, err
}

// Location is the remote's host and path, as in example.org/owner/name. It is empty for a folder.
func (r Remote) Location() string { return LocationOf(r.address) }

// LocationOf gives the Location of a remote that has this URL.
func LocationOf(address string) string {
	site, ok := website(address)
	if !ok {
		return ""
	}
	return site.Hostname() + "/" + strings.Trim(site.Path, "/")
}

// CommitURL is a commit's page, or empty when the remote is on no forge that can be recognised.
func (r Remote) CommitURL(hash string) string {
	site, ok := website(r.address)
	if !ok {
		return ""
	}
	host := site.Hostname()
	named := func(forge string) bool { return strings.HasPrefix(host, forge+".") }
	switch {
	case host == "ssh.dev.azure.com":
		names := strings.Split(strings.Trim(site.Path, "/"), "/")
		if len(names) != 4 {
			return ""
		}
		site.Host, site.Path = "dev.azure.com", strings.Join([]string{"", names[1], names[2], "_git", names[3]}, "/")
	case host == "ssh.github.com", host == "altssh.gitlab.com":
		_, site.Host, _ = strings.Cut(host, ".")
		return Remote{address: site.String()}.CommitURL(hash)
	case strings.HasPrefix(host, "github.com-"), strings.HasPrefix(host, "gitlab.com-"):
		// The usual alias in an SSH config, for a second account.
		site.Host, _, _ = strings.Cut(host, "-")
		return Remote{address: site.String()}.CommitURL(hash)
	case host == "bitbucket.org":
		return site.JoinPath("commits", hash).String()
	case named("gitlab"):
		return site.JoinPath("-", "commit", hash).String()
	case named("github"), named("gitea"), named("forgejo"):
	case host == "codeberg.org", host == "git.sr.ht", host == "dev.azure.com":
	default:
		return ""
	}
	return site.JoinPath("commit", hash).String()
}

// website turns a remote's address into that of its pages, with no credentials.
func website(address string) (site url.URL, ok bool) {
	if !strings.Contains(address, "://") {
		host, path, likeSCP := strings.Cut(address, ":")
		if !likeSCP {
			return site, false
		}
		address = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	remote, err := url.Parse(address)
	if err != nil {
		return site, false
	}
	path := strings.TrimSuffix(strings.TrimRight(remote.Path, "/"), ".git")
	site = url.URL{Scheme: "https", Host: remote.Hostname(), Path: path}
	if remote.Scheme == "http" || remote.Scheme == "https" {
		site.Scheme, site.Host = remote.Scheme, remote.Host
	}
	site.Host = strings.ToLower(site.Host)
	return site, site.Host != ""
}
