package site

import (
	"net/url"
	"strings"
)

// Site is a repository as a browser reaches it.
type Site struct {
	// Type is empty for a forge that is not recognised. Its pages are then unknown, and given as empty.
	Type Type
	// Page is the repository's front page.
	Page url.URL
}

// CommitPage is the page of a commit.
func (s Site) CommitPage(hash string) string {
	switch s.Type {
	case "":
		return ""
	case Bitbucket:
		return s.page("/commits/"+hash, nil)
	case GitLab:
		return s.page("/-/commit/"+hash, nil)
	}
	return s.page("/commit/"+hash, nil)
}

// NewPullRequestPage is the form that opens a pull request from a pushed branch into base.
func (s Site) NewPullRequestPage(branch, base string) string {
	switch s.Type {
	case GitHub:
		return s.page("/compare/"+base+"..."+branch, url.Values{"expand": {"1"}})
	case Gitea, Forgejo:
		return s.page("/compare/"+base+"..."+branch, nil)
	case GitLab:
		return s.page("/-/merge_requests/new",
			url.Values{"merge_request[source_branch]": {branch}, "merge_request[target_branch]": {base}})
	case Bitbucket:
		return s.page("/pull-requests/new", url.Values{"source": {branch}, "dest": {base}})
	case Azure:
		return s.page("/pullrequestcreate", url.Values{"sourceRef": {branch}, "targetRef": {base}})
	}
	return ""
}

// Repository splits the page into the forge's own address, which may have a path, and the two names by which the APIs
// of GitHub and Gitea know a repository. The names are empty if the path has fewer than two.
func (s Site) Repository() (root url.URL, owner, name string) {
	names := strings.Split(strings.Trim(s.Page.Path, "/"), "/")
	root = s.Page
	root.Path = ""
	if len(names) < 2 {
		return root, "", ""
	}
	owner, name = names[len(names)-2], names[len(names)-1]
	root.Path = strings.TrimSuffix(s.Page.Path, "/"+owner+"/"+name)
	return root, owner, name
}

func (s Site) page(path string, query url.Values) string {
	page := s.Page
	page.Path, page.RawQuery = page.Path+path, query.Encode()
	return page.String()
}
