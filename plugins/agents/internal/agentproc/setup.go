package agentproc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// TryTimeout bounds a program that is only being asked about itself.
const TryTimeout = 30 * time.Second

// Try runs a program to its end, and returns what it printed, even when it failed.
func Try(ctx context.Context, profile sdk.Profile, launch Launch) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, TryTimeout)
	defer cancel()
	output, err := launch.command(ctx, profile).Output()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		err = fmt.Errorf("the agent's program failed (%w): %s", err, bytes.TrimSpace(exit.Stderr))
	} else if err != nil {
		err = cannotStart(err)
	}
	return strings.TrimSpace(string(output)), err
}

// RefuseAll is a supervisor for a program that is given no work. It refuses everything.
type RefuseAll struct{}

// Permit implements sdk.Supervisor.
func (RefuseAll) Permit(context.Context, sdk.Action) sdk.Permission { return sdk.Permission{} }

// Observe implements sdk.Supervisor.
func (RefuseAll) Observe(sdk.Event) {}

// CheckProfile refuses keys that a built-in type does not have, and arguments that Veglia must set.
func CheckProfile(profile sdk.Profile, reserved ...string) error {
	for _, arg := range profile.Args {
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(reserved, flag) {
			return fmt.Errorf("args: remove %s, which would change how Veglia supervises the agent", flag)
		}
	}
	return profile.Settings.Decode(&struct{}{})
}

// Home is the home folder as the profile's program sees it.
func Home(profile sdk.Profile) string {
	if runtime.GOOS == "windows" {
		return profile.Getenv("USERPROFILE")
	}
	return profile.Getenv("HOME")
}

// ProjectFolders lists dir and its parents, up to the root of its git repository. Outside a
// repository it is dir alone.
func ProjectFolders(dir string) []string {
	if dir == "" {
		return nil
	}
	var folders []string
	for folder := dir; !slices.Contains(folders, folder); folder = filepath.Dir(folder) {
		folders = append(folders, folder)
		if paths.Exists(filepath.Join(folder, ".git")) {
			return folders
		}
	}
	return folders[:1]
}

// Under joins each name to a folder.
func Under(folder string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(folder, name)
	}
	return paths
}

// FilesIn lists a folder's files with an extension. A missing folder has none.
func FilesIn(folder, extension string) []string {
	names, _ := fs.Glob(os.DirFS(folder), "*"+extension) // The pattern is well formed.
	return Under(folder, names...)
}
