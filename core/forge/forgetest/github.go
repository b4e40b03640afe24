package forgetest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/forge/site"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

const (
	gitHubAPIPath = "/api/v3"
	// gitHubAPIVersion is the one that the fake follows. The next has no merge_commit_sha.
	gitHubAPIVersion = "2022-11-28"
	documentation    = "https://docs.github.com/rest"
)

// FakeGitHub is laid out like GitHub Enterprise Server. It has real git repositories, and the part of the API that is
// about pull requests. Any other request to the API fails the test.
type FakeGitHub struct {
	*Server
	t           testing.TB
	description *description
	// folder holds the bare repositories. It is a repository only so that it can run git.
	folder gittest.Repo

	mu sync.Mutex
	// byName also has each repository under its former names.
	byName       map[string]*gitHubRepo
	limitedUntil time.Time
}

// GitHub starts a fake.
func GitHub(t testing.TB) *FakeGitHub {
	t.Helper()
	described, err := loadDescription()
	require.NoError(t, err)
	g := &FakeGitHub{t: t, description: described, folder: gittest.New(t), byName: map[string]*gitHubRepo{}}
	routes := http.NewServeMux()
	for route, handle := range map[string]gitHubHandler{
		"GET /repos/{owner}/{repo}":                       g.getRepo,
		"GET /repos/{owner}/{repo}/pulls":                 g.listPulls,
		"POST /repos/{owner}/{repo}/pulls":                g.createPull,
		"GET /repos/{owner}/{repo}/pulls/{pull_number}":   g.getPull,
		"PATCH /repos/{owner}/{repo}/pulls/{pull_number}": g.updatePull,
	} {
		routes.Handle(strings.Replace(route, " ", " "+gitHubAPIPath, 1), g.checked(route, handle))
	}
	routes.HandleFunc(gitHubAPIPath+"/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the fake GitHub has no %s %s", r.Method, r.URL.Path)
		http.NotFound(w, r)
	})
	routes.HandleFunc("/"+Owner+"/{repo}/{rest...}", g.serveGit)
	web := httptest.NewUnstartedServer(routes)
	address := &url.URL{Scheme: "http", Host: web.Listener.Addr().String()}
	g.Server = &Server{
		Type: site.GitHub, URL: address, apiURL: address.String() + gitHubAPIPath, admin: g,
		Token: "ghp_" + rand.Text(), ReadingToken: "ghp_" + rand.Text(), gitPassword: rand.Text(),
	}
	web.Start()
	t.Cleanup(web.Close)
	return g
}

// LimitRate refuses every request to the API until an instant, as GitHub does once a token's quota is used up.
func (g *FakeGitHub) LimitRate(until time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limitedUntil = until
}

// object is JSON that is about to be encoded.
type object = map[string]any

type gitHubHandler func(repo *gitHubRepo, r *http.Request, body []byte) (status int, answer any)

func (g *FakeGitHub) checked(route string, handle gitHubHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.NotEmpty(g.t, r.UserAgent(), "GitHub requires a User-Agent")
		assert.Equal(g.t, gitHubAPIVersion, cmp.Or(r.Header.Get("X-GitHub-Api-Version"), gitHubAPIVersion))
		status, answer := g.answer(w.Header(), r, body, handle)
		text, err := json.Marshal(answer)
		assert.NoError(g.t, err)
		if g.description != nil {
			assert.NoError(g.t, g.description.checkRequest(route, r.URL.Query(), body), "the request %s", route)
			assert.NoError(g.t, g.description.checkResponse(route, status, text), "the response to %s", route)
		}
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(text)
	}
}

func (g *FakeGitHub) answer(header http.Header, r *http.Request, body []byte, handle gitHubHandler) (int, any) {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	repo, writes := g.byName[r.PathValue("repo")], r.Method != http.MethodGet
	switch {
	case token != "" && token != g.Token && token != g.ReadingToken:
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case time.Now().Before(g.limitedUntil):
		header.Set("X-RateLimit-Remaining", "0")
		header.Set("X-RateLimit-Reset", strconv.FormatInt(g.limitedUntil.Unix(), 10))
		return refuse(http.StatusForbidden, "API rate limit exceeded for user ID 1.")
	case token == "" || repo == nil || r.PathValue("owner") != Owner:
		return refuse(http.StatusNotFound, "Not Found")
	case repo.name != r.PathValue("repo"):
		header.Set("Location", strings.Replace(r.URL.RequestURI(), "/"+r.PathValue("repo"), "/"+repo.name, 1))
		return refuse(http.StatusMovedPermanently, "Moved Permanently")
	case writes && token != g.Token:
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	case writes && repo.isArchived:
		return refuse(http.StatusForbidden, "Repository was archived so is read-only.")
	}
	return handle(repo, r, body)
}

func refuse(status int, message string) (int, any) {
	return status, object{"message": message, "documentation_url": documentation}
}

func (g *FakeGitHub) serveGit(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); password != g.gitPassword {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	g.mu.Lock()
	repo := g.byName[strings.TrimSuffix(r.PathValue("repo"), ".git")]
	g.mu.Unlock()
	if repo == nil {
		http.NotFound(w, r)
		return
	}
	// CGI cannot take a body in chunks, but git reads its input to the end when it is given no length.
	r.URL.Path, r.TransferEncoding = "/"+filepath.Base(repo.bare)+"/"+r.PathValue("rest"), nil
	backend := g.folder.Command()
	(&cgi.Handler{
		Path: backend.Path, Args: []string{"http-backend"}, Dir: g.folder.Dir, Stderr: os.Stderr,
		Env: append(backend.Env, "GIT_PROJECT_ROOT="+g.folder.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+Owner),
	}).ServeHTTP(w, r)
}
