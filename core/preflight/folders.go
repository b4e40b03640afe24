package preflight

import (
	"context"
	"errors"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/program"
)

func (c Checks) folders(ctx context.Context) (findings []Finding) {
	commitsIn, jobsIn := map[string]bool{}, map[string][]string{}
	for _, job := range c.jobs {
		commitsIn[job.Dir] = commitsIn[job.Dir] || job.Copy.IsRequired || allowsCommand(job, "git commit")
		jobsIn[job.Dir] = append(jobsIn[job.Dir], job.Name)
	}
	if c.isWhole && c.Config.Worker != nil {
		for _, dir := range c.Config.Worker.Dirs {
			commitsIn[dir] = false
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(commitsIn)) {
		err := checkFolder(ctx, dir, commitsIn[dir])
		found := Outcome("folder", err, core.Say("doctor.folder").With("Dir", dir))
		findings = append(findings, found.about(jobsIn[dir]...))
	}
	return findings
}

// allowsCommand reports whether one of a job's allow rules begins with a command.
func allowsCommand(job *core.Job, command string) bool {
	return slices.ContainsFunc(job.Steps, func(step core.Step) bool {
		return slices.ContainsFunc(step.Rules.Allow, func(rule core.Rule) bool {
			return strings.HasPrefix(rule.Text, "Bash("+command)
		})
	})
}

// unreadable words the error of reading a folder. macOS answers with EPERM when it keeps a program out of a folder
// whose mode would let it in, and a service does not have the rights that the owner gave to their terminal.
func unreadable(system, dir string, err error) core.Phrase {
	if system == "darwin" && errors.Is(err, syscall.EPERM) {
		return core.Say("doctor.macos_folder").With("Dir", dir)
	}
	return core.Say("doctor.no_folder").With("Cause", err.Error())
}

func checkFolder(ctx context.Context, dir string, commits bool) error {
	if _, err := os.ReadDir(dir); err != nil {
		return unreadable(runtime.GOOS, dir, err)
	}
	if !commits {
		return nil
	}
	if _, err := program.Run(ctx, "git", "-C", dir, "rev-parse", "--git-dir"); err != nil {
		return core.Say("doctor.no_git").With("Cause", err.Error())
	}
	if _, err := program.Run(ctx, "git", "-C", dir, "var", "GIT_AUTHOR_IDENT"); err != nil {
		return core.Say("doctor.no_author").With("Dir", dir)
	}
	return nil
}
