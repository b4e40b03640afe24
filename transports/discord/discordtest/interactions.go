package discordtest

import (
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/transports/transporttest"
)

// The types of interaction, of answer and of option.
const (
	typeCommand   = 2
	typeButton    = 3
	typeComplete  = 4
	typeFormReply = 5

	answerMessage  = 4
	answerThinking = 5
	answerNothing  = 6
	answerChoices  = 8
	answerForm     = 9

	optionText = 3
	optionFile = 11
)

// The types of component in a form, the places of an interaction, and what an application can be added to.
const (
	componentText  = 4
	componentLabel = 18

	inServer      = 0
	withBot       = 1
	betweenPeople = 2

	serverInstall = 0
	userInstall   = 1
)

// answerWindow is how long an interaction waits for its first answer.
const answerWindow = 3 * time.Second

type interaction struct {
	kind     int
	user     string
	about    *transporttest.Message
	at       time.Time
	answered bool
}

type form struct {
	id, field string
	about     *transporttest.Message
}

type command struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Options     []option `json:"options"`
	// Contexts and Installs allow everything when they are left out.
	Contexts []int `json:"contexts"`
	Installs []int `json:"integration_types"`
}

type option struct {
	Type        int    `json:"type"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
	Completes   bool   `json:"autocomplete"`
}

// WaitMenu implements transporttest.Fake.
func (s *Server) WaitMenu(text string) map[string]string {
	s.TB.Helper()
	return s.AwaitMenu(text, func() map[string]string {
		menu := map[string]string{}
		for _, command := range s.commands {
			menu[command.Name] = command.Description
		}
		return menu
	})
}

// OffersWithoutBot reports whether a user who has added the application to their account is offered a command in
// a place that the bot is not in.
func (s *Server) OffersWithoutBot() (offers bool) {
	s.Look(func() {
		offers = slices.ContainsFunc(s.commands, func(c command) bool {
			return c.Installs == nil || slices.Contains(c.Installs, userInstall) ||
				c.Contexts == nil || slices.Contains(c.Contexts, betweenPeople)
		})
	})
	return offers
}

// Unanswered lists the interactions that have had no answer in time, or none yet.
func (s *Server) Unanswered() (ids []string) {
	s.Look(func() {
		ids = slices.DeleteFunc(slices.Sorted(maps.Keys(s.interactions)), func(id string) bool {
			return s.interactions[id].answered
		})
	})
	return ids
}

// AgeInteractions makes every interaction so far too old for a first answer.
func (s *Server) AgeInteractions() {
	s.Change(func() {
		for _, waiting := range s.interactions {
			waiting.at = time.Time{}
		}
	})
}

var commandName = regexp.MustCompile(`^[a-z0-9_-]{1,32}$`)

func (s *Server) setCommands(r request) transporttest.Reply {
	var commands []command
	if r.PathValue("application_id") != botID {
		return refuse(http.StatusNotFound, 10002, "Unknown Application")
	}
	if !r.decode(&commands) || len(commands) > 100 {
		return invalid("at most 100 commands")
	}
	names := map[string]bool{}
	for _, command := range commands {
		if !commandName.MatchString(command.Name) || !within(command.Description, 1, 100) || names[command.Name] {
			return invalid("command " + command.Name)
		}
		names[command.Name] = true
		for i, option := range command.Options {
			misplaced := i > 0 && option.Required && !command.Options[i-1].Required
			if !commandName.MatchString(option.Name) || !within(option.Description, 1, 100) || misplaced {
				return invalid("option " + option.Name + " of " + command.Name)
			}
		}
	}
	s.commands = commands
	return ok(commands)
}

type callback struct {
	Type int `json:"type"`
	Data struct {
		payload
		CustomID string `json:"custom_id"`
		Title    string `json:"title"`
		Choices  *[]struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		} `json:"choices"`
	} `json:"data"`
}

func (s *Server) answerInteraction(r request) transporttest.Reply {
	id := r.PathValue("interaction_id")
	waiting := s.interactions[id]
	var answer callback
	switch {
	case waiting != nil && waiting.answered:
		return refuse(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	case waiting == nil || r.PathValue("interaction_token") != InteractionSecret+id ||
		time.Since(waiting.at) > answerWindow:
		return refuse(http.StatusNotFound, 10062, "Unknown interaction")
	case !r.decode(&answer):
		return invalid("bad JSON")
	}
	shown, err := s.show(waiting, answer)
	if err != nil {
		return invalid(err.Error())
	}
	waiting.answered = true
	s.Answered(id, shown)
	return transporttest.Reply{Status: http.StatusNoContent}
}

// show gives what the person sees of an answer.
func (s *Server) show(waiting *interaction, answer callback) (string, error) {
	data := answer.Data
	switch {
	case waiting.kind == typeComplete:
		if answer.Type != answerChoices || data.Choices == nil || len(*data.Choices) > 25 {
			return "", errors.New("completion takes a list of at most 25 choices")
		}
		var values []string
		for _, choice := range *data.Choices {
			if !within(choice.Name, 1, 100) || !within(choice.Value, 1, 100) {
				return "", errors.New("a choice must be 1 to 100 in length")
			}
			values = append(values, choice.Value)
		}
		return strings.Join(values, "\n"), nil
	case answer.Type == answerMessage:
		return s.showPrivately(data.payload)
	case answer.Type == answerThinking:
		return BotName + " is thinking...", nil
	case answer.Type == answerNothing && waiting.about != nil:
		return "", nil
	case answer.Type == answerForm && waiting.kind != typeFormReply:
		if data.Rows == nil || len(*data.Rows) != 1 || (*data.Rows)[0].Labelled == nil {
			return "", errors.New("a form needs a field in a label")
		}
		label := (*data.Rows)[0]
		field := label.Labelled
		if label.Type != componentLabel || field.Type != componentText || field.Label != "" {
			return "", errors.New("a label holds a text field that has no label of its own")
		}
		if !within(data.Title, 1, 45) || !within(data.CustomID, 1, 100) ||
			!within(label.Label, 1, 45) || !within(label.Description, 0, 100) || !within(field.Placeholder, 0, 100) {
			return "", errors.New("a text of the form is empty or too long")
		}
		s.forms[waiting.user] = form{id: data.CustomID, field: field.CustomID, about: waiting.about}
		return "", nil
	}
	return "", errors.New("this type of answer does not suit the interaction")
}

func (s *Server) showPrivately(sent payload) (string, error) {
	var message transporttest.Message
	err := sent.write(&message)
	if sent.Flags&flagEphemeral == 0 || len(message.Live) > 0 {
		s.TB.Errorf("an answer that others see, or that pings or unfurls: %q", message.Markup)
	}
	return message.Text, err
}

func (s *Server) followUp(r request) transporttest.Reply {
	id := strings.TrimPrefix(r.PathValue("webhook_token"), InteractionSecret)
	if waiting := s.interactions[id]; waiting == nil || !waiting.answered || r.PathValue("webhook_id") != botID {
		return refuse(http.StatusNotFound, 10015, "Unknown Webhook")
	}
	var sent payload
	if !r.decode(&sent) {
		return invalid("bad JSON")
	}
	shown, err := s.showPrivately(sent)
	if err != nil {
		return invalid(err.Error())
	}
	s.Answered(id, shown)
	return ok(object{"id": s.newID()})
}
