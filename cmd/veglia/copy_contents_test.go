package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// fullProject gives the repository a submodule, an LFS file, ignored folders, commit hooks, a signing key and a remote.
// The pre-commit hook and work.sh also try to write to the owner's side, which is the folder $1.
const fullProject = `
git init -q -b main ../lib
echo library > ../lib/lib.txt
git -C ../lib add .
git -C ../lib -c user.name=Other -c user.email=other@example.org commit -qm 'Begin the library'
git -c protocol.file.allow=always submodule -q add "$1/lib" lib

git lfs install
git lfs track '*.bin'
printf 'node_modules\nfixtures\nscratch\n*.out\n.env\n' > .gitignore
mkdir -p web/node_modules/pad web/fixtures scratch
echo large > web/old.bin
echo original > web/node_modules/pad/index.js
echo fixture > web/fixtures/one.txt
echo dummy > web/.env
cat > web/work.sh <<END
cat built.out fixtures/one.txt old.bin ../lib/lib.txt
git status --short
test -e .env && echo .env is there
echo patched >> node_modules/pad/index.js
touch node_modules/added.js
cat node_modules/pad/index.js
echo patched 2>/dev/null >> "$1/app/web/fixtures/one.txt" || true
END
git add .
git commit -qm 'Add the project'
git push -q

cat > .git/hooks/pre-commit <<END
#!/bin/sh
touch "$1/written-by-hook" 2>/dev/null
if git diff --cached | grep -q forbidden; then echo 'The hook says no.'; exit 1; fi
END
cat > .git/hooks/commit-msg <<'END'
#!/bin/sh
printf '\nChecked-by: hook\n' >> "$1"
END
chmod +x .git/hooks/pre-commit .git/hooks/commit-msg

ssh-keygen -q -t ed25519 -N '' -f ~/key
echo "owner@example.org $(cat ~/key.pub)" > ~/signers
git config --global gpg.format ssh
git config --global gpg.ssh.allowedSignersFile ~/signers
git config --global user.signingKey ~/key
git config --global commit.gpgSign true`

func needGitTools(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			require.Empty(t, os.Getenv("VEGLIA_TEST_GIT_TOOLS"), "%s must be on the PATH", program)
			t.Skipf("%s is not installed", program)
		}
	}
}

func TestACopyHasAllThatAProjectNeeds(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull, core.LevelFiles)
	needGitTools(t, "git-lfs", "ssh-keygen")
	model := modeltest.Start(t,
		modeltest.Bash("sh work.sh"),
		modeltest.Bash("echo forbidden > fix.txt && git add fix.txt && git commit -qm 'Fix it'"),
		modeltest.Bash("echo larger > new.bin && git add new.bin && "+commitFix),
		useVeglia("notes", modeltest.Input{"in_brief": "The oldest bug is gone."}),
		modeltest.Say("Done."))
	night := nighttest.New(t, `
report: {prose: off}
agents: {claude: `+agenttest.Claude(t, model).YAML()+`, fake: {FAKE_AGENT}}
jobs:
  fixer:
    agent: claude
    dir: app/web
    prompt: Fix the oldest bug.
    allow: ["Bash(sh work.sh)", `+gitRules+`]
    notes_dir: notes
    borrow: [node_modules, fixtures]
    setup: cp node_modules/pad/index.js built.out
    verify: [grep -qx original built.out, grep -qx larger new.bin, grep -qx library ../lib/lib.txt]
  untracked: {agent: fake, dir: app/scratch, prompt: Draft., allow: [Edit]}`)
	night.AddOrigin()
	night.Shell(fullProject)
	wanted := night.Checkout().Files
	night.Start()
	night.Veglia("run", "fixer")

	assert.Empty(t, night.WaitRuns("fixer", core.RunDone)[0].Troubles)
	change := night.WaitChanges("fixer", core.ChangeMerged)[0]
	assert.True(t, change.Verified)
	assert.Equal(t, []string{"web/fix.txt", "web/new.bin"}, changedPaths(change))
	results := model.Results()
	require.Len(t, results, 4)
	assert.Equal(t, "original\nfixture\nlarge\nlibrary\noriginal\npatched", results[0].Text)
	assert.Contains(t, results[1].Text, "The hook says no.")
	assert.NoFileExists(t, night.Path("written-by-hook"))
	assert.Equal(t, "Owner <owner@example.org>, signature G: Fix it\n\nChecked-by: hook",
		night.Git("log", "-1", "--format=%an <%ae>, signature %G?: %B"))

	files := night.Checkout().Files
	notes := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool {
		return !strings.HasPrefix(name, "web/notes/")
	})
	require.Len(t, notes, 1)
	assert.Contains(t, files[notes[0]], "The oldest bug is gone.")
	wanted["web/fix.txt"], wanted["web/new.bin"], wanted[notes[0]] = "fixed\n", "larger\n", files[notes[0]]
	assert.Equal(t, wanted, files)
	assert.Equal(t, "?? web/notes/", night.Git("status", "--short"))

	night.Veglia("changes", "push", change.ID.String())
	assert.Equal(t, night.Git("rev-parse", "main"), night.OriginGit("rev-parse", "main"))
	assert.Contains(t, night.OriginGit("show", "main:web/new.bin"), "oid sha256:")
	large, err := filepath.Glob(night.Path("origin.git/lfs/objects/*/*/*"))
	require.NoError(t, err)
	assert.Len(t, large, 2, "the remote has the content of old.bin and new.bin")

	night.Veglia("run", "untracked")
	inPlace := night.NextAgent("Draft.")
	assert.Equal(t, night.Path("app/scratch"), inPlace.Dir)
	inPlace.MustShell("echo draft > draft.txt")
	inPlace.Done("Drafted.")
	assert.Empty(t, night.WaitRuns("untracked", core.RunDone)[0].Troubles)
	assert.Equal(t, "draft\n", night.ReadFile("app/scratch/draft.txt"))

	model.Route("", modeltest.Bash("ls node_modules && cat node_modules/pad/* fixtures/* new.bin"),
		modeltest.Say("Done."))
	night.Veglia("run", "fixer")
	night.WaitRuns("fixer", core.RunDone, core.RunDone)
	assert.Equal(t, "pad\noriginal\nfixture\nlarger", model.Results()[4].Text, "the next night has the originals again")
	assert.Len(t, night.Changes(""), 1)
}
