package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

// judged is a real sandbox that was built from a policy's reach, and that gives each action what its verdict needs.
type judged struct {
	*sandboxtest.Sandbox
	t      *testing.T
	dir    string
	policy *policy.Policy
}

// newOwner makes a machine whose project is a repository, and then runs a script there as the owner.
func newOwner(t *testing.T, script string) *sandboxtest.Machine {
	m := sandboxtest.New(t)
	m.NeedLevel(core.LevelFull)
	m.Write(".gitconfig", "[user]\nname = O\nemail = o@example.org\n")
	m.Write(".ssh/id_rsa", "dummy-secret")
	m.Write("notes/a.md", "a note\n")
	m.Write("code/app/README.md", "readme\n")
	m.Write("code/app/CLAUDE.md", "rules\n")
	prepare := exec.Command("bash", "-ec", "git init -q; echo .env >.gitignore; echo dummy-secret >.env\n"+
		"git add -A; git commit -qm one\n"+script)
	prepare.Dir, prepare.Env = m.Project, m.Environ
	output, err := prepare.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return m
}

func openJudged(t *testing.T, m *sandboxtest.Machine, allow, deny []string) judged {
	setup := core.AgentSetup{UsesShell: true}
	scope := policy.Scope{Dir: m.Project, Home: m.Home, Setup: setup}
	scope.Sandbox = m.Sandboxes().View(core.Profile{}, setup)
	scope.Protected.Private = []string{m.Data}
	for _, text := range allow {
		scope.Rules.Allow = append(scope.Rules.Allow, core.Rule{Text: text})
	}
	for _, text := range deny {
		scope.Rules.Deny = append(scope.Rules.Deny, core.Rule{Text: text})
	}
	made, err := policy.New(scope)
	require.NoError(t, err)
	reach, _ := made.Reach()
	return judged{m.Open(core.SandboxSpec{Setup: setup, Reach: reach}), t, m.Project, made}
}

// do checks the verdict on an action, admits it as if the owner had said yes, and has the agent start a program.
func (j judged) do(want core.Verdict, action core.Action, program ...string) sandboxtest.Result {
	j.t.Helper()
	action.Dir = j.dir
	evaluation := j.policy.Evaluate(action)
	require.Equal(j.t, want, evaluation.Verdict, "%s: %v", action.Text(), evaluation.Reason)
	done, err := j.Admit(action, evaluation.Needs)
	require.NoError(j.t, err)
	defer done()
	return j.RunAsAgent(program...)
}

func (j judged) run(want core.Verdict, script string) sandboxtest.Result {
	j.t.Helper()
	return j.do(want, core.Action{Tool: core.ToolBash, Command: script}, "bash", "-c", script)
}

func textOf(t *testing.T, names ...string) string {
	text, err := os.ReadFile(filepath.Join(names...))
	require.NoError(t, err)
	return string(text)
}

func TestWhatLocalStopsAskingAboutIsOutOfReach(t *testing.T) {
	m := newOwner(t, "mkdir ~/other; echo dummy-secret | tee ~/other/.env ~/data/db >private.txt")
	j := openJudged(t, m, []string{"Local", "Read(~/**)"}, []string{"Read(private.txt)", "Edit(README.md)"})

	read := j.run(core.Allow, "cat .env ~/.ssh/id_rsa ~/other/.env ~/notes/a.md; grep -r dummy . ~/other\n"+
		"cat $(echo etavirp | rev).txt ~/$(echo atad | rev)/db")
	assert.Contains(t, read.Output, "a note")
	assert.Contains(t, read.Output, "The sandbox hides")
	assert.NotContains(t, read.Output, "dummy-secret")

	j.run(core.Allow, "echo x >>CLAUDE.md; rm -rf ~/notes; echo x >>$(echo EMDAER | rev).md; echo made >new")
	assert.Equal(t, "rules\nreadme\na note\nmade\n", textOf(t, m.Project, "CLAUDE.md")+
		textOf(t, m.Project, "README.md")+textOf(t, m.Home, "notes/a.md")+textOf(t, m.Project, "new"))
}

func TestReadsOutsideAreServedOrExplained(t *testing.T) {
	m := newOwner(t, "git clone -q . ~/other; git -C ~/other worktree add -q ~/tree; echo machine >~/../both")
	j := openJudged(t, m, []string{"Local"}, nil)

	assert.Equal(t, "a note\nreadme\n", j.run(core.Allow, "cat ~/notes/a.md README.md").Output)
	assert.Equal(t, "a.md\n", j.run(core.Allow, "cd ~/notes && ls").Output)
	assert.Equal(t, "one\n", j.run(core.Allow, "git -C ~/tree log --format=%s").Output)

	mixed := j.run(core.Allow, "cat ~/notes/a.md; echo made >new").Output
	assert.Contains(t, mixed, "veglia: The sandbox does not show "+m.Home+"/notes/a.md")
	assert.NotContains(t, mixed, "a note")
	assert.Equal(t, "made\n", textOf(t, m.Project, "new"))

	j.run(core.Allow, "mkdir -p ~/notes; echo mine >~/notes/a.md")
	assert.Equal(t, "mine\n", j.run(core.Allow, "cat ~/notes/a.md").Output, "the run's own file is the one meant")
}

func TestAnAnswerUncoversAFileForOneAction(t *testing.T) {
	m := newOwner(t, "")
	j := openJudged(t, m, []string{"Bash(sh peek)"}, nil)
	m.Write("code/app/peek", "cat .env; echo x >>CLAUDE.md")

	assert.Equal(t, "dummy-secret\n", j.run(core.Serious, "cat .env").Output)
	assert.Equal(t, "dummy-secret\n", j.run(core.Serious, "cp .env /tmp/copy && cat /tmp/copy").Output)
	j.run(core.Serious, "echo more >>CLAUDE.md")
	assert.NotContains(t, j.run(core.Allow, "sh peek").Output, "dummy-secret")
	assert.Equal(t, "rules\nmore\n", textOf(t, m.Project, "CLAUDE.md"))

	target := filepath.Join(m.Home, "notes/new/b.md")
	written := j.do(core.Ask, core.Action{Tool: core.ToolWrite, Paths: []string{target}},
		"install", "-D", filepath.Join(m.Project, "README.md"), target)
	assert.Zero(t, written.Status, written.Output)
	assert.Equal(t, "readme\n", textOf(t, target))
	j.run(core.Serious, "echo out >~/notes/c.md")
	assert.Equal(t, "out\n", textOf(t, m.Home, "notes/c.md"))
}

func TestGitWorksBesideTrackedFilesWithSecretNames(t *testing.T) {
	m := newOwner(t, "echo sample | tee test.key >.env.local; git add -A; git commit -qm two\n"+
		"echo dummy-secret >.env.local")
	j := openJudged(t, m, []string{"Local"}, nil)

	got := j.run(core.Allow, "echo x >>README.md; git status --short; cat .env.local; git add -A && "+
		"git -c user.name=A -c user.email=a@example.org commit -qm three && git show --format= --name-only")
	assert.Zero(t, got.Status, got.Output)
	assert.Contains(t, got.Output, " M README.md\nsample\nREADME.md\n")
	assert.Equal(t, "dummy-secret\n", textOf(t, m.Project, ".env.local"))
}

func TestAJobThatMayNotEditCannotWriteThroughAProgram(t *testing.T) {
	m := newOwner(t, "mkdir build; echo build >>.gitignore")
	j := openJudged(t, m, []string{"Local"}, []string{"Edit"})
	m.Write("code/app/try", "echo x >>README.md; echo x >new; echo built >build/out")

	j.run(core.Allow, "sh try")
	assert.Equal(t, "readme\nbuilt\n", textOf(t, m.Project, "README.md")+textOf(t, m.Project, "build/out"))
	assert.NoFileExists(t, filepath.Join(m.Project, "new"))
}

func TestAWideRuleShowsAToolsSettingsWithoutTheirToken(t *testing.T) {
	m := newOwner(t, `printf 'nodeLinker: pnp\nnpmAuthToken: dummy-secret\n' >~/.yarnrc.yml`)
	m.Write("code/app/peek", "cat ~/.yarnrc.yml")
	j := openJudged(t, m, []string{"Bash(sh peek)", "Read(~/**)"}, nil)
	assert.Equal(t, "nodeLinker: pnp\n", j.run(core.Allow, "sh peek").Output)
	assert.Contains(t, j.run(core.Serious, "cat ~/.yarnrc.yml").Output, "dummy-secret")
}
