package git

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

func needShell(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the programs are shell scripts")
	}
}

// setTime changes a file's time, so that git has to read the file to learn whether it has changed.
func setTime(t *testing.T, files gittest.Repo, name string, ago time.Duration) {
	t.Helper()
	require.NoError(t, os.Chtimes(filepath.Join(files.Dir, name), time.Time{}, time.Now().Add(-ago)))
}

// Each case is then given to plain git, to show that the program would have run.
func TestNoProgramThatTheRepositoryNamesIsStarted(t *testing.T) {
	needShell(t)
	for _, c := range []struct{ setting, command string }{
		{"core.fsmonitor", "status"},
		{"core.fsmonitor", "ls-files"},
		{"gpg.program", "log signed"},
		{"gpg.program", "log --format=%G? signed"},
		{"diff.external", "diff HEAD~1 HEAD"},
		{"diff.Conv.textconv", "log -p"},
		{"diff.Conv.textconv", "diff --name-only -SA HEAD~1 HEAD"},
		{"filter.One.a=b.clean", "status"},
		{"filter.One.a=b.clean", "ls-files -zmo"},
		{"filter.One.a=b.clean", "ls-files --modified"},
		{"filter.One.a=b.clean", "diff --name-only -SA"},
		{"filter.One.a=b.clean", "diff --name-only -S --cached"},
		{"filter.One.a=b.clean", "diff-files -p"},
		{"filter.One.a=b.process", "status"},
		// The program lies in the hooks folder under a hook's name, so this case needs no setting.
		{"unused.key", "update-index --force-write-index"},
	} {
		t.Run(c.setting+" "+c.command, func(t *testing.T) {
			files := gittest.New(t)
			files.Commit(".gitattributes", "*.txt filter=One.a=b diff=Conv")
			files.Commit("a.txt", "A")
			files.Git("tag", "signed", signedCommit(files))
			setTime(t, files, "a.txt", time.Hour)

			name := "program"
			if c.setting == "unused.key" {
				name = "post-index-change"
			}
			program, trace := filepath.Join(files.Dir, ".git", "hooks", name), filepath.Join(t.TempDir(), "ran")
			require.NoError(t, os.MkdirAll(filepath.Dir(program), 0o700))
			require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n: > '"+trace+"'\n"), 0o700))
			files.Git("config", c.setting, program)
			files.Git("config", "log.showSignature", "true")
			if strings.HasPrefix(c.setting, "filter.") {
				files.Git("config", "filter.One.a=b.required", "true")
			}

			_, err := Query(t.Context(), files.Dir, strings.Fields(c.command)...)
			require.NoError(t, err)
			require.NoFileExists(t, trace)

			// Git may fail, since the program does not answer as it should.
			_ = files.Command(strings.Fields(c.command)...).Run()
			assert.FileExists(t, trace)
		})
	}
}

func TestNoFilterThatASubmoduleNamesIsStarted(t *testing.T) {
	needShell(t)
	for _, command := range []string{"diff --name-only", "diff HEAD", "diff-files", "diff-index HEAD", "status"} {
		t.Run(command, func(t *testing.T) {
			files := gittest.New(t)
			files.Git("init", "lib")
			files.Write("lib/.gitattributes", "*.txt filter=one\n")
			files.Write("lib/a.txt", "A\n")
			files.Git("-C", "lib", "add", ".")
			files.Git("-C", "lib", "commit", "-m", "A")
			files.Git("add", "lib")
			// A submodule's own setting wins over diff.ignoreSubmodules, but not over the option.
			files.Write(".gitmodules", "[submodule \"lib\"]\npath = lib\nignore = none\n")
			files.Git("commit", "-m", "Submodule")
			trace := filepath.Join(t.TempDir(), "ran")
			files.Git("-C", "lib", "config", "filter.one.clean", ": > '"+trace+"'; cat")
			setTime(t, files, "lib/a.txt", time.Hour)

			_, err := Query(t.Context(), files.Dir, strings.Fields(command)...)
			require.NoError(t, err)
			require.NoFileExists(t, trace)

			files.Git(strings.Fields(command)...)
			assert.FileExists(t, trace)
		})
	}
}

func TestNoMergeDriverIsStarted(t *testing.T) {
	needShell(t)
	files := gittest.New(t)
	files.Commit(".gitattributes", "*.txt merge=one")
	files.Commit("a.txt", "A")
	files.Git("branch", "other")
	files.Commit("a.txt", "B")
	files.Git("checkout", "other")
	files.Commit("a.txt", "C")
	files.Git("merge", "--strategy=ours", "main")
	trace := filepath.Join(t.TempDir(), "ran")
	files.Git("config", "merge.one.driver", ": > '"+trace+"'")
	files.Git("config", "log.diffMerges", "remerge")

	_, err := Query(t.Context(), files.Dir, "show", "--name-only", "-m")
	require.NoError(t, err)
	require.NoFileExists(t, trace)
	files.Git("show", "--name-only", "-m")
	assert.FileExists(t, trace)
}

// The git on the PATH adds the filter just after the settings were read, as a run that is still working could.
func TestNoFilterThatIsAddedDuringACallIsStarted(t *testing.T) {
	needShell(t)
	files := gittest.New(t)
	files.Commit(".gitattributes", "*.txt filter=one")
	files.Commit("a.txt", "A")
	setTime(t, files, "a.txt", time.Hour)
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	bin := t.TempDir()
	trace := filepath.Join(bin, "ran")
	script := fmt.Sprintf("#!/bin/sh\n%q \"$@\"\nprintf '[filter \"one\"]\\nclean = tee %s\\n' >> %q\n",
		program, trace, filepath.Join(files.Dir, ".git", "config"))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o700))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))

	changed, err := open(t, files.Dir).Uncommitted(t.Context())
	require.NoError(t, err)
	assert.Empty(t, changed)
	require.NoFileExists(t, trace)
	files.Git("status")
	assert.FileExists(t, trace)
}

func TestAnIsolatedCallStillKnowsRefsWorktreesAndIgnoredFiles(t *testing.T) {
	files, _ := gittest.WithRemote(t, "https://git.example.org/app")
	files.Commit("a", "Unpushed")
	files.Git("pack-refs", "--all")
	linked := filepath.Join(t.TempDir(), "linked")
	files.Git("worktree", "add", "--track", "-b", "side", linked, "main")
	files.Write(".git/info/exclude", "ignored\n")
	for _, name := range []string{"ignored", "new"} {
		require.NoError(t, os.WriteFile(filepath.Join(linked, name), nil, 0o600))
	}
	changed, err := open(t, linked).Uncommitted(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"new"}, changed)
	subjects, err := Query(t.Context(), linked, "log", "--format=%s", "main@{upstream}..HEAD")
	require.NoError(t, err)
	assert.Equal(t, "Unpushed\n", subjects)
}

func TestSettingsSurviveBeingWrittenAndRead(t *testing.T) {
	written := Settings{
		NewSetting(`url.https://a.example/"b"\c.insteadOf`, " a # b ; \"c\" \\ \n\td "),
		NewSetting("credential.helper", ""), NewSetting("credential.helper", "two  spaces"),
	}
	read, err := ParseSettings(t.Context(), written.Text()+"[core]\nbare\n[include]\npath = /missing")
	require.NoError(t, err)
	assert.Equal(t, append(written, NewSetting("core.bare", "true"), NewSetting("include.path", "/missing")), read)
}

func signedCommit(files gittest.Repo) (hash string) {
	files.Write(".git/signed", "tree "+files.Git("rev-parse", "HEAD^{tree}")+"\n"+
		"author T <t@example.org> 1 +0000\ncommitter T <t@example.org> 1 +0000\n"+
		"gpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n\nSigned\n")
	return files.Git("hash-object", "-t", "commit", "-w", ".git/signed")
}

func TestTheCommandsThatAreNotIsolatedRunNoFilter(t *testing.T) {
	needShell(t)
	files := gittest.New(t)
	files.Commit(".gitattributes", "*.txt filter=one")
	files.Commit("a.txt", "A")
	setTime(t, files, "a.txt", time.Hour)
	trace := filepath.Join(t.TempDir(), "ran")
	for _, key := range []string{"filter.one.clean", "filter.one.smudge"} {
		files.Git("config", key, ": > '"+trace+"'; cat")
	}
	for _, command := range []string{
		"ls-tree HEAD", "rev-list HEAD", "ls-files -co --exclude-standard",
	} {
		require.False(t, needsIsolation(strings.Fields(command)), command)
		_, err := Query(t.Context(), files.Dir, strings.Fields(command)...)
		require.NoError(t, err)
		require.NoFileExists(t, trace, command)
	}
	files.Git("status")
	assert.FileExists(t, trace)
}

func TestTheIndexIsNotWritten(t *testing.T) {
	files := gittest.New(t)
	files.Commit("a", "A")
	digest := func() string {
		digest, err := open(t, files.Dir).IndexDigest()
		require.NoError(t, err)
		return digest
	}
	for i, command := range []string{"status", "diff"} {
		setTime(t, files, "a", time.Duration(i+1)*time.Hour)
		before := digest()
		_, err := Query(t.Context(), files.Dir, command)
		require.NoError(t, err)
		assert.Equal(t, before, digest(), command)

		files.Git(command)
		assert.NotEqual(t, before, digest(), "plain git %s", command)
	}
}

func TestNoRemoteIsContacted(t *testing.T) {
	origin := gittest.New(t)
	origin.Commit("a", "A")
	origin.Git("config", "uploadpack.allowFilter", "true")
	clone := gittest.New(t)
	clone.Git("remote", "add", "origin", "file://"+filepath.ToSlash(origin.Dir))
	clone.Git("fetch", "--filter=blob:none", "origin")
	clone.Git("config", "protocol.file.allow", "always")

	for _, args := range [][]string{{"ls-remote", "origin"}, {"show", "origin/main:a"}} {
		_, err := Query(t.Context(), clone.Dir, args...)
		require.Error(t, err, args)
		assert.NotEmpty(t, clone.Git(args...), "plain git %v", args)
	}
}

func TestABareRepositoryIsNotUsed(t *testing.T) {
	files := gittest.New(t)
	files.Git("init", "--bare", "planted")
	_, err := Query(t.Context(), filepath.Join(files.Dir, "planted"), "rev-parse", "--is-bare-repository")
	assert.ErrorContains(t, err, "safe.bareRepository")
	assert.Equal(t, "true", files.Git("-C", "planted", "rev-parse", "--is-bare-repository"))
}

func TestSettingsDoNotChangeTheFormOfAnAnswer(t *testing.T) {
	files := gittest.New(t)
	files.Commit("top", "Top")
	hash := files.Commit("sub/a", "Caffè")
	files.Git("config", "diff.relative", "true")
	files.Git("config", "i18n.logOutputEncoding", "ISO-8859-1")

	names, err := Query(t.Context(), filepath.Join(files.Dir, "sub"), "diff", "--name-only", "HEAD~1", "HEAD")
	require.NoError(t, err)
	assert.Equal(t, "sub/a\n", names)
	assert.Equal(t, "a", files.Git("-C", "sub", "diff", "--name-only", "HEAD~1", "HEAD"))

	commits, err := open(t, files.Dir).Commits(t.Context(), []string{hash})
	require.NoError(t, err)
	assert.Equal(t, "Caffè", commits[0].Subject)
	assert.Equal(t, "Caff\xe8", files.Git("log", "-1", "--format=%s"))
}

func TestGitGetsTheOwnersSettingsAndNoOtherVariable(t *testing.T) {
	needShell(t)
	files := gittest.New(t)
	files.Write("global", "[alias]\n\tprint-environment = !env\n")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(files.Dir, "global"))
	for _, name := range []string{"DUMMY_TOKEN", "GIT_INDEX_FILE", "GIT_PAGER", "LC_ALL"} {
		t.Setenv(name, "from-the-daemon")
	}
	output, err := Query(t.Context(), files.Dir, "print-environment")
	require.NoError(t, err)
	assert.NotContains(t, output, "from-the-daemon")
	want := []string{"GIT_PAGER=cat", "GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1", "LC_ALL=C"}
	assert.Subset(t, split(output, '\n'), want)
}

func TestEndlessOutputIsCutOff(t *testing.T) {
	needShell(t)
	files := gittest.New(t)
	files.Git("config", "alias.endless", "!yes")
	_, err := Query(t.Context(), files.Dir, "endless")
	assert.ErrorIs(t, err, ErrTooMuchOutput)
}

func TestACallEndsEvenIfAChildOfGitKeepsItsOutputOpen(t *testing.T) {
	needShell(t)
	files := gittest.New(t)
	// The loop outlives git, and ends when the pipe is closed.
	files.Git("config", "alias.slow", "!while echo more; do sleep 0.1; done")
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := Query(ctx, files.Dir, "slow")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
