package codex

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

const (
	// openTimeout bounds the start of Codex and the check of its login, both of which can wait for the network.
	openTimeout = 2 * time.Minute
	// lockWait is how long a start waits for those before it. It then goes ahead, since one of them may hang.
	lockWait = 10 * time.Second
	// loginRetryDelay gives a Codex that has just renewed the login the time to save it.
	loginRetryDelay = time.Second
)

var (
	errNotLoggedIn = errors.New("not logged in to Codex: run `codex login` with the profile's environment")
	errNoAnswer    = errors.New("no answer from Codex in time: check its connection to its provider")
	errNotRenewed  = errors.New("the login has expired, and the service that renews it cannot be reached")
)

// open starts a Codex that is logged in. A lost login is believed only the second time, because the owner's own Codex
// may have renewed it at the same instant.
func open(ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor) (*conversation, error) {
	c, err := openOnce(ctx, profile, work, supervisor)
	if err == nil || failureOfCall(err) != sdk.FailedLogin {
		return c, err
	}
	select {
	case <-ctx.Done():
		return nil, err
	case <-time.After(loginRetryDelay):
		return openOnce(ctx, profile, work, supervisor)
	}
}

// openOnce holds the lock of the Codex home. Codex renews an expired login as it starts, with a token that works once.
func openOnce(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (*conversation, error) {
	defer lockFolder(ctx, ownersHome(profile), lockWait)()
	c, err := start(ctx, profile, work, supervisor)
	if err != nil {
		return nil, err
	}
	opening, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	defer context.AfterFunc(opening, c.program.Terminate)()
	if err = c.client.initialize(); err == nil {
		err = c.checkLogin()
	}
	switch {
	case err == nil:
		return c, nil
	case errors.Is(opening.Err(), context.DeadlineExceeded):
		err = errNoAnswer
	}
	defer c.close()
	return nil, c.client.explain(err)
}

func (c *conversation) checkLogin() error {
	var login struct {
		Account            struct{ Type string }
		RequiresOpenaiAuth bool
	}
	err := c.client.call("account/read", object{}, &login)
	switch {
	case err != nil && failureOfCall(err) != sdk.FailedLogin:
		return err
	case err != nil && c.hasTokenToRenew():
		return errNotRenewed
	case err != nil:
		return fmt.Errorf("%w (%w)", errNotLoggedIn, err)
	case login.RequiresOpenaiAuth && login.Account.Type == "":
		return errNotLoggedIn
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spending.total.Subscription = login.Account.Type == "chatgpt"
	return nil
}

// hasTokenToRenew reports whether Codex still holds an expired token. It drops one whose renewal was refused, so the
// renewal got no answer.
func (c *conversation) hasTokenToRenew() bool {
	var status struct{ AuthToken string }
	if c.client.call("getAuthStatus", object{"includeToken": true}, &status) != nil {
		return false
	}
	parts := strings.Split(status.AuthToken, ".")
	if len(parts) != 3 {
		return false
	}
	var claims struct{ Exp int64 }
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	return err == nil && json.Unmarshal(payload, &claims) == nil && claims.Exp != 0 && claims.Exp <= time.Now().Unix()
}
