package claude

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
)

// project gives Claude Code a project's instructions, skills, commands and subagents. It would not load them by
// itself, because it is told to ignore the project's settings.
//
// The CLAUDE.md files are loaded by adding their folders with --add-dir, which applies the native deny rules to
// their imports and links. The rest is loaded as a temporary Claude Code plugin that holds only copies of the
// texts, and so has no hook or MCP server that could start a program.
type project struct {
	// folders have instructions to load, nearest first.
	folders []string
	// plugin is a temporary folder. It is empty when there was nothing to put in it.
	plugin  string
	tracker *agentproc.CallTracker
}

// textPatterns match a project's skills, commands and subagents, inside its .claude folder.
var textPatterns = []string{"skills/*/SKILL.md", "commands/*.md", "commands/*/*.md", "agents/*.md", "agents/*/*.md"}

// prepareProject gathers the texts for dir. The caller must call remove on the result, even after an error.
func prepareProject(dir, userDir string, tracker *agentproc.CallTracker) (project, error) {
	p := project{folders: []string{dir}, tracker: tracker}
	for folder := dir; folder != filepath.Dir(folder); {
		folder = filepath.Dir(folder)
		instructions := agentproc.Under(folder, "CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules")
		if slices.ContainsFunc(instructions, func(path string) bool {
			return filepath.Dir(path) != userDir && agentproc.Exists(path)
		}) {
			p.folders = append(p.folders, folder)
		}
	}

	problems := p.copy(dir, "CLAUDE.local.md", "CLAUDE.md")
	for _, folder := range agentproc.ProjectFolders(dir) {
		if filepath.Join(folder, ".claude") == userDir {
			continue
		}
		for _, pattern := range textPatterns {
			names, _ := fs.Glob(os.DirFS(folder), ".claude/"+pattern) // The patterns are well formed.
			for _, name := range names {
				problems = errors.Join(problems, p.copy(folder, name, strings.TrimPrefix(name, ".claude/")))
			}
		}
	}
	return p, problems
}

// copy puts one of a folder's texts in the plugin, unless a nearer folder has supplied one of the same name.
func (p *project) copy(folder, name, place string) error {
	source := filepath.Join(folder, name)
	if !agentproc.HasEntry(source) || p.plugin != "" && agentproc.Exists(filepath.Join(p.plugin, place)) {
		return nil
	}
	// A link could lead anywhere, so the supervisor is asked about it.
	text, ok := p.tracker.ReadInstructions(p.folders[0], source, isLinked(folder, name))
	if !ok {
		return nil
	}
	if filepath.Base(source) == "SKILL.md" {
		// Only the text is copied. Point the model at the skill's real folder, since that is where its scripts
		// are, and how the owner's rules and grants name them.
		own := filepath.Dir(source)
		text = strings.ReplaceAll(text, "${CLAUDE_SKILL_DIR}", own)
		text += "\n\nThis skill's real base directory, with all its files, is " + own + "\n"
	}
	if p.plugin == "" {
		var err error
		if p.plugin, err = os.MkdirTemp("", "veglia-project-"); err != nil {
			return err
		}
	}
	return errors.Join(p.write(".claude-plugin/plugin.json", `{"name": "project"}`), p.write(place, text))
}

func (p *project) write(place, text string) error {
	path := filepath.Join(p.plugin, place)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}

func isLinked(folder, name string) bool {
	realFolder, _ := filepath.EvalSymlinks(folder)
	realPath, err := filepath.EvalSymlinks(filepath.Join(folder, name))
	return err != nil || realPath != filepath.Join(realFolder, name)
}

func (p *project) args() []string {
	var args []string
	for _, folder := range slices.Backward(p.folders) {
		args = append(args, "--add-dir="+folder)
	}
	if p.plugin != "" {
		args = append(args, "--add-dir="+p.plugin, "--plugin-dir="+p.plugin)
	}
	return args
}

func (p *project) remove() {
	if p.plugin != "" {
		os.RemoveAll(p.plugin)
	}
}
