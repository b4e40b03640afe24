package gitdoor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/sandbox/internal/quote"
	"github.com/veglia-bot/veglia/core/sandbox/internal/repos"
	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/git"
)

// transportSettings are the owner's settings that a gate gets. Some servers' hooks want to know the user.
const transportSettings = `credential http ssh protocol safe user lfs core.sshCommand core.askPass core.gitProxy
	transfer.fsckObjects fetch.fsckObjects fetch.*.skipList`

// remoteSettings are those of the remote itself.
const remoteSettings = `remote.*.uploadPack remote.*.receivePack remote.*.proxy remote.*.proxyAuthMethod remote.*.vcs
	remote.*.promisor remote.*.lfsUrl remote.*.lfsPushUrl`

var objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// gate is a bare repository whose remote origin is one address.
type gate struct {
	*session
	address address
	dir     string
}

func (s *session) openGate(to address) (*gate, error) {
	for _, file := range s.repo.Owners().LoginFiles(s.Home) {
		if s.IsRunsFile(file) {
			return nil, fmt.Errorf("the owner's login is not used, since this run can change %s", file)
		}
	}
	g := &gate{session: s, address: to, dir: filepath.Join(s.folder, "git")}
	all := s.repo.Settings
	own := git.Settings{
		git.NewSetting("core.repositoryFormatVersion", "1"), git.NewSetting("core.bare", "true"),
		git.NewSetting("core.hooksPath", os.DevNull),
		// Git would otherwise run in the repository that lends its objects, to list that one's refs.
		git.NewSetting("core.alternateRefsCommand", "cat "+quote.Words(g.path("tips"))+" #"),
		git.NewSetting("core.commitGraph", "false"),
		// The sparse walk may send objects that the remote has, and that a gate for a push therefore lacks.
		git.NewSetting("pack.useSparse", "false"),
		// What a fetch brings stays in packs, which are handed on as they are.
		git.NewSetting("fetch.unpackLimit", "1"),
		git.NewSetting("gc.auto", "0"), git.NewSetting("maintenance.auto", "false"),
		git.NewSetting("lfs.storage", "lfs"), git.NewSetting("lfs.skipDownloadErrors", "false"),
		git.NewSetting("lfs.fetchInclude", ""), git.NewSetting("lfs.fetchExclude", ""),
		git.NewSetting("remote.origin.url", to.actual),
	}
	own = append(own, all.Named("extensions.objectFormat")...)
	for _, one := range all.Named(remoteSettings) {
		if one.Subsection == to.remote {
			one.Subsection = "origin"
			own = append(own, one)
		}
	}
	var err error
	for _, folder := range []string{"objects/info", "objects/pack", "refs"} {
		err = errors.Join(err, os.MkdirAll(g.path(folder), 0o700))
	}
	for name, text := range map[string]string{
		"HEAD": "ref: refs/heads/main\n", "config": own.Text(), "tips": "",
		"global": slices.Concat(s.repo.LFS, all.Named(transportSettings)).Text(),
	} {
		err = errors.Join(err, g.write(name, text))
	}
	if !to.forPush {
		err = errors.Join(err, g.write("objects/info/alternates", s.repo.Objects()+"\n"))
	}
	return g, err
}

func (g *gate) path(name string) string { return filepath.Join(g.dir, name) }

func (g *gate) write(name, text string) error { return os.WriteFile(g.path(name), []byte(text), 0o600) }

// git runs git in the gate, and gives its output. What it tells its user goes to the caller.
func (g *gate) git(input string, args ...string) (string, error) {
	return g.run(Command{Args: append([]string{"git"}, args...)}, input)
}

func (g *gate) run(command Command, input string) (string, error) {
	command.Dir = g.dir
	command.Env = []string{
		"GIT_DIR=" + g.dir, "GIT_CONFIG_GLOBAL=" + g.path("global"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_NO_LAZY_FETCH=1",
	}
	output, told, err := g.capture(g.Outside, command, input)
	// If the caller is gone, so is whoever would read this.
	_, _ = io.WriteString(g.caller.Stderr, g.masked(told))
	return output, err
}

// masked removes the owner's credentials from what git said.
func (g *gate) masked(text string) string {
	text = credential.WithoutLogins(text)
	for _, secret := range repos.Secrets(g.repo.Settings) {
		// A shorter one would garble other words.
		if len(secret) >= 6 {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

const shallowFile = `"$(git rev-parse --git-path shallow)"`

// learnHistory tells the gate which commits the repository has, and where its history is cut off. It gives the latter.
func (g *gate) learnHistory() (shallow string, _ error) {
	listing, err := g.inside("", "sh", "-c",
		`git for-each-ref --format='%(objectname)' && echo - && { cat `+shallowFile+` 2>/dev/null || :; }`)
	if err != nil {
		return "", err
	}
	tips, shallow, _ := strings.Cut(listing, "-")
	if shallow = onlyIDs(shallow); shallow != "" {
		err = g.write("shallow", shallow)
	}
	return shallow, errors.Join(err, g.write("tips", onlyIDs(tips)))
}

func onlyIDs(text string) string {
	var kept strings.Builder
	for word := range strings.FieldsSeq(text) {
		if objectID.MatchString(word) {
			kept.WriteString(word + "\n")
		}
	}
	return kept.String()
}
