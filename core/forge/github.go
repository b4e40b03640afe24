package forge

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/google/go-github/v93/github"
)

// enterpriseAPIPath is where GitHub Enterprise Server has its API.
const enterpriseAPIPath = "/api/v3"

var errNoRepositoryInAnswer = errors.New("the answer names no repository")

type gitHubClient struct {
	api         *github.Client
	owner, name string
}

func newGitHub(web *http.Client, api url.URL, owner, name string) (client, error) {
	made, err := github.NewClient(github.WithHTTPClient(web), github.WithURLs(new(api.String()), nil))
	return &gitHubClient{made, url.PathEscape(owner), url.PathEscape(name)}, err
}

func (c *gitHubClient) describe(ctx context.Context) (abilities, error) {
	repo, _, err := c.api.Repositories.Get(ctx, c.owner, c.name)
	if err != nil {
		return abilities{}, err
	}
	if c.owner, c.name = repo.GetOwner().GetLogin(), repo.GetName(); c.owner == "" || c.name == "" {
		return abilities{}, errNoRepositoryInAnswer
	}
	// The token of a GitHub App is given no permissions here, or all of them as false.
	rights := repo.GetPermissions()
	return abilities{
		takesPullRequests: !repo.GetArchived() && (repo.HasPullRequests == nil || *repo.HasPullRequests),
		mayPush:           rights.GetPush() || !rights.GetPull(),
	}, nil
}

func (c *gitHubClient) findOpen(ctx context.Context, branch string) (Opened, error) {
	filter := &github.PullRequestListOptions{State: "open", Head: c.owner + ":" + branch}
	pulls, _, err := c.api.PullRequests.List(ctx, c.owner, c.name, filter)
	for _, pull := range pulls {
		head := pull.GetHead()
		if head.GetRef() == branch && head.GetRepo().GetID() == pull.GetBase().GetRepo().GetID() {
			return Opened{pull.GetNumber(), pull.GetHTMLURL()}, nil
		}
	}
	return Opened{}, err
}

func (c *gitHubClient) create(ctx context.Context, request PullRequest) (Opened, error) {
	pull, _, err := c.api.PullRequests.Create(ctx, c.owner, c.name, github.CreatePullRequest{
		Head: request.Branch, Base: request.Base, Title: &request.Title, Body: &request.Body,
	})
	return Opened{pull.GetNumber(), pull.GetHTMLURL()}, err
}

func (c *gitHubClient) setText(ctx context.Context, number int, title, body string) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.name, number, &github.PullRequest{Title: &title, Body: &body})
	return err
}

func (c *gitHubClient) state(ctx context.Context, number int) (State, error) {
	pull, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	return State{
		IsOpen: pull.GetState() == "open", IsMerged: pull.GetMerged(), MergeCommit: pull.GetMergeCommitSHA(),
	}, err
}

func (c *gitHubClient) close(ctx context.Context, number int) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.name, number, &github.PullRequest{State: new("closed")})
	return err
}
