package sandbox_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

// gitMachine has a project with one commit, which its remote origin, a folder that no run sees, has too.
type gitMachine struct {
	*sandboxtest.Machine
	t      *testing.T
	origin string
}

func newGitMachine(t *testing.T) gitMachine {
	m := gitMachine{Machine: sandboxtest.New(t), t: t}
	m.NeedLevel(core.LevelFull, core.LevelFiles)
	// The tests run with the git, git-lfs and gh that come first on the PATH.
	path := "/usr/bin:/bin"
	for _, name := range []string{"gh", "git-lfs", "git"} {
		if program, err := exec.LookPath(name); err == nil {
			path = filepath.Dir(program) + ":" + path
		}
	}
	m.Environ = append(m.Environ, "PATH="+path, "GIT_CONFIG_NOSYSTEM=1")
	m.origin = m.Home + "/server/app.git"
	m.Write(".gitconfig", "[user]\nname = Owner\nemail = owner@example.org\n[init]\ndefaultBranch = main\n")
	m.owner(`git init -q --bare ~/server/app.git && git init -q && git remote add origin ~/server/app.git
		echo one > file && git add file && git commit -qm First && git push -qu origin main`)
	return m
}

// owner runs a script in the project as the owner, outside any sandbox.
func (m gitMachine) owner(script string) string {
	m.t.Helper()
	command := exec.Command("bash", "-ec", script)
	command.Dir, command.Env = m.Project, m.Environ
	output, err := command.CombinedOutput()
	require.NoError(m.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// colleague pushes a commit from another clone.
func (m gitMachine) colleague(branch, subject string) {
	m.t.Helper()
	m.owner(`cd "$(mktemp -d ~/clone.XXXX)" && git clone -q ~/server/app.git . && echo ` + subject + ` > theirs
		git add theirs && git commit -qm ` + subject + ` && git push -q origin HEAD:refs/heads/` + branch)
}

func (m gitMachine) pushed(ref string) string {
	return m.owner("git -C ~/server/app.git log -1 --format=%s " + ref + " -- 2>/dev/null || :")
}

func (m gitMachine) allowAll() {
	m.Doors.Decide = func(context.Context, core.Action) core.Permission { return core.Permission{Allowed: true} }
}

func (m gitMachine) asked() (commands []string) {
	for _, action := range m.Doors.Asked() {
		if action.Route == core.ThroughDoor {
			commands = append(commands, action.Command)
		}
	}
	return commands
}

func (m gitMachine) troubles() (ids []string) {
	for _, trouble := range m.Doors.Troubles() {
		ids = append(ids, trouble.ID)
	}
	return ids
}

// trap makes a program that leaves a trace only where it runs with the owner's rights.
func (m gitMachine) trap() (script string, hasRun func() bool) {
	trace := m.Home + "/server/trace"
	return "#!/bin/sh\ntouch " + trace + " 2>/dev/null\nexit 0\n", func() bool {
		return os.Remove(trace) == nil
	}
}

func (m gitMachine) needProgram(name string) {
	if _, err := exec.LookPath(name); err != nil {
		require.Empty(m.t, os.Getenv("VEGLIA_TEST_GIT_TOOLS"), "%s must be on the PATH", name)
		m.t.Skipf("%s is not installed", name)
	}
}

func inside(t *testing.T, s *sandboxtest.Sandbox, script string) string {
	t.Helper()
	return strings.TrimSpace(succeeds(t, s.Run("set -e\n"+script)))
}
