package forgetest

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/forge/site"
)

// giteaPatience allows for a busy machine. On an idle one, Gitea starts in a few seconds.
const giteaPatience = 2 * time.Minute

// giteaSettings turn off whatever would reach the network, or slow the start. A page of results holds only two, so that
// a client which reads only the first is found out.
const giteaSettings = `
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %s
ROOT_URL = %s/
LOCAL_ROOT_URL = %[2]s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 2
[i18n]
LANGS = en-US
NAMES = English
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
[mirror]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
`

// Gitea starts the gitea program on the PATH, with a database of its own. Without one it calls Lacks.
func Gitea(t testing.TB) *Server {
	t.Helper()
	program, err := exec.LookPath("gitea")
	if err != nil {
		Lacks(t, "gitea on the PATH")
	}
	folder := t.TempDir()
	settings := filepath.Join(folder, "app.ini")
	prepare := func(args ...string) *exec.Cmd {
		command := exec.Command(program, append([]string{"--config", settings, "--work-path", folder}, args...)...)
		command.Dir, command.Env = folder, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder, "USER=gitea"}
		return command
	}
	var address *url.URL
	// Another test may take the port first. Gitea can be handed a socket instead, but it then ends its parent process.
	for tries := 1; ; tries++ {
		address = freeAddress(t)
		require.NoError(t, os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, address.Port(), address), 0o600))
		if serve(t, prepare("web"), address) {
			break
		}
		require.Less(t, tries, 3, "Gitea did not start")
	}

	password := rand.Text()
	outputOf(t, prepare("admin", "user", "create", "--username", Owner, "--password", password,
		"--email", "owner@example.org", "--must-change-password=false"))
	api, err := gitea.NewClient(address.String(), gitea.SetBasicAuth(Owner, password))
	require.NoError(t, err)
	token := func(name string, scope gitea.AccessTokenScope) string {
		made, _, err := api.CreateAccessToken(
			gitea.CreateAccessTokenOption{Name: name, Scopes: []gitea.AccessTokenScope{scope}})
		require.NoError(t, err)
		return made.Token
	}
	server := &Server{
		Type: site.Gitea, URL: address, apiURL: address.String(), gitPassword: token("git", "all"),
		Token: token("veglia", "write:repository"), ReadingToken: token("reader", "read:repository"),
	}
	// A token is checked much faster than a password.
	api, err = gitea.NewClient(address.String(), gitea.SetToken(server.gitPassword))
	require.NoError(t, err)
	server.admin = giteaAdmin{api}
	return server
}

func freeAddress(t testing.TB) *url.URL {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return &url.URL{Scheme: "http", Host: listener.Addr().String()}
}

// serve starts Gitea's server, and reports whether it came to listen before it ended.
func serve(t testing.TB, web *exec.Cmd, address *url.URL) bool {
	t.Helper()
	var log strings.Builder
	web.Stdout, web.Stderr, web.WaitDelay = &log, &log, time.Second
	stop, ended := startGroup(t, web), make(chan struct{})
	go func() {
		// It is killed, so its status says nothing.
		_ = web.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		select {
		case <-ended:
		default:
			stop()
			<-ended
		}
		if t.Failed() {
			t.Logf("Gitea's log:\n%s", &log)
		}
	})
	for deadline := time.After(giteaPatience); ; {
		select {
		case <-ended:
			return false
		case <-deadline:
			require.FailNow(t, "Gitea does not listen")
		case <-time.After(50 * time.Millisecond):
		}
		if connection, err := net.Dial("tcp", address.Host); err == nil {
			return connection.Close() == nil
		}
	}
}

type giteaAdmin struct{ api *gitea.Client }

func (a giteaAdmin) create(t testing.TB, name string) {
	_, _, err := a.api.CreateRepo(gitea.CreateRepoOption{Name: name, Private: true, DefaultBranch: "main"})
	require.NoError(t, err)
}

func (a giteaAdmin) rename(t testing.TB, name, newName string) {
	_, _, err := a.api.EditRepo(Owner, name, gitea.EditRepoOption{Name: &newName})
	require.NoError(t, err)
}

func (a giteaAdmin) archive(t testing.TB, name string) {
	_, _, err := a.api.EditRepo(Owner, name, gitea.EditRepoOption{Archived: new(true)})
	require.NoError(t, err)
}

func (a giteaAdmin) list(t testing.TB, name string) (all []PullRequest) {
	for page := 1; ; page++ {
		pulls, _, err := a.api.ListRepoPullRequests(Owner, name,
			gitea.ListPullRequestsOptions{State: gitea.StateAll, ListOptions: gitea.ListOptions{Page: page}})
		require.NoError(t, err)
		if len(pulls) == 0 {
			return all
		}
		for _, pull := range pulls {
			all = append(all, PullRequest{
				Number: int(pull.Index), Branch: pull.Head.Name, Base: pull.Base.Ref, Page: pull.HTMLURL,
				Title: pull.Title, Body: pull.Body, IsOpen: pull.State == gitea.StateOpen, IsMerged: pull.HasMerged,
			})
		}
	}
}

func (a giteaAdmin) merge(t testing.TB, name string, number int) string {
	// Gitea refuses until it has checked, in the background, that the branches merge.
	require.Eventually(t, func() bool {
		isMerged, _, _ := a.api.MergePullRequest(Owner, name, int64(number),
			gitea.MergePullRequestOption{Style: gitea.MergeStyleMerge})
		return isMerged
	}, giteaPatience, 100*time.Millisecond, "Gitea did not merge")
	pull, _, err := a.api.GetPullRequest(Owner, name, int64(number))
	require.NoError(t, err)
	return *pull.MergedCommitID
}

func (a giteaAdmin) proposeFromFork(t testing.TB, name, branch string) {
	organisation := "forks-of-" + name
	_, _, err := a.api.CreateOrg(gitea.CreateOrgOption{Name: organisation})
	require.NoError(t, err)
	_, _, err = a.api.CreateFork(Owner, name, gitea.CreateForkOption{Organization: &organisation})
	require.NoError(t, err)
	_, _, err = a.api.CreatePullRequest(Owner, name,
		gitea.CreatePullRequestOption{Head: organisation + ":" + branch, Base: "main", Title: "From a fork"})
	require.NoError(t, err)
}
