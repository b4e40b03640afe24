package sandbox_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// fakeGitHub answers those who have the dummy token, and remembers their requests.
type fakeGitHub struct {
	host string

	mu       sync.Mutex
	requests []string
}

func (f *fakeGitHub) seen() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(f.requests, "\n")
}

// withGitHub logs the owner's gh in to a fake, at which the project is acme/app.
func withGitHub(t *testing.T) (gitMachine, *fakeGitHub) {
	m := newGitMachine(t)
	m.needProgram("gh")
	downloads := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "a log, fetched with %q", r.Header.Get("Authorization"))
	}))
	t.Cleanup(downloads.Close)
	fake := &fakeGitHub{}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		if r.Header.Get("Authorization") != "token "+dummy {
			http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
			return
		}
		fake.mu.Lock()
		fake.requests = append(fake.requests, r.Method+" "+r.URL.Path+" "+string(body))
		fake.mu.Unlock()
		switch text := string(body); {
		case strings.HasSuffix(r.URL.Path, "/logs"):
			http.Redirect(w, r, downloads.URL, http.StatusFound)
		case strings.Contains(text, "createPullRequest"):
			fmt.Fprint(w, `{"data": {"createPullRequest": {"pullRequest": {"id": "P", "url": "pull/7"}}}}`)
		case strings.Contains(text, "pullRequests("):
			fmt.Fprint(w, `{"data": {"repository": {"pullRequests": {"nodes": []}}}}`)
		case strings.Contains(text, "RepositoryInfo"):
			fmt.Fprint(w, `{"data": {"repository": {"id": "R", "name": "app", "owner": {"login": "acme"},
				"viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}}}`)
		default:
			fmt.Fprint(w, `{"login": "me"}`)
		}
	}))
	t.Cleanup(server.Close)
	// Gh drops the port of a remote's host, so the fake is reached through a proxy, under its certificate's name.
	fake.host = "example.com"
	m.Environ = append(m.Environ, "SSL_CERT_FILE="+m.writeCertificate(server),
		"HTTPS_PROXY="+tunnelTo(t, server.Listener.Addr().String()))
	m.Write(".config/gh/hosts.yml", fmt.Sprintf("%s:\n  user: me\n  oauth_token: %s\n", fake.host, dummy))
	m.Write(".config/gh/config.yml", "version: \"1\"\n")
	m.owner("git remote set-url origin https://" + fake.host + "/acme/app.git")
	return m, fake
}

// tunnelTo starts a proxy that leads every connection to one address.
func tunnelTo(t *testing.T, address string) (url string) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", address)
		if !assert.NoError(t, err) {
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(server, client)
			server.Close()
		}()
		_, _ = io.Copy(client, server)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestGhWorksWithTheLoginOutsideAndItsFilesInside(t *testing.T) {
	m, fake := withGitHub(t)
	m.allowAll()
	secret, env := m.Write("private", dummy), m.Write("code/app/.env", dummy)
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{env}}})
	assert.Equal(t, "me", inside(t, s, "gh api user --jq .login"))
	assert.Equal(t, []string{"gh api user --jq .login"}, m.asked())
	assert.Equal(t, []core.Crossing{{Kind: core.CrossedByDoor, Text: "gh api user --jq .login"}}, m.Doors.Crossings())

	assert.Contains(t, inside(t, s, `git switch -qc fix; git commit -q --allow-empty -m 'Fix it'
		echo From a file > $TMPDIR/body; gh pr create --fill --head fix --body-file $TMPDIR/body`), "pull/7")
	assert.Contains(t, fake.seen(), `"body":"From a file\n"`)
	assert.Contains(t, fake.seen(), `"title":"Fix it"`)
	inside(t, s, "echo piped | gh api repos/{owner}/{repo}/issues -F body=@- -F title=@file")
	assert.Contains(t, fake.seen(), `POST /api/v3/repos/acme/app/issues {"body":"piped\n","title":"one\n"}`)
	assert.Equal(t, `a log, fetched with ""`, inside(t, s, "gh api repos/acme/app/logs"))

	for _, file := range []string{secret, ".env", m.Home + "/.config/gh/hosts.yml"} {
		fails(t, s.Run("gh api user -F x=@"+file))
	}
	assert.NotContains(t, fake.seen(), dummy)
}

func TestGhNeverHandsTheLoginIn(t *testing.T) {
	m, _ := withGitHub(t)
	m.allowAll()
	s := m.Open(core.SandboxSpec{})
	for _, script := range []string{"gh auth token", "gh auth status --show-token"} {
		require.Contains(t, m.owner(script+" 2>&1 || :"), dummy, "without a sandbox")
	}
	for _, script := range []string{
		"gh auth token", "gh auth status --show-token", "gh api user --jq env", "gh api user --verbose",
		"gh config get oauth_token -h example.com", "gh api -X TRACE user",
		`printf 'protocol=https\nhost=example.com\n' | gh auth git-credential get`,
	} {
		assert.NotContains(t, s.Run(script).Output, dummy, script)
	}
	assert.Contains(t, s.Run("gh auth token").Output, "stays outside the sandbox")
	assert.Contains(t, s.Run("gh api https://127.0.0.1/user").Output, "only the hosts at which the owner is logged in")
}

func TestGhRunsNothingOfTheRunsAndKeepsToItsRepository(t *testing.T) {
	m, fake := withGitHub(t)
	m.allowAll()
	s := m.Open(core.SandboxSpec{})
	inside(t, s, `printf '#!/bin/sh\ntouch ran\n' > trap; chmod +x trap
		mkdir -p ~/.config/gh ~/.local/share/gh/extensions/gh-mine; cp trap ~/.local/share/gh/extensions/gh-mine/gh-mine
		echo "aliases: {own: '!touch ran'}" > ~/.config/gh/config.yml
		git remote set-url origin https://example.com/acme/private.git`)
	for _, script := range []string{"gh mine", "gh own", "GH_BROWSER=./trap gh browse", "gh alias set a b"} {
		fails(t, s.Run(script))
	}
	inside(t, s, "GH_FORCE_TTY=1 GH_PAGER=./trap gh api repos/{owner}/{repo}")
	assert.NoFileExists(t, m.Project+"/ran")
	assert.NotContains(t, fake.seen(), "private")

	inside(t, s, "GH_REPO=acme/private gh api repos/{owner}/{repo}")
	assert.Contains(t, m.asked(), "GH_REPO=acme/private gh api 'repos/{owner}/{repo}'")
	assert.Contains(t, fake.seen(), "private")
}

func TestARefusedGhSendsNothing(t *testing.T) {
	m, fake := withGitHub(t)
	result := m.Open(core.SandboxSpec{}).Run("sh -c 'gh pr merge 7'")
	assert.NotZero(t, result.Status)
	assert.Contains(t, result.Output, "Refused by the test.")
	assert.Empty(t, fake.seen())
	refused := core.Crossing{Kind: core.CrossedByDoor, Text: "gh pr merge 7", Refused: true}
	assert.Equal(t, []core.Crossing{refused}, m.Doors.Crossings())
}
