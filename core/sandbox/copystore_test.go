package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies"
)

func TestARealCopyHasItsHooksSubmodulesAndLargeFilesInTheSandbox(t *testing.T) {
	t.Parallel()
	m := copyMachine{gitMachine: newGitMachine(t)}
	m.needProgram("git-lfs")
	m.owner(`git config --global protocol.file.allow always; git lfs install --skip-repo
		git remote set-url origin file://$HOME/server/app.git; git clone -q --bare . ~/server/lib.git
		git submodule -q add ~/server/lib.git lib; git lfs track '*.bin'; echo large >a.bin; echo pay >salary
		git add -A; git commit -qm More; git lfs push origin main; git push -q
		mkdir -p .husky/_; echo '*' >.husky/_/.gitignore; git config core.hooksPath .husky/_
		git lfs update; printf '#!/bin/sh\necho Hooked >>"$1"' >.husky/_/commit-msg; chmod +x .husky/_/*`)
	made, err := copies.New(m.Data+"/copies").Open(t.Context(), copies.Spec{
		Job: "job", Dir: m.Project, Change: 1, Begins: true, Settings: core.CopySettings{Private: true},
		Environ: m.Environ, Classify: func(string, func() []byte) core.Sensitivity { return "" },
	})
	require.NoError(t, err)
	defer made.Close()
	m.place = made.Place()
	j := m.open("", []string{"Edit", "Bash", "Edit(~/**)"}, []string{"Read(salary)"})

	assert.Equal(t, "large\nFirst", inside(t, j.Sandbox, `git status --porcelain; rm a.bin; git checkout -q a.bin
		cat a.bin; git -C lib log --format=%s`))
	inside(t, j.Sandbox, `(cd lib; echo two >file; git commit -qam Inner; git push -q origin HEAD:main)
		echo mine >b.bin; git add -A; git commit -qm Mine; git push -q; echo rest >file`)
	require.NoError(t, j.Close())
	kept, err := made.Keep(t.Context())
	require.NoError(t, err)

	assert.Equal(t, "Mine Hooked", m.pushed("main"))
	assert.Equal(t, "Inner", m.owner("git -C ~/server/lib.git log -1 --format=%s"))
	assert.Equal(t, "2", m.owner("find ~/server/app.git/lfs/objects -type f | wc -l"))
	var changed []string
	for _, file := range kept.Revision.Files {
		changed = append(changed, file.Path)
	}
	assert.Subset(t, []string{"b.bin", "file", "lib"}, changed)
	assert.Contains(t, changed, "file")
	assert.Empty(t, m.Doors.Troubles())
	assert.Empty(t, m.owner("git status --porcelain"))
}
