package discord

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/internal/split"
)

const (
	maxCommands    = 100
	maxDescription = 100
	maxChoices     = 25

	// The options of a command. Its text is its name option followed by its text option.
	nameOption = "name"
	textOption = "text"
	fileOption = "file"
)

// interactionContext is a kind of place in which a command can be used.
type interactionContext int

const (
	inServer            interactionContext = 0
	inBotsDirectChannel interactionContext = 1
)

// install says what an application was added to: a server, or a user's account.
type install int

const serverInstall install = 0

// command is like the library's ApplicationCommand, which cannot say where a command is offered.
type command struct {
	Name        string                                `json:"name"`
	Description string                                `json:"description"`
	Options     []*discordgo.ApplicationCommandOption `json:"options,omitempty"`
	Contexts    []interactionContext                  `json:"contexts"`
	Installs    []install                             `json:"integration_types"`
}

// register replaces the global commands, the only ones that work in direct messages.
func (t *Transport) register(ctx context.Context, menu []core.MenuItem) error {
	validName := regexp.MustCompile(`^[a-z0-9_-]{1,32}$`)
	commands := []command{}
	for _, item := range menu {
		if name := strings.ToLower(item.Name); validName.MatchString(name) && len(commands) < maxCommands {
			commands = append(commands, command{
				Name:        name,
				Description: split.Label(item.Description, maxDescription),
				Options:     optionsOf(item),
				Contexts:    []interactionContext{inServer, inBotsDirectChannel},
				Installs:    []install{serverInstall},
			})
		}
	}
	path := "applications/" + t.applicationID() + "/commands"
	return t.api.do(ctx, call{method: http.MethodPut, path: path, body: commands})
}

// optionsOf reads a usage such as "[JOB] TEXT". An argument that can be completed gets an option
// of its own, and one in brackets may be left out.
func optionsOf(item core.MenuItem) (options []*discordgo.ApplicationCommandOption) {
	add := func(name, usage string) {
		if usage = strings.TrimSpace(usage); usage == "" {
			return
		}
		option := &discordgo.ApplicationCommandOption{
			Type: discordgo.ApplicationCommandOptionString, Name: name, Description: split.Label(usage, maxDescription),
			Required: !strings.HasPrefix(usage, "["), Autocomplete: name == nameOption,
		}
		// Discord wants the required ones first.
		if option.Required && len(options) > 0 && !options[0].Required {
			options = slices.Insert(options, 0, option)
		} else {
			options = append(options, option)
		}
	}
	remaining := item.Arguments
	if item.Completes {
		first := regexp.MustCompile(`^(?:\[.*?\]|\S*)`).FindString(remaining)
		add(nameOption, first)
		remaining = remaining[len(first):]
	}
	add(textOption, remaining)
	if item.TakesFile {
		options = append(options, &discordgo.ApplicationCommandOption{
			Type: discordgo.ApplicationCommandOptionAttachment, Name: fileOption, Description: "📎",
		})
	}
	return options
}

func optionValue(command discordgo.ApplicationCommandInteractionData, name string) string {
	for _, option := range command.Options {
		if value, isText := option.Value.(string); isText && option.Name == name {
			return value
		}
	}
	return ""
}

func readCommand(command discordgo.ApplicationCommandInteractionData, input *core.Input) {
	input.Command = strings.ToLower(command.Name)
	input.Text = strings.TrimSpace(optionValue(command, nameOption) + " " + optionValue(command, textOption))
	if command.Resolved == nil {
		return
	}
	if file := command.Resolved.Attachments[optionValue(command, fileOption)]; file != nil {
		input.Files = []core.Upload{uploadOf(*file)}
	}
}

// choicesOf turns values into autocomplete choices. A value that is too long is left out, since shortening
// it would make it a different value.
func choicesOf(values []string) []discordgo.ApplicationCommandOptionChoice {
	choices := []discordgo.ApplicationCommandOptionChoice{}
	for _, value := range values {
		if value != "" && literal.Length(value) <= maxDescription && len(choices) < maxChoices {
			choices = append(choices, discordgo.ApplicationCommandOptionChoice{Name: value, Value: value})
		}
	}
	return choices
}
