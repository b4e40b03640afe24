package forge

import (
	"context"
	"net/http"
	"net/url"

	"code.gitea.io/sdk/gitea"
)

const (
	// giteaAPIPath is what the library adds to the address of the front page.
	giteaAPIPath = "/api/v1"
	// giteaPageSize is the most that a server gives by default.
	giteaPageSize = 50
)

// giteaClient also serves Forgejo, which has the same API for pull requests.
type giteaClient struct {
	api         *gitea.Client
	owner, name string
}

func newGitea(web *http.Client, api url.URL, owner, name string) (client, error) {
	// The library would first ask for the server's version, which Forgejo numbers in its own way.
	made, err := gitea.NewClient(api.String(), gitea.SetHTTPClient(web), gitea.SetGiteaVersion(""))
	return &giteaClient{made, owner, name}, err
}

func (c *giteaClient) with(ctx context.Context) *gitea.Client {
	c.api.SetContext(ctx)
	return c.api
}

func (c *giteaClient) describe(ctx context.Context) (abilities, error) {
	repo, _, err := c.with(ctx).GetRepo(c.owner, c.name)
	if err != nil {
		return abilities{}, err
	}
	if repo.Owner == nil {
		return abilities{}, errNoRepositoryInAnswer
	}
	c.owner, c.name = repo.Owner.UserName, repo.Name
	return abilities{
		takesPullRequests: repo.HasPullRequests && !repo.Archived && !repo.Mirror,
		mayPush:           repo.Permissions == nil || repo.Permissions.Push,
	}, nil
}

// findOpen reads pages until one is empty. The API cannot filter by branch, and its links to the next page are missing
// on a server whose pages are smaller than asked for.
func (c *giteaClient) findOpen(ctx context.Context, branch string) (Opened, error) {
	for page := 1; ; page++ {
		pulls, _, err := c.with(ctx).ListRepoPullRequests(c.owner, c.name, gitea.ListPullRequestsOptions{
			State: gitea.StateOpen, ListOptions: gitea.ListOptions{Page: page, PageSize: giteaPageSize},
		})
		if err != nil || len(pulls) == 0 {
			return Opened{}, err
		}
		for _, pull := range pulls {
			if pull.Head != nil && pull.Base != nil && pull.Head.Ref == branch && pull.Head.RepoID == pull.Base.RepoID {
				return Opened{int(pull.Index), pull.HTMLURL}, nil
			}
		}
	}
}

func (c *giteaClient) create(ctx context.Context, request PullRequest) (Opened, error) {
	pull, _, err := c.with(ctx).CreatePullRequest(c.owner, c.name, gitea.CreatePullRequestOption{
		Head: request.Branch, Base: request.Base, Title: request.Title, Body: request.Body,
	})
	if err != nil {
		return Opened{}, err
	}
	return Opened{int(pull.Index), pull.HTMLURL}, nil
}

func (c *giteaClient) setText(ctx context.Context, number int, title, body string) error {
	return c.edit(ctx, number, gitea.EditPullRequestOption{Title: title, Body: &body})
}

func (c *giteaClient) state(ctx context.Context, number int) (State, error) {
	pull, _, err := c.with(ctx).GetPullRequest(c.owner, c.name, int64(number))
	if err != nil {
		return State{}, err
	}
	state := State{IsOpen: pull.State == gitea.StateOpen, IsMerged: pull.HasMerged}
	if pull.MergedCommitID != nil {
		state.MergeCommit = *pull.MergedCommitID
	}
	return state, nil
}

func (c *giteaClient) close(ctx context.Context, number int) error {
	return c.edit(ctx, number, gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
}

func (c *giteaClient) edit(ctx context.Context, number int, edit gitea.EditPullRequestOption) error {
	_, _, err := c.with(ctx).EditPullRequest(c.owner, c.name, int64(number), edit)
	return err
}
