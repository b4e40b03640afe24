package forge_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/forge/forgetest"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
	"github.com/veglia-bot/veglia/locales"
)

func TestGitea(t *testing.T) {
	t.Parallel()
	conform(t, forgetest.Gitea(t))
}

func TestGitHub(t *testing.T) {
	t.Parallel()
	conform(t, forgetest.GitHub(t).Server)
}

// project is a repository with the branches below. A push to Gitea is slow, so tests that can do so share one.
type project struct {
	*forgetest.Repo
	server   *forgetest.Server
	checkout gittest.Repo
}

const oddBranch = "veglia/città#1&a=b%2F+c"

var branches = []string{"veglia/1", "veglia/2", "veglia/3", "veglia/4", "veglia/5", "veglia/6", oddBranch}

func newProject(t *testing.T, server *forgetest.Server, branches ...string) project {
	p := project{Repo: server.NewRepo(t), server: server}
	p.checkout = p.Checkout()
	p.checkout.Commit("fix", "Fix it")
	push := []string{"push", "origin"}
	for _, branch := range branches {
		push = append(push, "HEAD:refs/heads/"+branch)
	}
	p.Git(p.checkout, push...)
	return p
}

func (p project) forge(t *testing.T, change ...func(*config.Forge)) forge.Forge {
	settings := p.server.Settings()
	for _, apply := range change {
		apply(&settings)
	}
	return forgeOf(t, p.CloneURL(), settings)
}

func forgeOf(t *testing.T, remoteURL string, settings ...config.Forge) forge.Forge {
	found, err := forge.For(remoteURL, settings, nil)
	require.NoError(t, err)
	return found
}

func (p project) pullsOf(branch string) (pulls []forgetest.PullRequest) {
	for _, pull := range p.PullRequests() {
		if pull.Branch == branch {
			pulls = append(pulls, pull)
		}
	}
	return pulls
}

func request(branch string) forge.PullRequest {
	return forge.PullRequest{Branch: branch, Base: "main", Title: "Fix it", Body: "The tests pass."}
}

func propose(t *testing.T, on forge.Forge, request forge.PullRequest) forge.Opened {
	t.Helper()
	opened, err := on.Propose(t.Context(), request)
	require.NoError(t, err)
	require.NotZero(t, opened.Number)
	return opened
}

func stateOf(t *testing.T, on forge.Forge, opened forge.Opened) forge.State {
	t.Helper()
	state, err := on.State(t.Context(), opened.Number)
	require.NoError(t, err)
	return state
}

// said is what the owner reads of an error.
func said(t *testing.T, err error) string {
	t.Helper()
	phrase, ok := errors.AsType[core.Phrase](err)
	require.True(t, ok, "%v is no phrase", err)
	return locales.For(core.Preferences{Language: locales.English}).Say(phrase)
}

// through puts a proxy under a path before the server. intercept gets each request, and the handler that passes it on.
func through(t *testing.T, server *forgetest.Server, intercept func(http.ResponseWriter, *http.Request, http.Handler),
) func(*config.Forge) {
	onward := http.StripPrefix("/forge", httputil.NewSingleHostReverseProxy(server.URL))
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { intercept(w, r, onward) })
	return func(settings *config.Forge) {
		settings.APIURL = strings.Replace(settings.APIURL, server.URL.String(), proxy.URL+"/forge", 1)
	}
}

func conform(t *testing.T, server *forgetest.Server) {
	shared := newProject(t, server, branches...)
	for _, part := range []struct {
		name string
		test func(*testing.T, project)
	}{
		{"a pull request is opened, updated and closed", opensUpdatesAndCloses},
		{"any text and any branch's name arrive", takesAnyText},
		{"a lost answer doubles nothing", survivesALostAnswer},
		{"calls at the same time double nothing", survivesARace},
		{"a fork's branch of the same name is left alone", leavesForksAlone},
		{"the oldest of many is found", findsTheOldest},
		{"each refusal names its fix", explainsRefusals},
		{"a merged one stays merged", tellsOfAMerge},
		{"a renamed repository is followed, and an archived one refuses", followsARename},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(t, shared) })
	}
}

func opensUpdatesAndCloses(t *testing.T, p project) {
	on, asked := p.forge(t), request("veglia/1")
	opened := propose(t, on, asked)
	want := forgetest.PullRequest{
		Number: opened.Number, Page: opened.Page, IsOpen: true,
		Branch: "veglia/1", Base: "main", Title: "Fix it", Body: "The tests pass.",
	}
	assert.Equal(t, []forgetest.PullRequest{want}, p.pullsOf("veglia/1"))
	assert.Equal(t, forge.State{IsOpen: true}, stateOf(t, on, opened))

	asked.Title, asked.Body, want.Title, want.Body = "Fix it better", "", "Fix it better", ""
	assert.Equal(t, opened, propose(t, on, asked))
	assert.Equal(t, []forgetest.PullRequest{want}, p.pullsOf("veglia/1"))

	require.NoError(t, on.Close(t.Context(), opened.Number))
	require.NoError(t, on.Close(t.Context(), opened.Number))
	want.IsOpen = false
	assert.Equal(t, []forgetest.PullRequest{want}, p.pullsOf("veglia/1"))
	assert.Zero(t, stateOf(t, on, opened))
	assert.NotEqual(t, opened.Number, propose(t, on, asked).Number, "a closed one is not used again")
}

func takesAnyText(t *testing.T, p project) {
	on, asked := p.forge(t), request(oddBranch)
	asked.Title = "Two\nlines " + strings.Repeat("語", 300)
	asked.Body = "Start\n\n\x00\xff" + strings.Repeat("x", 100_000) + "\nVerified."
	opened := propose(t, on, asked)
	pull := p.pullsOf(oddBranch)[0]
	assert.Regexp(t, `^Two.{1,3}lines 語語`, pull.Title)
	assert.True(t, strings.HasPrefix(pull.Body, "Start\n\n") && strings.HasSuffix(pull.Body, "x\nVerified."))
	assert.NotContains(t, pull.Body, "\x00")

	asked.Title = " "
	assert.Equal(t, opened, propose(t, on, asked))
	assert.Equal(t, oddBranch, p.pullsOf(oddBranch)[0].Title)
}

func survivesALostAnswer(t *testing.T, p project) {
	var creations atomic.Int32
	on := p.forge(t, through(t, p.server, func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
		if r.Method == http.MethodPost && creations.Add(1) == 1 {
			onward.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		onward.ServeHTTP(w, r)
	}))
	opened := propose(t, on, request("veglia/2"))
	require.Len(t, p.pullsOf("veglia/2"), 1)
	assert.Equal(t, p.pullsOf("veglia/2")[0].Number, opened.Number)
	assert.EqualValues(t, 1, creations.Load())
}

func survivesARace(t *testing.T, p project) {
	var other forge.Opened
	var once sync.Once
	on := p.forge(t, through(t, p.server, func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
		if r.Method == http.MethodPost {
			once.Do(func() { other, _ = p.forge(t).Propose(t.Context(), request("veglia/3")) })
		}
		onward.ServeHTTP(w, r)
	}))
	opened := propose(t, on, request("veglia/3"))
	once.Do(func() {})
	assert.Equal(t, other.Number, opened.Number)
	assert.Len(t, p.pullsOf("veglia/3"), 1)
}

func leavesForksAlone(t *testing.T, p project) {
	p.ProposeFromFork("veglia/4")
	before := p.PullRequests()
	assert.Equal(t, len(before)+1, propose(t, p.forge(t), request("veglia/4")).Number)
	assert.Equal(t, before, p.PullRequests()[:len(before)])
}

func findsTheOldest(t *testing.T, p project) {
	before := p.PullRequests()
	require.Greater(t, len(before), 4)
	assert.Equal(t, p.pullsOf("veglia/1")[1].Number, propose(t, p.forge(t), request("veglia/1")).Number)
	assert.Len(t, p.PullRequests(), len(before))
}

func explainsRefusals(t *testing.T, p project) {
	failure := func(on forge.Forge, branch string) string {
		_, err := on.Propose(t.Context(), request(branch))
		text := said(t, err)
		assert.NotRegexp(t, p.server.Token+"|"+p.server.ReadingToken+"|expired-token", text+err.Error())
		return text
	}
	withToken := func(token string) forge.Forge { return p.forge(t, func(s *config.Forge) { s.Token = token }) }
	expired, reading := withToken("expired-token"), withToken(p.server.ReadingToken)
	assert.Regexp(t, "refuses the token.* Make a token .* under forges", failure(expired, "veglia/5"))
	assert.Regexp(t, "may not do this in .*/owner/app.* Make a token", failure(reading, "veglia/5"))
	assert.Regexp(t, "refused the pull request .* both of its branches", failure(p.forge(t), "not-pushed"))
	missing := forgeOf(t, p.server.URL.String()+"/owner/missing.git", p.server.Settings())
	assert.Regexp(t, "/owner/missing was not found .* Give the token access", failure(missing, "veglia/5"))
	assert.Contains(t, said(t, p.forge(t).Close(t.Context(), 999)), "has no pull request 999")
	assert.Empty(t, p.pullsOf("veglia/5"))

	page, err := forge.Check(t.Context(), p.CloneURL(), []config.Forge{p.server.Settings()}, nil)
	assert.NoError(t, err)
	assert.Equal(t, p.server.URL.String()+"/owner/"+p.Name, page)
}

func tellsOfAMerge(t *testing.T, p project) {
	on := p.forge(t)
	opened := propose(t, on, request("veglia/6"))
	p.Merge(opened.Number)
	tip, _, _ := strings.Cut(p.Git(p.checkout, "ls-remote", "origin", "refs/heads/main"), "\t")
	require.NoError(t, on.Close(t.Context(), opened.Number))
	assert.Equal(t, forge.State{IsMerged: true, MergeCommit: tip}, stateOf(t, on, opened))
}

func followsARename(t *testing.T, shared project) {
	p := newProject(t, shared.server, "veglia/1")
	on, oldURL := p.forge(t), p.CloneURL()
	p.Rename("renamed")
	opened := propose(t, on, request("veglia/1"))
	assert.Contains(t, opened.Page, "/owner/renamed/")
	require.NoError(t, on.Close(t.Context(), opened.Number))
	assert.False(t, p.PullRequests()[0].IsOpen)

	p.Archive()
	_, err := on.Propose(t.Context(), request("veglia/1"))
	assert.Contains(t, said(t, err), "takes no pull requests")
	_, err = forge.Check(t.Context(), oldURL, []config.Forge{p.server.Settings()}, nil)
	assert.Contains(t, said(t, err), "takes no pull requests")
}
