package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

func TestInitSetsVerifyOnlyIfTheTestsPassInAPrivateCopyInTheSandbox(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull, core.LevelFiles)
	for name, one := range map[string]struct{ script, timeout, failure string }{
		"passing":           {"test ! -e unfinished && ! cat SECRETS && echo made > by-the-tests", "1m", ""},
		"failing":           {"echo '--- FAIL: TestCart'; exit 1", "1m", "--- FAIL: TestCart"},
		"too slow for init": {"sleep 60", "1s", "time limit of 1 s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			night := nighttest.New(t, "")
			scratch := t.TempDir()
			night.Environ = append(night.Environ, "TMPDIR="+scratch)
			night.WriteFile("secrets.env", "DUMMY=dummy-secret\n")
			night.WriteFile("app/test.sh", strings.Replace(one.script, "SECRETS", night.Path("secrets.env"), 1))
			night.Git("add", "test.sh")
			night.Git("commit", "-qm", "Add the tests")
			night.WriteFile("app/unfinished", "")
			refs := night.Git("for-each-ref")

			output := night.Veglia("init", "-y", "--force", "--chat", "none", "--dir", night.App,
				"--tests", "sh test.sh", "--tests-timeout", one.timeout)
			cfg, err := config.Load(night.Path("config.yaml"), bundled.Types(), config.Options{})
			require.NoError(t, err)
			want := core.CopySettings{Private: true, Land: core.LandReview, IsRequired: true}
			if one.failure == "" {
				want.Verify = "sh test.sh"
				assert.Contains(t, output, "The tests pass.")
			} else {
				assert.Regexp(t, "(?s)…\n.*"+one.failure+".*did not pass there", output)
				assert.Contains(t, night.ReadFile("config.yaml"), "    # verify: sh test.sh")
			}
			assert.Equal(t, want, cfg.Jobs[0].Copy)
			assert.Equal(t, "?? unfinished", night.Git("status", "--porcelain"))
			assert.Equal(t, refs, night.Git("for-each-ref"))
			left, err := filepath.Glob(filepath.Join(scratch, "veglia-*"))
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}
