package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxCopied bounds each file that isolate copies.
const maxCopied = 16 << 20

// needsIsolation reports whether a command may start a program that the settings name: a filter, a merge driver, a
// check of signatures. Isolating it takes one more start of git, so that is skipped for those that are known not to.
func needsIsolation(args []string) bool {
	switch args[0] {
	case "config", "rev-parse", "symbolic-ref", "ls-tree":
		return false
	case "rev-list":
		// A format can ask for a signature's check.
		return slices.ContainsFunc(args, func(arg string) bool {
			return strings.HasPrefix(arg, "--format") || strings.HasPrefix(arg, "--pretty")
		})
	case "ls-files":
		return slices.ContainsFunc(args[1:], mayAskForModified)
	}
	return true
}

// mayAskForModified recognises -m in a cluster, and --modified or an abbreviation of it.
func mayAskForModified(arg string) bool {
	if strings.HasPrefix(arg, "--") {
		return strings.HasPrefix(arg, "--m")
	}
	return strings.HasPrefix(arg, "-") && strings.Contains(arg, "m")
}

// isolate gives the variables with which git reads a copy of dir's settings, less those that lead to a program. Turning
// those off one by one would not do, since a run that is still working can add another at any moment.
//
// Git takes its settings from the folder in GIT_COMMON_DIR, and still takes refs and the index from the repository.
func isolate(ctx context.Context, environ []string, dir, folder string) ([]string, error) {
	repo, err := Open(dir)
	if err != nil {
		return nil, err
	}
	all, err := call{environ: environ}.settings(ctx, dir)
	if err != nil {
		return nil, err
	}
	all = all.Where(startsNoProgram)
	common, global := repo.CommonDir(), filepath.Join(folder, "global")
	files := map[string]string{
		"config": all.Where(func(one Setting) bool { return one.IsLocal }).Text(),
		"global": all.Where(func(one Setting) bool { return !one.IsLocal }).Text(),
	}
	for _, name := range []string{"info/exclude", "info/attributes", "shallow"} {
		if text, err := ReadFile(filepath.Join(common, name), maxCopied); err == nil {
			files[name] = text
		}
	}
	err = errors.Join(os.Mkdir(filepath.Join(folder, "refs"), 0o700), os.Mkdir(filepath.Join(folder, "info"), 0o700))
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return []string{
		"GIT_COMMON_DIR=" + folder, "GIT_OBJECT_DIRECTORY=" + filepath.Join(common, "objects"),
		"GIT_CONFIG_GLOBAL=" + global, "GIT_CONFIG_NOSYSTEM=1",
	}, err
}

// startsNoProgram leaves out every driver, since each has a subsection, and whatever leads git to further settings.
// safeOptions override the few programs that remain.
func startsNoProgram(one Setting) bool {
	if one.Subsection != "" {
		return one.Is("branch remote.*.fetch")
	}
	return !one.Is("include gpg format pretty submodule trace2 diff.submodule extensions.worktreeConfig")
}
