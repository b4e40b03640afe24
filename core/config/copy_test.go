package config_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/forge/site"
	"github.com/veglia-bot/veglia/locales"
)

// oneJob is a config whose one job has these lines, the first of them on line 4. Its dir is app/web.
func oneJob(lines string) string {
	return "jobs:\n  a:\n    dir: app/web\n    " + strings.ReplaceAll(lines, "\n", "\n    ")
}

// repository are the files that make app a checkout.
var repository = []string{"app/.git/HEAD", "", "app/web/index.html", ""}

func TestWhichJobsGetACopyAndHowItLands(t *testing.T) {
	merge := core.CopySettings{Private: true, Land: core.LandMerge}
	review := core.CopySettings{Private: true, Land: core.LandReview}
	for lines, want := range map[string]core.CopySettings{
		"prompt: x\nallow: [Edit]":                        merge,
		"allow: [Edit]":                                   merge,
		"prompt: x\nverify: ''\nbranch:":                  merge,
		"prompt: x\nallow: [Local]":                       review,
		"steps: [{run: ls}, {prompt: x, allow: [Local]}]": review,
		"prompt: x\nallow: [Local]\ncheckout: shared":     {},
		"run: ls":                       {},
		"steps: [{run: ls}, {run: ls}]": {},

		"run: ls\ncheckout: private":  {Private: true, Land: core.LandMerge, IsRequired: true},
		"run: npm update\nland: PR":   {Private: true, Land: core.LandPR, IsRequired: true},
		"prompt: x\nbranch: 1.10":     {Private: true, Land: core.LandMerge, Branch: "1.10", IsRequired: true},
		"prompt: x\nsetup: npm ci":    {Private: true, Land: core.LandMerge, Setup: "npm ci", IsRequired: true},
		"prompt: x\nverify: 'false'":  {Private: true, Land: core.LandMerge, Verify: "false", IsRequired: true},
		"prompt: x\nverify: ! grep x": {Private: true, Land: core.LandMerge, Verify: "! grep x", IsRequired: true},
		"prompt: x\nborrow: []":       {Private: true, Land: core.LandMerge, Borrow: []string{}},
		"prompt: x\nborrow: none":     {Private: true, Land: core.LandMerge, Borrow: []string{}},
		"prompt: x\nborrow: ./a/, ../node_modules, my data, a": {
			Private: true, Land: core.LandMerge, Borrow: []string{"a", "../node_modules", "my data"},
		},
	} {
		cfg := mustLoad(t, oneJob(lines), repository...)
		assert.Equal(t, want, cfg.Jobs[0].Copy, lines)
		assert.Empty(t, cfg.Warnings, lines)
	}
	assert.Equal(t, review, mustLoad(t, "allow: [Local]\n"+oneJob("prompt: x")).Jobs[0].Copy)
}

func TestEachFaultOfACopyOrAForgeHasOneErrorWithItsLineAndFix(t *testing.T) {
	job := func(lines string) string { return oneJob("prompt: x\n" + lines) }
	faults := map[string]string{
		job("land: pull-request"):                     ":5: land: \"pull-request\" is not one of the choices.",
		job("land: Pull Request"):                     "Did you mean pr?",
		job("land: none"):                             "Did you mean review?",
		job("land: merg"):                             "Did you mean merge?",
		job("land: sideways"):                         "Use one of: review, merge, push, pr.",
		job("land: [merge, push]"):                    ":5: land: Expected a single value",
		job("checkout: worktree"):                     "Did you mean private?",
		job("checkout: false"):                        "Did you mean shared?",
		job("branch: origin/main"):                    ":5: branch: Write the name of a local branch alone: main",
		job("branch: refs/heads/dev"):                 "local branch alone: dev",
		job("borrow:\n- a\n- /opt/lib"):               ":7: borrow: Write a path from the job's folder",
		job("borrow: ~/.cache"):                       ":5: borrow: Write a path from the job's folder",
		job("borrow: ../../lib"):                      ":5: borrow: ../../lib is outside the repository",
		job("borrow: a/../../.."):                     "is outside the repository",
		job("borrow: ."):                              `"." cannot be borrowed`,
		job("borrow: ../.git/hooks"):                  "cannot be borrowed",
		job("verify: true"):                           ":5: verify: This key does not take yes or no",
		job("setup: off"):                             ":5: setup: This key does not take yes or no",
		job("verify: [ -f built ]"):                   ":5: verify: YAML takes [ ] for a list",
		job("verify: make test #12"):                  ":5: verify: YAML and the shell both take the #",
		job("verify: make lint\n  make"):              ":6: verify: It is not clear whether this line is a new command",
		job("verify: [{ask: make}]"):                  ":5: verify: These commands run without asking",
		job("verify: |\n  make\n  land: pr"):          ":7: verify: This line would be run as a command",
		oneJob("steps:\n- prompt: x\n  verify: make"): ":6: verify: All the steps of a team share one private copy",
		oneJob("prompt: |\n  Fix it.\n  land: pr"):    ":6: prompt: This line is part of the prompt",

		"forges:\n  https://github.com: {}":            ":2: Under forges, write only a host",
		"forges:\n  git.example.org: {token: abc}":     ":2: git.example.org: Add the key type, with one of: github",
		"forges:\n  gitlab.com: {token: abc}":          ":2: gitlab.com: Veglia opens pull requests only on",
		"forges:\n  example.org: {type: gitlab}":       "Veglia opens pull requests only on",
		"forges:\n  example.org: {type: gitae}":        "Did you mean gitea?",
		"forges:\n  github.com: {api_url: github.com}": ":2: api_url: Write an address",
		"forges:\n  github.com: abc":                   ":2: github.com: Expected lines of the form key: value",
		"forges:\n  github.com:\n  GitHub.com:":        ":3: GitHub.com: Differs from github.com only in case",
		"forges: {github.com: {token: dummy-token}}\nagents: {claude: {env: {T: dummy-token}}}": ":2: T: " +
			"This would hand one of Veglia's own tokens to an agent",
	}
	for _, key := range []string{"branch: main", "borrow: []", "setup: make", "verify: make", "land: merge"} {
		name, _, _ := strings.Cut(key, ":")
		faults[job("checkout: shared\n"+key)] = ":6: " + name + ": This needs a private copy"
	}
	for text, want := range faults {
		if lines := problemsOf(t, text, repository...).Lines(); assert.Len(t, lines, 1, text) {
			assert.Contains(t, lines[0], want, text)
		}
	}
}

func TestABranchIsRefusedExactlyIfGitRefusesIt(t *testing.T) {
	for _, name := range []string{
		"main", "feature/é#1", "a@b", "v1.0", "a.lock.b", "a-", "HEAD", "-a", "/a", "a/", "a//b", ".a", "a/.b", "a.",
		"a..b", "a.lock", "a.lock/b", "a b", "a~1", "a^", "a:b", "a?", "release/*", "a[b", `a\b`, "a@{b",
	} {
		text := oneJob("branch: '" + name + "'")
		if exec.Command("git", "check-ref-format", "--branch", name).Run() == nil {
			assert.Equal(t, name, mustLoad(t, text).Jobs[0].Copy.Branch)
		} else {
			assert.Contains(t, problemsOf(t, text).Error(), ":4: branch: Git does not allow", name)
		}
	}
}

func TestSeveralCommandsUnderVerifyEndAtTheFirstFailure(t *testing.T) {
	for verify, want := range map[string]string{
		" [echo a, echo b]":                                                    "a b <nil>",
		" [echo a, 'false', echo b]":                                           "a exit status 1",
		"\n- 'false'\n- echo a || echo b":                                      "exit status 1",
		"\n- 'false'\n- echo a || echo b && echo c":                            "exit status 1",
		"\n- 'false'\n- echo a; echo b":                                        "exit status 1",
		"\n- false || echo a\n- '! false'\n- echo b;\n- echo":                  "a b <nil>",
		"\n- 'echo a # note'\n- true &\n- cd /\n- pwd":                         "a / <nil>",
		" |\n  echo a\n  (exit 3)\n  echo b":                                   "a exit status 3",
		" |\n  false && echo a\n  echo b":                                      "exit status 1",
		" |\n  for x in a b; do\n    echo $x\n  done\n  echo \\\n    'c\n  d'": "a b c d <nil>",
		" |\n  cat <<END\n  a\n  END\n  echo b\n  cat <<END\n  c\n  END":       "a b c <nil>",
		" 'false; echo a'":                                                     "a <nil>",
	} {
		script := mustLoad(t, oneJob("prompt: x\nverify:"+verify)).Jobs[0].Copy.Verify
		output, err := exec.Command("sh", "-c", script).CombinedOutput()
		assert.Equal(t, want, strings.Join(strings.Fields(fmt.Sprint(string(output), err)), " "), script)
	}
	assert.Equal(t, "npm ci && npm run build",
		mustLoad(t, oneJob("prompt: x\nsetup: [npm ci, npm run build]")).Jobs[0].Copy.Setup)
}

func TestAJobThatNeedsACopyOfNoRepositoryGetsAWarning(t *testing.T) {
	assert.Empty(t, mustLoad(t, oneJob("prompt: x\nborrow: a"), "app/web/a", "").Warnings)
	cfg := mustLoad(t, oneJob("prompt: x\nverify: make\nschedule: daily 02:00"), "app/web/a", "")
	require.Len(t, cfg.Warnings, 1)
	assert.True(t, cfg.Warnings[0].FailsWork)
	assert.Contains(t, locales.For(cfg.Preferences).Say(cfg.Warnings[0].Phrase()),
		":3: dir: "+filepath.Join(filepath.Dir(cfg.Path), "app", "web")+" is not in a git repository")
}

func TestLessCheckingOrAFurtherLandingIsADroppedLimit(t *testing.T) {
	for _, edit := range []struct {
		old, next string
		isDropped bool
	}{
		{"verify: make", "", true}, {"verify: [make, make test]", "verify: make", true},
		{"land: review", "", true}, {"land: pr", "land: merge", true}, {"land: merge", "land: push", true},
		{"", "checkout: shared", true},
		{"", "verify: make", false}, {"verify: make", "verify: npm test", false}, {"land: push", "land: pr", false},
		{"land: merge", "land: review", false}, {"checkout: shared", "land: push", false},
	} {
		old, next := mustLoad(t, oneJob("prompt: x\n"+edit.old)), mustLoad(t, oneJob("prompt: x\n"+edit.next))
		assert.Equal(t, edit.isDropped, old.IsReducedIn(next), "%+v", edit)
	}
}

func TestTheTokensOfForgesAreSecrets(t *testing.T) {
	t.Setenv("FORGE_TOKEN", "from-a-variable")
	cfg := mustLoad(t, `
worker: {dirs: [.], agents: [claude]}
forges:
  GitHub.com:
  codeberg.org: {token: "${FORGE_TOKEN}"}
  127.0.0.1:3000: {type: gitea, token: written-out, api_url: "http://127.0.0.1:3000/"}`)
	assert.Equal(t, []config.Forge{
		{Host: "github.com", Type: site.GitHub},
		{Host: "codeberg.org", Type: site.Forgejo, Token: "from-a-variable"},
		{Host: "127.0.0.1:3000", Type: site.Gitea, Token: "written-out", APIURL: "http://127.0.0.1:3000"},
	}, cfg.Forges)
	assert.Equal(t, "[secret] [secret]", cfg.Mask("from-a-variable written-out"))
	assert.Equal(t, []string{"FORGE_TOKEN"}, cfg.SecretNames)
}
