package claude

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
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
	plugin string
	// temp is where that folder is made. Empty is the system's temporary folder.
	temp    string
	tracker *agentproc.CallTracker
}

// projectPlugin is the name of that plugin, and so the prefix of the project's skills.
const projectPlugin = "project"

// textPatterns match a project's skills, commands and subagents, inside its .claude folder.
var textPatterns = []string{"skills/*/SKILL.md", "commands/*.md", "commands/*/*.md", "agents/*.md", "agents/*/*.md"}

// prepareProject gathers the texts for dir. The caller must call remove on the result, even after an error.
func prepareProject(profile sdk.Profile, work sdk.Work, tracker *agentproc.CallTracker) (project, error) {
	dir, userDir := work.Dir, configDir(profile)
	p := project{folders: append([]string{dir}, foldersAbove(profile, dir)...), tracker: tracker}
	if work.Sandbox != nil {
		p.temp = work.Sandbox.PrivateTemp
	}
	var problems error
	if paths.HasEntry(filepath.Join(dir, "CLAUDE.local.md")) {
		problems = p.copy(dir, "CLAUDE.local.md", "CLAUDE.md")
	}
	for _, folder := range agentproc.ProjectFolders(dir) {
		if filepath.Join(folder, ".claude") == userDir {
			continue
		}
		for _, pattern := range textPatterns {
			for _, name := range textsIn(folder, pattern) {
				problems = errors.Join(problems, p.copy(folder, name, strings.TrimPrefix(name, ".claude/")))
			}
		}
	}
	return p, problems
}

// textsIn lists a folder's texts that match a pattern. That includes a skill behind a link that leads nowhere, since a
// sandbox may show it once its read is allowed.
func textsIn(folder, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(folder), ".claude/"+pattern) // The patterns are well formed.
	if skills, isSkill := strings.CutSuffix(pattern, "/SKILL.md"); isSkill {
		all, _ := fs.Glob(os.DirFS(folder), ".claude/"+skills)
		for _, name := range all {
			if !paths.Exists(filepath.Join(folder, name)) {
				names = append(names, name+"/SKILL.md")
			}
		}
	}
	return names
}

// foldersAbove lists the folders above dir that have instructions, nearest first.
// Above the top of a private copy, they are those above the owner's checkout.
func foldersAbove(profile sdk.Profile, dir string) (folders []string) {
	inRepository, original := agentproc.ProjectFolders(dir), profile.Getenv(sdk.OriginalDirVariable)
	for folder := dir; filepath.IsAbs(folder) && folder != filepath.Dir(folder); original = filepath.Dir(original) {
		if filepath.IsAbs(original) && folder == inRepository[len(inRepository)-1] {
			folder = original
		}
		if folder = filepath.Dir(folder); len(instructionsIn(folder, configDir(profile))) > 0 {
			folders = append(folders, folder)
		}
	}
	return folders
}

// instructionsIn leaves out the owner's own, which Claude Code loads by itself.
func instructionsIn(folder, userDir string) []string {
	all := agentproc.Under(folder, "CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules")
	return slices.DeleteFunc(all, func(path string) bool {
		return filepath.Dir(path) == userDir || !paths.Exists(path)
	})
}

// copy puts one of a folder's texts in the plugin, unless a nearer folder has supplied one of the same name.
func (p *project) copy(folder, name, place string) error {
	source := filepath.Join(folder, name)
	if p.plugin != "" && paths.Exists(filepath.Join(p.plugin, place)) {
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
		if p.plugin, err = os.MkdirTemp(p.temp, "veglia-project-"); err != nil {
			return err
		}
	}
	manifest := `{"name": "` + projectPlugin + `"}`
	return errors.Join(p.write(".claude-plugin/plugin.json", manifest), p.write(place, text))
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
