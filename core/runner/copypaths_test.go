package runner

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
)

func TestAnMCPServerGetsTheCopysFolderForTheOwners(t *testing.T) {
	top := disk.Real(t.TempDir())
	place := core.CopyPlace{Root: top + "/copy", Original: top + "/app"}
	require.NoError(t, os.MkdirAll(top+"/app/web", 0o700))
	require.NoError(t, os.Symlink("app", top+"/link"))
	given := []core.MCPServer{{
		Args: []string{top + "/link", "--root=" + top + "/app/web", top, top + "/app/server.js"},
		Env:  []string{"DIR=" + top + "/app/"},
	}}

	assert.Equal(t, []core.MCPServer{{
		Args: []string{top + "/copy", "--root=" + top + "/copy/web", top, top + "/app/server.js"},
		Env:  []string{"DIR=" + top + "/copy"},
	}}, serversInCopy(place, given))
	assert.Equal(t, top+"/link", given[0].Args[0])
}

func TestARequestFromACopyHasTheOwnersPathsAndTheTextThatIsWritten(t *testing.T) {
	place := core.CopyPlace{Root: "/data/app", Original: "/code/app"}
	edit := core.Action{Dir: "/data/app", Paths: []string{"/data/app/a"}, Diff: "+++ /data/app/a\n@@ @@\n+/data/app\n"}

	assert.Equal(t, core.Action{
		Dir: "/code/app", Paths: []string{"/code/app/a"}, Diff: "+++ /code/app/a\n@@ @@\n+/data/app\n",
	}, asOriginal(place, edit))
}
