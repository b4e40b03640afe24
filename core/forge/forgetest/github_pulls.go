package forgetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// GitHub's limits, in characters.
const (
	maxGitHubTitle = 256
	maxGitHubBody  = 65536
)

type gitHubRepo struct {
	id         int
	name, bare string
	isArchived bool
	// pulls are in the order of their numbers, from 1.
	pulls []*gitHubPull
}

type gitHubPull struct {
	PullRequest
	// headOwner is the account that has the branch.
	headOwner   string
	mergeCommit string
}

// git runs a command in a bare repository, and gives nothing if it fails.
func (g *FakeGitHub) git(repo *gitHubRepo, args ...string) string {
	output, err := g.folder.Command(append([]string{"--git-dir", repo.bare}, args...)...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}

func (g *FakeGitHub) tip(repo *gitHubRepo, branch string) string {
	return g.git(repo, "rev-parse", "--verify", "refs/heads/"+branch)
}

// trialMerge makes the commit that would merge a pull request, and gives nothing if its branches conflict.
func (g *FakeGitHub) trialMerge(repo *gitHubRepo, pull *gitHubPull) string {
	base, head := g.tip(repo, pull.Base), g.tip(repo, pull.Branch)
	tree := g.git(repo, "merge-tree", "--write-tree", base, head)
	message := fmt.Sprint("Merge pull request #", pull.Number)
	return g.git(repo, "commit-tree", "-p", base, "-p", head, "-m", message, tree)
}

func repoObject(id int, owner, name string) object {
	return object{"id": id, "name": name, "full_name": owner + "/" + name, "owner": object{"login": owner}}
}

// pullObject has the fields that a list of pull requests has too.
func pullObject(repo *gitHubRepo, pull *gitHubPull) object {
	headID, state := repo.id, "closed"
	if pull.headOwner != Owner {
		headID = -repo.id
	}
	if pull.IsOpen {
		state = "open"
	}
	return object{
		"number": pull.Number, "state": state, "title": pull.Title, "body": pull.Body, "html_url": pull.Page,
		"head": object{"ref": pull.Branch, "repo": repoObject(headID, pull.headOwner, repo.name)},
		"base": object{"ref": pull.Base, "repo": repoObject(repo.id, Owner, repo.name)},
	}
}

func (g *FakeGitHub) wholePullObject(repo *gitHubRepo, pull *gitHubPull) object {
	whole := pullObject(repo, pull)
	whole["merged"], whole["merge_commit_sha"] = pull.IsMerged, pull.mergeCommit
	if !pull.IsMerged {
		whole["merge_commit_sha"] = g.trialMerge(repo, pull)
	}
	return whole
}

func invalid(detail object) (int, any) {
	detail["resource"] = "PullRequest"
	return http.StatusUnprocessableEntity,
		object{"message": "Validation Failed", "documentation_url": documentation, "errors": []object{detail}}
}

func invalidBecause(message string) (int, any) {
	return invalid(object{"code": "custom", "message": message})
}

func (g *FakeGitHub) getRepo(repo *gitHubRepo, _ *http.Request, _ []byte) (int, any) {
	answer := repoObject(repo.id, Owner, repo.name)
	answer["archived"], answer["permissions"] = repo.isArchived, object{"admin": true, "push": true, "pull": true}
	return http.StatusOK, answer
}

func (g *FakeGitHub) listPulls(repo *gitHubRepo, r *http.Request, _ []byte) (int, any) {
	query, listed := r.URL.Query(), []object{}
	head, state := query.Get("head"), query.Get("state")
	for _, pull := range slices.Backward(repo.pulls) {
		// GitHub ignores a head that has no account before it.
		isOfHead := !strings.Contains(head, ":") || head == pull.headOwner+":"+pull.Branch
		if isOfHead && (state == "all" || pull.IsOpen == (state != "closed")) {
			listed = append(listed, pullObject(repo, pull))
		}
	}
	return http.StatusOK, listed
}

func isTextValid(title, body string) bool {
	return strings.TrimSpace(title) != "" && utf8.RuneCountInString(title) <= maxGitHubTitle &&
		utf8.RuneCountInString(body) <= maxGitHubBody
}

func (g *FakeGitHub) createPull(repo *gitHubRepo, _ *http.Request, body []byte) (int, any) {
	var asked struct{ Head, Base, Title, Body string }
	_ = json.Unmarshal(body, &asked)
	branch := strings.TrimPrefix(asked.Head, Owner+":")
	head, base := g.tip(repo, branch), g.tip(repo, asked.Base)
	switch {
	case head == "":
		return invalid(object{"code": "invalid", "field": "head"})
	case base == "":
		return invalid(object{"code": "invalid", "field": "base"})
	case !isTextValid(asked.Title, asked.Body):
		return invalidBecause("The title is missing, or the text is too long")
	case g.git(repo, "rev-list", base+".."+head) == "":
		return invalidBecause("No commits between " + asked.Base + " and " + branch)
	case slices.ContainsFunc(repo.pulls, func(other *gitHubPull) bool {
		return other.IsOpen && other.headOwner == Owner && other.Branch == branch && other.Base == asked.Base
	}):
		return invalidBecause("A pull request already exists for " + Owner + ":" + branch + ".")
	}
	pull := g.add(repo, Owner, PullRequest{Branch: branch, Base: asked.Base, Title: asked.Title, Body: asked.Body})
	return http.StatusCreated, g.wholePullObject(repo, pull)
}

func (g *FakeGitHub) add(repo *gitHubRepo, headOwner string, request PullRequest) *gitHubPull {
	request.Number, request.IsOpen = len(repo.pulls)+1, true
	request.Page = g.URL.JoinPath(Owner, repo.name, "pull", strconv.Itoa(request.Number)).String()
	pull := &gitHubPull{PullRequest: request, headOwner: headOwner}
	repo.pulls = append(repo.pulls, pull)
	return pull
}

func (repo *gitHubRepo) pullOf(r *http.Request) *gitHubPull {
	if number, _ := strconv.Atoi(r.PathValue("pull_number")); 1 <= number && number <= len(repo.pulls) {
		return repo.pulls[number-1]
	}
	return nil
}

func (g *FakeGitHub) getPull(repo *gitHubRepo, r *http.Request, _ []byte) (int, any) {
	if pull := repo.pullOf(r); pull != nil {
		return http.StatusOK, g.wholePullObject(repo, pull)
	}
	return refuse(http.StatusNotFound, "Not Found")
}

func (g *FakeGitHub) updatePull(repo *gitHubRepo, r *http.Request, body []byte) (int, any) {
	pull := repo.pullOf(r)
	if pull == nil {
		return refuse(http.StatusNotFound, "Not Found")
	}
	// What the request leaves out stays as it is.
	asked := struct{ Title, Body, State string }{Title: pull.Title, Body: pull.Body}
	_ = json.Unmarshal(body, &asked)
	switch {
	case !isTextValid(asked.Title, asked.Body):
		return invalidBecause("The title is missing, or the text is too long")
	case asked.State != "" && pull.IsMerged:
		return invalidBecause("The state of a merged pull request cannot be changed")
	case asked.State != "":
		pull.IsOpen = asked.State == "open"
	}
	pull.Title, pull.Body = asked.Title, asked.Body
	return http.StatusOK, g.wholePullObject(repo, pull)
}

// with changes or reads one repository as its owner.
func (g *FakeGitHub) with(name string, use func(*gitHubRepo)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	use(g.byName[name])
}

func (g *FakeGitHub) create(t testing.TB, name string) {
	bare := filepath.Join(g.folder.Dir, name+".git")
	outputOf(t, g.folder.Command("init", "--bare", "--initial-branch=main", bare))
	g.with(name, func(*gitHubRepo) { g.byName[name] = &gitHubRepo{id: len(g.byName) + 1, name: name, bare: bare} })
}

func (g *FakeGitHub) rename(_ testing.TB, name, newName string) {
	g.with(name, func(repo *gitHubRepo) { repo.name, g.byName[newName] = newName, repo })
}

func (g *FakeGitHub) archive(_ testing.TB, name string) {
	g.with(name, func(repo *gitHubRepo) { repo.isArchived = true })
}

func (g *FakeGitHub) list(_ testing.TB, name string) (all []PullRequest) {
	g.with(name, func(repo *gitHubRepo) {
		for _, pull := range repo.pulls {
			all = append(all, pull.PullRequest)
		}
	})
	return all
}

func (g *FakeGitHub) merge(t testing.TB, name string, number int) (commit string) {
	g.with(name, func(repo *gitHubRepo) {
		pull := repo.pulls[number-1]
		commit = g.trialMerge(repo, pull)
		require.True(t, pull.IsOpen && commit != "", "pull request %d is closed, or has conflicts", number)
		outputOf(t, g.folder.Command("--git-dir", repo.bare, "update-ref", "refs/heads/"+pull.Base, commit))
		pull.IsOpen, pull.IsMerged, pull.mergeCommit = false, true, commit
	})
	return commit
}

func (g *FakeGitHub) proposeFromFork(_ testing.TB, name, branch string) {
	g.with(name, func(repo *gitHubRepo) {
		g.add(repo, "forks", PullRequest{Branch: branch, Base: "main", Title: "From a fork"})
	})
}
