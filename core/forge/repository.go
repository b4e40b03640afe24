package forge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/forge/site"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	// callTimeLimit bounds one call with its retries, during which the repository's other landings wait.
	callTimeLimit = time.Minute
	// GitHub takes a title of 256 characters and a body of 65,536.
	maxTitle = 200
	maxBody  = 60_000
)

// retryPauses are the waits before each further try of a call whose failure may pass.
var retryPauses = []time.Duration{time.Second, 4 * time.Second}

// client is the API of one type of forge, for one repository.
type client interface {
	// describe comes first. If the repository was renamed or moved, the other methods then use its new name.
	describe(context.Context) (abilities, error)
	// findOpen gives Number 0 if that branch of the repository itself has no open pull request.
	findOpen(ctx context.Context, branch string) (Opened, error)
	create(context.Context, PullRequest) (Opened, error)
	setText(ctx context.Context, number int, title, body string) error
	state(ctx context.Context, number int) (State, error)
	close(ctx context.Context, number int) error
}

// abilities are what a forge says of a repository.
type abilities struct{ takesPullRequests, mayPush bool }

type connector func(web *http.Client, api url.URL, owner, name string) (client, error)

var connectors = map[site.Type]connector{site.GitHub: newGitHub, site.Gitea: newGitea, site.Forgejo: newGitea}

// repository is a Forge. Its zero value stands for a remote that is a folder.
type repository struct {
	site site.Site
	// owner, name and api are set if the type of forge has a client.
	owner, name  string
	api          url.URL
	isAPIWritten bool
	token        string
	environ      []string
	timeLimit    time.Duration
}

func (r *repository) Propose(ctx context.Context, request PullRequest) (opened Opened, _ error) {
	request.Title = cmp.Or(literal.Line(request.Title, maxTitle), request.Branch)
	request.Body = literal.Clip(literal.Prose(request.Body), maxBody)
	err := r.call(ctx, func(ctx context.Context, api client, can abilities) (err error) {
		if !can.takesPullRequests {
			return r.noPullRequests()
		}
		if opened, err = api.findOpen(ctx, request.Branch); err != nil {
			return err
		}
		if opened.Number != 0 {
			return api.setText(ctx, opened.Number, request.Title, request.Body)
		}
		opened, err = api.create(ctx, request)
		return err
	})
	if errors.Is(err, ErrNoToken) || errors.Is(err, ErrNoClient) {
		return Opened{Page: r.site.NewPullRequestPage(request.Branch, request.Base)}, nil
	}
	return opened, err
}

func (r *repository) State(ctx context.Context, number int) (state State, _ error) {
	err := r.call(ctx, func(ctx context.Context, api client, _ abilities) (err error) {
		state, err = r.stateOf(ctx, api, number)
		return err
	})
	return state, err
}

func (r *repository) Close(ctx context.Context, number int) error {
	return r.call(ctx, func(ctx context.Context, api client, _ abilities) error {
		if state, err := r.stateOf(ctx, api, number); !state.IsOpen {
			return err
		}
		return api.close(ctx, number)
	})
}

func (r *repository) stateOf(ctx context.Context, api client, number int) (State, error) {
	state, err := api.state(ctx, number)
	if hasStatus(err, http.StatusNotFound) {
		return State{}, core.Say("forge.no_pull_request").With("Repository", r.label()).Counting(number)
	}
	if !state.IsMerged {
		// GitHub gives an open pull request the commit of a trial merge.
		state.MergeCommit = ""
	}
	return state, err
}

func (r *repository) check(ctx context.Context) error {
	return r.call(ctx, func(_ context.Context, _ client, can abilities) error {
		switch {
		case !can.takesPullRequests:
			return r.noPullRequests()
		case !can.mayPush:
			return core.Say("forge.read_only").With("Repository", r.label())
		}
		return nil
	})
}

// call does some work with the forge's client, and repeats it from its start after a failure that may pass.
func (r *repository) call(outer context.Context, work func(context.Context, client, abilities) error) error {
	ctx, cancel := context.WithTimeout(outer, r.timeLimit)
	defer cancel()
	token, err := r.usableToken(ctx)
	if err != nil {
		return cmp.Or(context.Cause(outer), err)
	}
	try := func() error {
		api, err := connectors[r.site.Type](newWebClient(r.api, token), r.api, r.owner, r.name)
		if err != nil {
			return err
		}
		can, err := api.describe(ctx)
		if hasStatus(err, http.StatusNotFound) {
			return core.Say("forge.no_repository").With("Repository", r.label()).With("API", r.api.String())
		} else if err != nil {
			return err
		}
		return work(ctx, api, can)
	}
	err = try()
	for _, pause := range retryPauses {
		if !mayPass(err) || ctx.Err() != nil {
			break
		}
		select {
		case <-time.After(pause):
			err = try()
		case <-ctx.Done():
		}
	}
	switch {
	case err == nil:
		return nil
	case outer.Err() != nil:
		return context.Cause(outer)
	}
	return r.explain(err, token)
}

func (r *repository) usableToken(ctx context.Context) (string, error) {
	if connectors[r.site.Type] == nil {
		return "", ErrNoClient
	}
	token := r.token
	if token == "" && r.site.Type == site.GitHub {
		token = ghToken(ctx, r.environ, r.site.Page.Host)
	}
	switch {
	case token == "":
		return "", ErrNoToken.With("Host", r.site.Page.Host).WithPhrase("Fix", r.tokenFix())
	case r.api.Scheme != "https" && !r.isAPIWritten && !config.IsLoopback(r.api.Hostname()):
		return "", core.Say("forge.unencrypted").With("API", r.api.String())
	}
	return token, nil
}

func (r *repository) label() string { return r.site.Page.Host + r.site.Page.Path }

func (r *repository) noPullRequests() core.Phrase {
	return core.Say("forge.no_pull_requests").With("Repository", r.label())
}
