package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

func putOnPath(m *sandboxtest.Machine, folders ...string) {
	env := environ.List(m.Environ)
	for _, folder := range folders {
		env = env.With("PATH=" + filepath.Join(m.Home, folder) + ":" + env.Get("PATH"))
	}
	m.Environ = env
}

func TestToolchainsInTheHomeFolderWorkAndCannotBeChanged(t *testing.T) {
	m := anyMachine(t)
	// A version manager's shim finds the version through the home folder.
	m.Write(".pyenv/version", "3.99")
	m.Write(".pyenv/versions/3.99/bin/snake", "#!/bin/sh\necho snake 3.99\n")
	m.Write(".pyenv/shims/snake", "#!/bin/sh\nexec ~/.pyenv/versions/$(cat ~/.pyenv/version)/bin/snake\n")
	// An installer links a program to an environment of its own.
	poet := m.Write("apps/poet/bin/poet", "#!/bin/sh\ncat \"$(dirname \"$(readlink \"$0\")\")/../verse\"\n")
	m.Write("apps/poet/pyvenv.cfg", "")
	m.Write("apps/poet/verse", "verse\n")
	m.Write(".local/lib/part", "part\n")
	m.Write(".local/bin/whole", "#!/bin/sh\ncat \"$(dirname \"$0\")/../lib/part\"\n")
	require.NoError(t, os.Symlink(poet, filepath.Join(m.Home, ".local/bin/poet")))
	m.Write(".cargo/bin/crab", "#!/bin/sh\necho crab\n")
	m.Write("code/other/bin/tool", "#!/bin/sh\necho tool\n")
	m.Write("code/other/.git/HEAD", "")
	putOnPath(m, ".pyenv/shims", ".local/bin", ".cargo/bin", "code/other/bin", ".")
	private := []string{
		m.Write(".cargo/credentials.toml", dummy), m.Write(".local/share/keyrings/login", dummy),
		m.Write("code/other/lib/source", dummy), m.Write("diary", dummy),
	}

	s := m.Open(core.SandboxSpec{})
	assert.Equal(t, "snake 3.99\nverse\npart\ncrab\ntool\n",
		succeeds(t, s.Run("snake && poet && whole && crab && tool")))
	fails(t, s.Run("echo 4 > "+filepath.Join(m.Home, ".pyenv/version")))
	fails(t, s.Run("touch "+filepath.Join(m.Home, ".local/bin/planted")))
	for _, path := range private {
		fails(t, s.Run("cat "+path))
	}
}

func TestAToolchainThatAVariableMovedIsFoundInItsUsualPlace(t *testing.T) {
	m := anyMachine(t)
	m.Write("elsewhere/mise/installs/version", "7\n")
	m.Environ = append(m.Environ, "XDG_DATA_HOME="+filepath.Join(m.Home, "elsewhere"))
	assert.Equal(t, "7\n", succeeds(t, m.Open(core.SandboxSpec{}).Run("cat ~/.local/share/mise/installs/version")))
}

func TestARegistrysLoginReachesOnlyAJobWhoseRuleNamesItsFile(t *testing.T) {
	m := anyMachine(t)
	settings := m.Write(".npmrc", "registry=https://npm.example.org\n//npm.example.org/:_authToken="+dummy+"\n")
	m.Environ = append(m.Environ, "PIP_INDEX_URL=https://me:"+dummy+"@py.example.org")
	const script = "cat ~/.npmrc; echo $PIP_INDEX_URL"
	assert.Equal(t, "registry=https://npm.example.org\nhttps://py.example.org\n",
		succeeds(t, m.Open(core.SandboxSpec{Squad: 1}).Run(script)))
	trusted := m.Open(core.SandboxSpec{Squad: 2, Reach: core.Reach{Read: []string{settings}}})
	assert.Contains(t, succeeds(t, trusted.Run("cat ~/.npmrc")), dummy)
}

func TestEachStepOfASquadGetsTheSettingsThatItsOwnRulesGive(t *testing.T) {
	m := anyMachine(t)
	const registry, login = "registry=https://npm.example.org\n", "_auth=" + dummy + "\n"
	trusted := core.Reach{Read: []string{m.Write(".npmrc", registry+login)}}
	read := func(squad core.RunID, reach core.Reach) string {
		return succeeds(t, m.Open(core.SandboxSpec{Squad: squad, Reach: reach}).Run("cat ~/.npmrc"))
	}
	assert.Equal(t, registry+login, read(1, trusted))
	assert.Equal(t, registry, read(1, core.Reach{}))
	assert.Equal(t, registry, read(2, core.Reach{}))
	assert.Equal(t, registry+login, read(2, trusted))
}

func TestAJobFindsTheOwnersCachesWarmAndKeepsItsChangesToItself(t *testing.T) {
	m := fullMachine(t)
	built := m.Write("big/go-build/entry", "owner's\n")
	module := m.Write("modules/example.org/lib/lib.go", "owner's\n")
	m.Write(".config/go/env", "GOMODCACHE="+filepath.Join(m.Home, "modules")+"\n")
	m.Environ = append(m.Environ, "XDG_CACHE_HOME="+filepath.Join(m.Home, "big"))
	const show = "cat ~/.cache/go-build/entry $GOMODCACHE/example.org/lib/lib.go; ls ~/.m2/repository ~/.cache/new"

	first := m.Open(core.SandboxSpec{Job: "fixer", Squad: 1})
	assert.True(t, strings.HasPrefix(first.Run(show).Output, "owner's\nowner's\n"))
	succeeds(t, first.Run("echo changed | tee ~/.cache/go-build/entry "+module+" ~/.m2/repository/jar ~/.cache/new"))
	beside := m.Open(core.SandboxSpec{Job: "fixer", Squad: 1})
	assert.NotContains(t, beside.Run(show).Output, "changed")
	require.NoError(t, first.Close())
	require.NoError(t, beside.Close())
	assert.Equal(t, "owner's\nowner's\n", contentOf(t, built)+contentOf(t, module))
	assert.NoDirExists(t, filepath.Join(m.Home, ".m2"))

	next := succeeds(t, m.Open(core.SandboxSpec{Job: "Fixer", Squad: 2}).Run(show))
	assert.True(t, strings.HasPrefix(next, "changed\nchanged\n"), next)
	assert.Contains(t, next, "jar")
	assert.NotContains(t, m.Open(core.SandboxSpec{Job: "other", Squad: 3}).Run(show).Output, "changed")
}

func TestTheOwnerIsToldOnceOfACacheThatStaysCold(t *testing.T) {
	m := fullMachine(t)
	// The system makes no overlay of a file.
	m.Write(".cache/go-build", "")
	for range 2 {
		s := m.Open(core.SandboxSpec{})
		succeeds(t, s.Run("touch ~/.cache/go-build/entry"))
		require.NoError(t, s.Close())
		require.Len(t, m.Doors.Troubles(), 1)
	}
	assert.ErrorIs(t, m.Doors.Troubles()[0], core.Say("sandbox.cold_caches"))
}

func TestTheRunsOfASquadShareAHomeFolderAndOldOnesAreRemoved(t *testing.T) {
	m := anyMachine(t)
	run := func(squad core.RunID, script string) sandboxtest.Result {
		s := m.Open(core.SandboxSpec{Job: "team", Squad: squad})
		defer s.Close()
		return s.Run(script)
	}
	homes := func() []string {
		found, err := filepath.Glob(filepath.Join(m.Data, "sandbox/*/homes/*"))
		require.NoError(t, err)
		return found
	}
	succeeds(t, run(1, "mkdir ~/tool && touch ~/tool/part && chmod a-w ~/tool"))
	succeeds(t, run(1, "test -e ~/tool/part"))
	for squad := range core.RunID(4) {
		fails(t, run(squad+2, "test -e ~/tool"))
	}
	require.Len(t, homes(), 3)

	longAgo := time.Now().AddDate(0, -1, 0)
	require.NoError(t, os.Chtimes(homes()[0], longAgo, longAgo))
	require.NoError(t, m.Sandboxes().RemoveLeftovers())
	assert.Len(t, homes(), 2)
	jobs, err := os.ReadDir(filepath.Join(m.Data, "sandbox"))
	require.NoError(t, err)
	assert.Len(t, jobs, 1)
}

func TestALinkThatARunPlantedInPlaceOfSettingsACacheOrAToolchainShowsNothing(t *testing.T) {
	m := anyMachine(t)
	key, source := m.Write("private/key", dummy), m.Write("other/lib/source", dummy)
	m.Write("other/bin/tool", "")
	for link, target := range map[string]string{
		// The owner keeps these in the job's folder, as in a repository of dotfiles.
		".bunfig.toml": m.Project + "/bunfig.toml", ".m2": m.Project,
		"code/app/bunfig.toml": key, "code/app/repository": filepath.Dir(key), "code/app/bin": m.Home + "/other/bin",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(m.Home, link)))
	}
	putOnPath(m, "code/app/bin")
	s := m.Open(core.SandboxSpec{})
	for _, path := range []string{"~/.bunfig.toml", "~/.m2/repository/key", key, source} {
		fails(t, s.Run("cat "+path))
	}
}

func TestAProhibitionHoldsInTheOwnersCaches(t *testing.T) {
	m := anyMachine(t)
	open, private := m.Write(".m2/repository/org/jar", "open"), m.Write(".m2/repository/com/jar", dummy)
	moved := m.Write("big/go-build/entry", dummy)
	m.Environ = append(m.Environ, "XDG_CACHE_HOME="+filepath.Join(m.Home, "big"))
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{filepath.Dir(private), moved}}})
	assert.Equal(t, "open", succeeds(t, s.Run("cat "+open)))
	for _, path := range []string{private, moved, "~/.cache/go-build/entry"} {
		fails(t, s.Run("cat "+path))
	}
}
