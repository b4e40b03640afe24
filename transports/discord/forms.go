package discord

import (
	"cmp"
	"encoding/json"

	"github.com/bwmarrin/discordgo"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/split"
)

const (
	maxFormLine = 45

	labelComponent discordgo.ComponentType = 18
)

func modal(form core.Form) *discordgo.InteractionResponseData {
	return &discordgo.InteractionResponseData{
		CustomID: customID(0, form.Press), Title: split.Label(form.Title, maxFormLine),
		Components: []discordgo.MessageComponent{labelledField(form.Label)},
	}
}

// labelledField is a text field under this label. The library lacks the label component.
type labelledField string

// Type implements discordgo.MessageComponent.
func (labelledField) Type() discordgo.ComponentType { return labelComponent }

// MarshalJSON implements discordgo.MessageComponent. A label that is cut short is repeated in the description.
func (f labelledField) MarshalJSON() ([]byte, error) {
	type textField struct {
		Type     discordgo.ComponentType  `json:"type"`
		CustomID string                   `json:"custom_id"`
		Style    discordgo.TextInputStyle `json:"style"`
		Required bool                     `json:"required"`
	}
	label := struct {
		Type        discordgo.ComponentType `json:"type"`
		Label       string                  `json:"label"`
		Description string                  `json:"description,omitempty"`
		Field       textField               `json:"component"`
	}{
		Type: labelComponent, Label: split.Label(string(f), maxFormLine),
		Field: textField{discordgo.TextInputComponent, textOption, discordgo.TextInputParagraph, true},
	}
	if whole := split.Label(string(f), maxDescription); whole != label.Label {
		label.Description = whole
	}
	return json.Marshal(label)
}

// filledField is a component of a form that was sent back: a text field, or what holds one.
type filledField struct {
	Value    string       `json:"value"`
	Labelled *filledField `json:"component"`
	// Row is how a form comes back that an earlier release opened.
	Row []filledField `json:"components"`
}

// typedIn gives the text of a form's one field.
func typedIn(fields []filledField) string {
	switch {
	case len(fields) == 0:
		return ""
	case fields[0].Labelled != nil:
		return fields[0].Labelled.Value
	}
	return cmp.Or(fields[0].Value, typedIn(fields[0].Row))
}
