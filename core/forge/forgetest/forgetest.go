// Package forgetest starts forges on loopback for tests: a real Gitea, and a strict fake of GitHub. Both serve git over
// HTTP, and both end with the test that started them.
package forgetest

import (
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/forge/site"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

// Owner is the account that has every repository.
const Owner = "owner"

// Server is a running forge. Tests may share one, since each has repositories of its own.
type Server struct {
	Type site.Type
	// URL is the front page.
	URL *url.URL
	// Token may write pull requests, and ReadingToken may only read them.
	Token, ReadingToken string

	apiURL string
	// gitPassword differs from the tokens, as an owner's login for git does.
	gitPassword string
	admin       admin
	repos       atomic.Int64
}

// admin does what a person would do on the forge's pages.
type admin interface {
	create(t testing.TB, name string)
	rename(t testing.TB, name, newName string)
	archive(t testing.TB, name string)
	list(t testing.TB, name string) []PullRequest
	merge(t testing.TB, name string, number int) (commit string)
	proposeFromFork(t testing.TB, name, branch string)
}

// PullRequest is one as the forge has it.
type PullRequest struct {
	Number                          int
	Branch, Base, Title, Body, Page string
	IsOpen, IsMerged                bool
}

// Settings is the server's entry in a loaded config.
func (s *Server) Settings() config.Forge {
	return config.Forge{Host: s.URL.Host, Type: s.Type, Token: s.Token, APIURL: s.apiURL}
}

// Config is the top-level forges key for this server, as lines of a config file.
func (s *Server) Config() string {
	return fmt.Sprintf("forges:\n  %q: {type: %s, token: %q, api_url: %q}\n", s.URL.Host, s.Type, s.Token, s.apiURL)
}

// Repo is a private repository on a server.
type Repo struct {
	t      testing.TB
	server *Server
	Name   string
}

// NewRepo makes an empty repository, whose default branch is main.
func (s *Server) NewRepo(t testing.TB) *Repo {
	t.Helper()
	repo := &Repo{t, s, fmt.Sprint("app", s.repos.Add(1))}
	s.admin.create(t, repo.Name)
	return repo
}

// CloneURL has a login that may push.
func (r *Repo) CloneURL() string {
	address := r.server.URL.JoinPath(Owner, r.Name+".git")
	address.User = url.UserPassword(Owner, r.server.gitPassword)
	return address.String()
}

// Checkout makes a checkout whose origin is the repository, and pushes its one commit to main.
func (r *Repo) Checkout() gittest.Repo {
	r.t.Helper()
	checkout := gittest.New(r.t)
	checkout.Git("remote", "add", "origin", r.CloneURL())
	checkout.Commit("README", "Begin")
	r.Git(checkout, "push", "--set-upstream", "origin", "main")
	return checkout
}

// Git runs a command that must succeed in a checkout. Unlike the checkout's own, it may reach the server.
func (r *Repo) Git(checkout gittest.Repo, args ...string) string {
	r.t.Helper()
	command := checkout.Command(args...)
	command.Env = append(command.Env, "GIT_ALLOW_PROTOCOL=file:http")
	return outputOf(r.t, command)
}

// PullRequests lists them all, in the order of their numbers.
func (r *Repo) PullRequests() []PullRequest {
	r.t.Helper()
	pulls := r.server.admin.list(r.t, r.Name)
	slices.SortFunc(pulls, func(a, b PullRequest) int { return a.Number - b.Number })
	return pulls
}

// Merge merges a pull request, and gives the merge commit.
func (r *Repo) Merge(number int) string {
	r.t.Helper()
	return r.server.admin.merge(r.t, r.Name, number)
}

// Rename gives the repository another name. The API redirects from the old one.
func (r *Repo) Rename(name string) {
	r.t.Helper()
	r.server.admin.rename(r.t, r.Name, name)
	r.Name = name
}

// Archive makes the repository read-only.
func (r *Repo) Archive() {
	r.t.Helper()
	r.server.admin.archive(r.t, r.Name)
}

// ProposeFromFork opens a pull request into main from a fork's copy of a pushed branch.
func (r *Repo) ProposeFromFork(branch string) {
	r.t.Helper()
	r.server.admin.proposeFromFork(r.t, r.Name, branch)
}
