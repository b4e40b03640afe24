package claude

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/drive"
)

// project brings back the texts that Claude Code drops along with a project's settings.
//
// Its CLAUDE.md files load as those of added folders. Its skills, commands and subagents load as a
// plugin, made of links, that has none of a plugin's ways to start a program. Either way Claude
// Code does the reading, and so holds imports and links to its native deny rules.
type project struct {
	// folders have instructions to load.
	folders []string
	// plugin is a temporary folder. It is empty when there was nothing to put in it.
	plugin string
	// linked are the project's own paths of what the plugin holds.
	linked []string
}

// stageProject always gives a project that can be used and must be removed, even with an error.
func stageProject(dir, userDir string) (project, error) {
	p := project{folders: []string{dir}}
	for folder := dir; folder != filepath.Dir(folder); {
		folder = filepath.Dir(folder)
		if slices.ContainsFunc(drive.Under(folder, "CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules"), func(path string) bool {
			return filepath.Dir(path) != userDir && drive.Exists(path)
		}) {
			p.folders = append(p.folders, folder)
		}
	}

	var problems error
	for _, folder := range drive.ProjectFolders(dir) {
		own := filepath.Join(folder, ".claude")
		if own == userDir {
			continue
		}
		for _, kind := range []string{"skills", "commands", "agents"} {
			problems = errors.Join(problems, p.link(filepath.Join(own, kind), kind))
		}
	}
	return p, errors.Join(problems, p.link(filepath.Join(dir, "CLAUDE.local.md"), "CLAUDE.md"))
}

// link puts target in the plugin, unless it is missing or a nearer folder has given that name.
func (p *project) link(target, name string) (err error) {
	if !drive.Exists(target) {
		return nil
	}
	if p.plugin == "" {
		if p.plugin, err = os.MkdirTemp("", "veglia-project-"); err != nil {
			return err
		}
		manifest := filepath.Join(p.plugin, ".claude-plugin", "plugin.json")
		if err = errors.Join(os.Mkdir(filepath.Dir(manifest), 0o700), os.WriteFile(manifest, []byte(`{"name":"project"}`), 0o600)); err != nil {
			return err
		}
	}
	if link := filepath.Join(p.plugin, name); !drive.Exists(link) {
		p.linked = append(p.linked, target)
		return os.Symlink(target, link)
	}
	return nil
}

func (p project) args() []string {
	var args []string
	for _, folder := range slices.Backward(p.folders) {
		args = append(args, "--add-dir="+folder)
	}
	if p.plugin != "" {
		args = append(args, "--add-dir="+p.plugin, "--plugin-dir="+p.plugin)
	}
	return args
}

// note tells the model what Claude Code no longer does for it. The owner's rules and grants name
// the project's own paths, never the temporary ones.
func (p project) note() string {
	note := "A subfolder's own CLAUDE.md is not loaded for you: read it before you work there."
	if len(p.linked) > 0 {
		note += " The plugin named project is made of links to " + strings.Join(p.linked, ", ") +
			": always refer to its files by those paths."
	}
	return note
}

func (p project) remove() {
	if p.plugin != "" {
		os.RemoveAll(p.plugin)
	}
}
