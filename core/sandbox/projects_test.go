package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/system/paths"
)

func TestOtherProjectsInTheSystemsFoldersAreNotShown(t *testing.T) {
	opt, _ := resolve(t.TempDir())
	for _, name := range []string{
		"shop/.git", "team/site/.git", "team/manual", "job/bin", "own/.git", "own/part", "named/.git",
		"sdk/.git", "sdk/bin",
	} {
		require.NoError(t, os.MkdirAll(filepath.Join(opt, name), 0o700))
	}
	system, projects := systemPaths, projectFolders
	defer func() { systemPaths, projectFolders = system, projects }()
	systemPaths, projectFolders = []string{opt}, []string{opt}
	var l layout
	showCommon(&l, owner{
		home: "/nonexistent", env: environ.List{"PATH=" + opt + "/sdk/bin:" + opt + "/job/bin"},
		jobFolders: []string{opt + "/job", opt + "/own/part", opt, ""},
	}, core.AgentSetup{}, opt+"/own/part", opt+"/named")

	for name, isShown := range map[string]bool{
		"shop/x": false, "team/site/x": false, "job/x": false,
		"job/bin/x": true, "team/manual/x": true, "own/x": true, "own/part/x": true, "named/x": true, "sdk/x": true,
	} {
		path := filepath.Join(opt, name)
		assert.Equal(t, isShown, showsMachine(l.deciding(path)), name)
		assert.Equal(t, isShown, paths.WithinAny(l.wholePaths(), path), "the policy must know: %s", name)
	}
}
