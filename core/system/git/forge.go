package git

import (
	"context"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/forge/site"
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
	remote, ok := site.Parse(address)
	if !ok {
		return ""
	}
	return remote.Location()
}

// CommitURL is a commit's page, or empty when the remote is on no forge that can be recognised.
func (r Remote) CommitURL(hash string) string {
	remote, _ := site.Parse(r.address)
	return remote.Site().CommitPage(hash)
}
