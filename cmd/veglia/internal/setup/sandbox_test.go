package setup

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

// newCommitFixture has an answer for every question but those about the sandbox.
func newCommitFixture(t *testing.T) *fixture {
	f := newFixture(t)
	t.Setenv("CARGO_HOME", "")
	repo := gittest.New(t)
	repo.Commit("README", "Begin")
	f.Chat, f.Dir, f.Preset, f.Tests, f.Schedule = NoChat, repo.Dir, "commit", "-", "daily 02:00"
	return f
}

func allowed(cfg *config.Config, prefix string) (texts []string) {
	for _, rule := range cfg.Jobs[0].Steps[0].Rules.Allow {
		if strings.HasPrefix(rule.Text, prefix) {
			texts = append(texts, rule.Text)
		}
	}
	return texts
}

func TestTheJobMayReachTheRegistriesThatTheOwnersToolsUse(t *testing.T) {
	f := newCommitFixture(t)
	f.programs.Add("npm", `[ "$2" = get ] && echo https://me:dummy-login@NPM.example.org/ || echo '{
  "@shop:registry": "http://127.0.0.1:4873/",
  "init-author-url": "https://blog.example.org"
}'`)
	f.programs.Add("go", `[ "$2" = GOPROXY ] && echo 'https://go.example.org|https://go2.example.org,direct' ||
echo sum.example.org+key`)
	f.programs.Add("pip3", `printf %s "global.extra-index-url='\nhttps://a.example.org/simple'"`)
	f.programs.Add("python3", `echo https://py.example.org/simple https://files.example.org`)
	f.programs.Add("cargo", `echo 'registries.shop.index = "sparse+https://shop.example.org/"
http.proxy = "http://proxy.example.org"'`)
	index := ".cargo/registry/index/index.example.org-1949cf8c6b5b557f"
	require.NoError(t, os.MkdirAll(f.path(index), 0o700))
	f.writeFile(index+"/config.json", `{"dl": "https://static.example.org/crates", "api": "https://api.example.org"}`)

	assert.Equal(t, []string{
		"Network(npm.example.org)", "Network(127.0.0.1:4873)",
		"Network(go.example.org)", "Network(go2.example.org)", "Network(sum.example.org)",
		"Network(py.example.org)", "Network(files.example.org)", "Network(a.example.org)",
		"Network(shop.example.org)", "Network(index.example.org)", "Network(static.example.org)",
	}, allowed(f.mustWrite(), "Network"))
	assert.NotContains(t, f.files()["config.yaml"], "dummy-login")
}

func TestAToolThatFailsAddsNoRegistry(t *testing.T) {
	f := newCommitFixture(t)
	f.programs.Add("npm", "echo see https://help.example.org >&2; exit 1")
	assert.Empty(t, allowed(f.mustWrite(), "Network"))
}

func TestAMachineWithNoSandboxGoesWithoutOnlyIfTheOwnerSaysSo(t *testing.T) {
	for answer, isOff := range map[string]bool{"yes": true, "no": false, "": false} {
		f := newCommitFixture(t)
		f.Sandbox = core.SandboxSupport{Level: core.LevelNone}
		cfg := f.mustWrite(answer, "")
		assert.Contains(t, f.output.String(), "reading your keys")
		assert.Equal(t, isOff, cfg.Jobs[0].Steps[0].Sandbox.Off, answer)
		assert.Equal(t, !isOff, strings.Contains(f.output.String(), "will not start"), answer)
		assert.Empty(t, allowed(cfg, "Local"))
		assert.NotEmpty(t, allowed(cfg, "Bash(git commit"))
	}
}
