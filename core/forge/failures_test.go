package forge_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/forge/forgetest"
	"github.com/veglia-bot/veglia/core/forge/site"
)

const dummyToken = "dummy-token-of-the-test"

func behind(t *testing.T, kind site.Type, apiURL string) forge.Forge {
	return forgeOf(t, "https://git.example.org/o/r",
		config.Forge{Host: "git.example.org", Type: kind, Token: dummyToken, APIURL: apiURL})
}

func serve(t *testing.T, handle http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server
}

func TestAServerThatFailsIsExplained(t *testing.T) {
	t.Parallel()
	for _, one := range []struct {
		status     int
		body, want string
		tries      int32
	}{
		{503, "<html>Down</html>", `git.example.org is failing \(503 Service Unavailable\). Try again later`, 3},
		{500, `{"message": "bad token ` + dummyToken + `"}`, `\(bad token \[secret\]\)`, 3},
		{429, "", "rate limit of git.example.org. Try again in a few minutes", 1},
		{403, `{"message": "You have exceeded a secondary rate limit."}`, "rate limit of git.example.org", 1},
		{200, "<html>Sign in</html>", "does not answer like a forge's API .* type and api_url", 1},
		{200, "{}", "does not answer like a forge's API", 1},
	} {
		for _, kind := range []site.Type{site.GitHub, site.Forgejo} {
			var tries atomic.Int32
			server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				tries.Add(1)
				w.WriteHeader(one.status)
				fmt.Fprint(w, one.body)
			})
			_, err := behind(t, kind, server.URL).Propose(t.Context(), request("a"))
			assert.Regexp(t, one.want, said(t, err))
			assert.NotContains(t, err.Error(), dummyToken)
			assert.Equal(t, one.tries, tries.Load(), one.want)
		}
	}
}

func TestAServerThatCannotBeReachedIsExplained(t *testing.T) {
	t.Parallel()
	dropping := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	_, err := behind(t, site.Gitea, dropping.URL).State(t.Context(), 1)
	assert.Regexp(t, "cannot be reached .* api_url", said(t, err))

	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	_, err = behind(t, site.GitHub, untrusted.URL).State(t.Context(), 1)
	assert.Contains(t, said(t, err), "is not trusted")
}

func TestACallEndsWithItsContextOrItsTimeLimit(t *testing.T) {
	for _, kind := range []site.Type{site.GitHub, site.Gitea} {
		stopped := errors.New("stopped")
		ctx, stop := context.WithCancelCause(t.Context())
		silent := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			stop(stopped)
			<-r.Context().Done()
		})
		assert.Equal(t, stopped, behind(t, kind, silent.URL).Close(ctx, 1))

		err := forge.WithTimeLimit(behind(t, kind, silent.URL), 50*time.Millisecond).Close(t.Context(), 1)
		assert.Contains(t, said(t, err), "did not answer in time")
	}
}

func TestTheRateLimitSaysWhenItEnds(t *testing.T) {
	t.Parallel()
	gitHub, until := forgetest.GitHub(t), time.Now().Add(time.Hour).Truncate(time.Second)
	repo := gitHub.NewRepo(t)
	gitHub.LimitRate(until)
	_, err := forgeOf(t, repo.CloneURL(), gitHub.Settings()).Propose(t.Context(), request("a"))
	assert.Contains(t, said(t, err), "rate limit")
	phrase, _ := errors.AsType[core.Phrase](err)
	assert.Contains(t, phrase.Vars, core.Var{Name: "Until", Time: time.Unix(until.Unix(), 0)})
}

func TestATokenFollowsNoRedirectToAnotherServer(t *testing.T) {
	t.Parallel()
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) })
	moved := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
	})
	for _, kind := range []site.Type{site.GitHub, site.Gitea} {
		_, err := behind(t, kind, moved.URL).Propose(t.Context(), request("a"))
		assert.Contains(t, said(t, err), "redirects to "+other.URL)
	}
}

func TestAWriteThatARedirectWouldDropFails(t *testing.T) {
	t.Parallel()
	p := newProject(t, forgetest.GitHub(t).Server, "a")
	opened := propose(t, p.forge(t), request("a"))
	on := p.forge(t, through(t, p.server, func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
		if r.Method == http.MethodPatch {
			http.Redirect(w, r, r.URL.Path, http.StatusMovedPermanently)
			return
		}
		onward.ServeHTTP(w, r)
	}))
	assert.Contains(t, said(t, on.Close(t.Context(), opened.Number)), "redirects")
}

func TestATokenIsNotSentUnencryptedUnlessTheConfigSaysSo(t *testing.T) {
	t.Parallel()
	settings := config.Forge{Host: "git.example.org", Type: site.Gitea, Token: dummyToken}
	_, err := forge.TokenOf(t.Context(), forgeOf(t, "http://git.example.org/o/r", settings))
	assert.Contains(t, said(t, err), "The token would reach http://git.example.org unencrypted")

	settings.APIURL = "http://git.example.org"
	token, err := forge.TokenOf(t.Context(), forgeOf(t, "http://git.example.org/o/r", settings))
	require.NoError(t, err)
	assert.Equal(t, dummyToken, token)
}
