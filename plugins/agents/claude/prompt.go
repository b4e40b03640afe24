package claude

import (
	"errors"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// sendPrompt sends the first message, which starts the owner's skill if the work names one.
func (c *conversation) sendPrompt() {
	name := c.skillToStart()
	if name == "" {
		c.program.Send(userMessage(c.work.Prompt))
		return
	}
	// Claude Code looks for a command in the last block alone, and gives the model the others as they are.
	c.startingSkill = true
	c.program.Send(object{"type": "user", "message": object{"role": "user", "content": []object{
		{"type": "text", "text": c.work.Prompt},
		{"type": "text", "text": strings.TrimSpace("/" + name + " " + c.work.Skill.Arguments)},
	}}})
}

// userMessage has the model given a text as it is. Without client_composed, one that begins with "/name" would run
// that command.
func userMessage(text string) object {
	return object{"type": "user", "client_composed": true, "message": object{"role": "user", "content": text}}
}

// skillToStart gives the full name of the work's skill. It is empty when there is none, and the owner is then told of
// a name that was meant as one.
func (c *conversation) skillToStart() string {
	if c.work.Skill == nil || c.work.NoTools {
		return ""
	}
	typed := c.work.Skill.Name
	name, err := findSkill(c.commands, typed)
	// A sentence can begin with a path, as in "/tmp is full".
	if err != nil && !paths.Exists("/"+typed) {
		trouble := sdk.Trouble{Kind: sdk.MissingInstructions, Subject: "/" + typed, Detail: err.Error()}
		c.supervisor.Observe(sdk.Event{Trouble: &trouble})
	}
	return name
}

// findSkill gives the full name of a skill or custom command, and never that of a built-in one. As in Claude Code, the
// owner's comes before the project's, and that before a plugin's.
func findSkill(commands []command, typed string) (string, error) {
	var inPlugins []string
	var inProject string
	for _, command := range commands {
		switch {
		case command.Builtin:
		case command.Name == typed, command.isCalled(typed) && !strings.Contains(command.Name, ":"):
			return command.Name, nil
		case command.isCalled(projectPlugin + ":" + typed):
			inProject = command.Name
		case command.isCalled(typed), strings.HasSuffix(command.Name, ":"+typed):
			inPlugins = append(inPlugins, command.Name)
		}
	}
	switch {
	case inProject != "":
		return inProject, nil
	case slices.ContainsFunc(commands, func(c command) bool { return c.Builtin && c.isCalled(typed) }):
		return "", errors.New("it is built into Claude Code, and a prompt starts only skills and custom commands")
	case len(inPlugins) == 1:
		return inPlugins[0], nil
	case len(inPlugins) > 1:
		return "", errors.New("several have that name: write one of /" + strings.Join(inPlugins, ", /"))
	}
	return "", errors.New("no skill or custom command that a prompt can start has that name")
}

func (c command) isCalled(name string) bool {
	return c.Name == name || slices.Contains(c.Aliases, name)
}

// withSkillText puts a skill's text, with its arguments filled in, in the prompt. It is for a skill with "context:
// fork". When a prompt starts one of those, Claude Code refuses each of its tool calls without asking us.
func withSkillText(work sdk.Work, text string) sdk.Work {
	work.Prompt += "\n\nThe skill /" + work.Skill.Name + " is already loaded. Follow its text:\n\n" + text
	work.Skill = nil
	return work
}
