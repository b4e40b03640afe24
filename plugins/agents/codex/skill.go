package codex

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// skill is an entry of Codex's list. Its Path has no symbolic link.
type skill struct {
	Name, Path, Scope string
	Enabled           bool
}

// projectScope is the Scope of a project's skill.
const projectScope = "repo"

func ownersSkills(profile sdk.Profile) []string {
	return []string{
		filepath.Join(ownersHome(profile), "skills"), filepath.Join(agentproc.Home(profile), ".agents", "skills"),
	}
}

func projectsSkills(dir string) (folders []string) {
	for _, folder := range agentproc.ProjectFolders(dir) {
		folders = append(folders, agentproc.Under(folder, ".agents/skills", ".codex/skills")...)
	}
	return folders
}

// useSkill gives the model the text of the skill that the prompt calls, or tells the owner why it cannot. The plugin
// reads the file itself, because Codex would follow a project's link without asking.
func (c *conversation) useSkill(thread string, call sdk.SkillCall) error {
	var listed struct{ Data []struct{ Skills []skill } }
	if err := c.client.call("skills/list", object{"cwds": []string{c.work.Dir}}, &listed); err != nil {
		return err
	}
	var known []skill
	for _, entry := range listed.Data {
		known = append(known, entry.Skills...)
	}
	found, exists := findSkill(call.Name, known, projectsSkills(c.work.Dir), ownersSkills(c.profile))
	command := "/" + call.Name
	missing := sdk.Trouble{Kind: sdk.MissingInstructions, Subject: command}
	switch {
	case !exists && paths.HasEntry(command):
		return nil
	case !exists:
		missing.Detail = "Codex has no skill of this name, so the prompt was given as plain text"
	case !found.Enabled:
		missing.Detail = "the skill is turned off in Codex's config.toml, so the prompt was given as plain text"
	default:
		text, ok := c.tracker.ReadInstructions(c.work.Dir, found.Path, found.Scope == projectScope)
		if !ok {
			return nil
		}
		return c.addToHistory(thread, "user", fmt.Sprintf("In my next message, %s calls the skill below, and what "+
			"follows that name is its arguments. Follow the skill. Its file is %s, and its other files are beside "+
			"that.\n\n%s", command, found.Path, text))
	}
	c.supervisor.Observe(sdk.Event{Trouble: &missing})
	return nil
}

// findSkill takes the project's folder of that name first, then the skill that Codex knows by it, then the owner's
// folder. Codex's list lacks a skill whose file is a link, or whose link leads out of the sandbox.
func findSkill(name string, known []skill, projects, owners []string) (found skill, exists bool) {
	if found, exists = skillInFolders(name, known, projects); exists {
		found.Scope = projectScope
		return found, true
	}
	if i := slices.IndexFunc(known, func(s skill) bool { return s.Name == name && s.Enabled }); i >= 0 {
		return known[i], true
	}
	if i := slices.IndexFunc(known, func(s skill) bool { return s.Name == name }); i >= 0 {
		return known[i], true
	}
	return skillInFolders(name, known, owners)
}

func skillInFolders(name string, known []skill, folders []string) (found skill, exists bool) {
	if !filepath.IsLocal(name) {
		return skill{}, false
	}
	for _, folder := range folders {
		own := filepath.Join(folder, name)
		file := filepath.Join(own, "SKILL.md")
		if isBrokenLink := paths.HasEntry(own) && !paths.Exists(own); isBrokenLink || paths.HasEntry(file) {
			target := paths.Resolved(file)
			isOff := slices.ContainsFunc(known, func(s skill) bool { return !s.Enabled && s.Path == target })
			return skill{Name: name, Path: file, Enabled: !isOff}, true
		}
	}
	return skill{}, false
}
