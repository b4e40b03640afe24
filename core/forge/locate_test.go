package forge_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/forge/forgetest"
	"github.com/veglia-bot/veglia/core/forge/site"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

// Each token names its entry. No test here makes a call with one.
var configured = []config.Forge{
	{Host: "github.com", Type: site.GitHub, Token: "public"},
	{Host: "code.example.org", Type: site.GitHub, Token: "enterprise"},
	{Host: "front.example.org", Type: site.GitHub, Token: "front", APIURL: "https://front.example.org"},
	{Host: "git.example.org", Type: site.Gitea, Token: "plain"},
	{Host: "git.example.org:3001", Type: site.Forgejo, Token: "second"},
	{Host: "port.example.org:3000", Type: site.Gitea, Token: "port"},
	{Host: "ssh.example.org", Type: site.Gitea, Token: "path", APIURL: "https://example.org/gitea/api/v1"},
}

func located(t *testing.T, remoteURL string, environ ...string) string {
	t.Helper()
	found, err := forge.For(remoteURL, configured, environ)
	require.NoError(t, err)
	page, api := forge.Addresses(found)
	token, _ := forge.TokenOf(t.Context(), found)
	return fmt.Sprint(page, " ", api, " ", token)
}

func TestARemoteGetsItsOwnAPIAndToken(t *testing.T) {
	t.Parallel()
	const gitHub = "https://github.com/o/r https://api.github.com public"
	for remoteURL, want := range map[string]string{
		"git@github.com:o/r.git":              gitHub,
		"https://me:pass@GitHub.com/o/r.git/": gitHub,
		"ssh://git@ssh.github.com:443/o/r":    gitHub,
		"git+ssh://git@github.com/o/r":        gitHub,
		"git://github.com/o/r":                gitHub,
		"git@github.com-work:o/r":             gitHub,
		"http://github.com/o/r":               "http://github.com/o/r https://api.github.com public",

		"git@code.example.org:o/r":       "https://code.example.org/o/r https://code.example.org/api/v3 enterprise",
		"https://front.example.org/o/r":  "https://front.example.org/o/r https://front.example.org/api/v3 front",
		"git@acme.ghe.com:o/r":           "https://acme.ghe.com/o/r https://api.acme.ghe.com ",
		"https://github.example.org/o/r": "https://github.example.org/o/r https://github.example.org/api/v3 ",

		"ssh://git@git.example.org:2222/o/r":  "https://git.example.org/o/r https://git.example.org/ plain",
		"https://git.example.org/a/b/o/r.git": "https://git.example.org/a/b/o/r https://git.example.org/a/b plain",
		"https://git.example.org:3001/o/r":    "https://git.example.org:3001/o/r https://git.example.org:3001 second",
		"git@port.example.org:o/r":            "https://port.example.org:3000/o/r https://port.example.org:3000/ port",
		"ssh://git@ssh.example.org:2222/o/r":  "https://example.org/gitea/o/r https://example.org/gitea path",
		"https://example.org/gitea/o/r":       "https://example.org/gitea/o/r https://example.org/gitea path",

		"https://port.example.org/o/r": "https://port.example.org/o/r  ",
		"https://github.com-x.example.org/o/r": "https://github.com-x.example.org/o/r " +
			"https://github.com-x.example.org/api/v3 ",
		"https://github.com@example.net/o/r":     "https://example.net/o/r  ",
		"https://git.example.org.example.net/o/": "https://git.example.org.example.net/o  ",
		"/srv/github.com:o/r":                    "  ",
	} {
		assert.Equal(t, want, located(t, remoteURL), remoteURL)
	}
	_, err := forge.For("git@github.com:r.git", configured, nil)
	assert.Contains(t, said(t, err), "github.com/r does not end in an owner and a repository's name")
}

func TestWithNoTokenOrNoClientThereIsALink(t *testing.T) {
	t.Parallel()
	for remoteURL, want := range map[string]string{
		"git@github.com:o/r.git":           "https://github.com/o/r/compare/main...veglia/a%231?expand=1",
		"https://me:pass@codeberg.org/o/r": "https://codeberg.org/o/r/compare/main...veglia/a%231",
		"git@gitlab.com:g/sub/r.git": "https://gitlab.com/g/sub/r/-/merge_requests/new?" +
			"merge_request%5Bsource_branch%5D=veglia%2Fa%231&merge_request%5Btarget_branch%5D=main",
		"git@bitbucket.org:o/r.git": "https://bitbucket.org/o/r/pull-requests/new?dest=main&source=veglia%2Fa%231",
		"git@ssh.dev.azure.com:v3/org/p/r": "https://dev.azure.com/org/p/_git/r/pullrequestcreate?" +
			"sourceRef=veglia%2Fa%231&targetRef=main",
		"git@git.sr.ht:~o/r":       "",
		"me@nas.example.org:r.git": "",
		"../r.git":                 "",
		"":                         "",
	} {
		found := forgeOf(t, remoteURL)
		opened, err := found.Propose(t.Context(), request("veglia/a#1"))
		assert.NoError(t, err)
		assert.Equal(t, forge.Opened{Page: want}, opened, remoteURL)
		assert.Contains(t, said(t, found.Close(t.Context(), 1)), "under forges in the config")
	}
}

// installed gives a folder for the PATH in which a real program has some arguments before those that it is given.
func installed(t *testing.T, name, arguments string) (folder string) {
	program, err := exec.LookPath(name)
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	} else if err != nil {
		forgetest.Lacks(t, name)
	}
	folder = t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\n: > '%s/asked'\nexec '%s' %s \"$@\"\n", folder, program, arguments)
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(script), 0o700))
	return folder
}

func TestAnAliasInTheSSHConfigIsFollowed(t *testing.T) {
	settings := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(settings, []byte("Host work\n HostName github.com\n"+
		"Host gitea.home\n HostName git.example.org\nHost gitlab.example.org\n HostName 192.0.2.1\n"), 0o600))
	path := "PATH=" + installed(t, "ssh", "-F "+settings)
	assert.Equal(t, "https://github.com/o/r https://api.github.com public", located(t, "work:o/r.git", path))
	assert.Equal(t, "https://git.example.org/o/r https://git.example.org/ plain", located(t, "gitea.home:o/r", path))
	assert.Equal(t, "https://gitlab.example.org/o/r  ", located(t, "git@gitlab.example.org:o/r", path))
}

func TestTheLoginOfGhIsUsedOnlyForItsHostAndOnlyWhenNeeded(t *testing.T) {
	folder, home := installed(t, "gh", ""), t.TempDir()
	const logins = "%s:\n  user: me\n  oauth_token: %s\n  users: {me: {oauth_token: %[2]s}}\n"
	hosts := fmt.Sprintf(logins, "github.com", "of-public") + fmt.Sprintf(logins, "github.example.org", "of-enterprise")
	require.NoError(t, os.WriteFile(filepath.Join(home, "hosts.yml"), []byte(hosts), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(home, "config.yml"), []byte("version: \"1\"\n"), 0o600))
	environ := []string{
		"PATH=" + folder, "HOME=" + home, "GH_CONFIG_DIR=" + home,
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + home + "/none",
		"GH_ENTERPRISE_TOKEN=of-variable", "GH_HOST=github.example.com",
	}
	tokenOf := func(host string, settings ...config.Forge) string {
		found, err := forge.For("https://"+host+"/o/r", settings, environ)
		require.NoError(t, err)
		token, _ := forge.TokenOf(t.Context(), found)
		return token
	}
	assert.Equal(t, "public", tokenOf("github.com", configured...))
	assert.Empty(t, tokenOf("codeberg.org"))
	assert.NoFileExists(t, filepath.Join(folder, "asked"))

	assert.Equal(t, "of-public", tokenOf("github.com"))
	assert.Equal(t, "of-enterprise", tokenOf("github.example.org"))
	assert.Equal(t, "of-variable", tokenOf("github.example.com"))
	assert.Empty(t, tokenOf("github.example.net"))
}

func TestARemoteIsKnownByItsFullAddress(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	for _, setting := range [][2]string{
		{"url./srv/mirror/.insteadOf", "https://github.com/"}, {"url.git@codeberg.org:.insteadOf", "cb:"},
		{"remote.mirrored.url", "https://github.com/o/r"}, {"remote.short.url", "cb:o/r"},
		{"remote.folder.url", "../r.git"},
		{"remote.fork.url", "https://github.com/o/r"}, {"remote.fork.pushurl", "git@github.com:me/r"},
		{"remote.split.url", "https://github.com/o/r"}, {"remote.split.pushurl", "/srv/r.git"},
	} {
		repo.Git("config", setting[0], setting[1])
	}
	for remote, want := range map[string]string{
		"mirrored": "https://github.com/o/r", "short": "git@codeberg.org:o/r", "folder": "../r.git",
		"fork": "git@github.com:me/r", "split": "https://github.com/o/r", "missing": "",
	} {
		got, err := forge.RemoteURL(t.Context(), git.Trusted{Dir: repo.Dir, Environ: repo.Command().Env}, remote)
		assert.NoError(t, err)
		assert.Equal(t, want, got, remote)
	}
}
