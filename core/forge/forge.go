// Package forge opens pull requests on GitHub, Gitea and Forgejo. For any other forge it gives the link that opens one.
package forge

import (
	"context"

	"github.com/veglia-bot/veglia/core/config"
)

// Forge is one repository on its forge. Each call has a time limit. An error is a core.Phrase that names the fix and
// holds no token, or else the cause of the context's end.
type Forge interface {
	// Propose opens a pull request for a branch that has been pushed. If the branch has an open one, that gets the new
	// title and body, so a repeated call doubles nothing.
	Propose(context.Context, PullRequest) (Opened, error)
	State(ctx context.Context, number int) (State, error)
	// Close does nothing to a pull request that is already closed or merged.
	Close(ctx context.Context, number int) error
}

// PullRequest asks for Branch to be merged into Base. A title or a body that is too long for the forge is shortened.
type PullRequest struct{ Branch, Base, Title, Body string }

// Opened is a pull request. Number is 0 if there is no token or no client for the forge. Page is then the form that
// opens one, or empty if that is unknown too.
type Opened struct {
	Number int
	Page   string
}

// State is what has become of a pull request.
type State struct {
	IsOpen, IsMerged bool
	// MergeCommit is set once it is merged.
	MergeCommit string
}

// For gives the forge of a remote, and contacts no server. An unknown host, or a folder, gives one that opens nothing.
// environ is the owner's, in which ssh and gh are asked for an alias and a login.
func For(remoteURL string, configured []config.Forge, environ []string) (Forge, error) {
	found, err := locate(remoteURL, configured, environ)
	if err != nil {
		return nil, err
	}
	return found, nil
}

// Check asks the forge of a remote whether Veglia may open pull requests there. It changes nothing. The error matches
// ErrNoToken or ErrNoClient if Propose would give only a link.
func Check(ctx context.Context, remoteURL string, configured []config.Forge, environ []string) (page string, _ error) {
	found, err := locate(remoteURL, configured, environ)
	if err != nil {
		return "", err
	}
	return found.site.Page.String(), found.check(ctx)
}
