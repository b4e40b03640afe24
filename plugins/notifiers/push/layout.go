package push

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"github.com/veglia-bot/veglia/plugins/notifiers/internal/delivery"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

const (
	// usualLength is the most bytes in one message, within what most services take.
	usualLength = 3800
	mostParts   = 5
	cutMark     = "\n[…]"
)

// habits are how a service differs from the rest.
type habits struct {
	// titled says that it shows a title apart from the text.
	titled bool
	length int
	// quietKey set to quietValue sends without sound.
	quietKey, quietValue string
	// defuse keeps text from becoming a mention or a disguised link.
	defuse *strings.Replacer
}

func habitsOf(service string) habits {
	switch service {
	case "ntfy":
		return habits{titled: true, quietKey: "priority", quietValue: "low"}
	case "pushover":
		return habits{titled: true, length: 1024, quietKey: "priority", quietValue: "-1"}
	case "bark", "join":
		return habits{titled: true, length: 1024}
	case "gotify", "pushbullet", "smtp", "generic":
		return habits{titled: true}
	case "telegram":
		return habits{quietKey: "notification", quietValue: "no"}
	case "twilio", "pagerduty", "wecom":
		return habits{length: 1024}
	case "slack":
		return habits{defuse: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")}
	case "discord", "mattermost", "rocketchat", "zulip", "teams", "matrix", "googlechat", "hangouts", "lark":
		return habits{length: 1900, defuse: strings.NewReplacer("@", "@\u200b", "](", "]\u200b(", "<", "<\u200b")}
	}
	return habits{}
}

// layOut gives the messages that carry a bulletin, and their parameters.
func layOut(to target, bulletin sdk.Bulletin) ([]string, types.Params) {
	service, params := habitsOf(to.service), types.Params{}
	text := strings.TrimSpace(bulletin.Text)
	if service.titled && to.option("title") == "" {
		params.SetTitle(delivery.OneLine(bulletin.Title))
		if rest, found := strings.CutPrefix(text, bulletin.Title+"\n"); found {
			text = strings.TrimSpace(rest)
		}
	}
	// No file can be sent, so the owner is told that there is one.
	for _, file := range bulletin.Files {
		text += "\n📎 " + delivery.OneLine(file.Name)
	}
	if service.defuse != nil {
		text = service.defuse.Replace(text)
	}
	if bulletin.Silent && service.quietKey != "" {
		params[service.quietKey] = service.quietValue
	}
	return split(text, cmp.Or(service.length, usualLength)), params
}

// split cuts a text into at most mostParts, at line breaks where it can, and marks what is left out.
func split(text string, length int) (parts []string) {
	for len(text) > length {
		end := length - len(cutMark)
		if line := strings.LastIndexByte(text[:end], '\n'); line > end/2 {
			end = line
		}
		for end > 1 && !utf8.RuneStart(text[end]) {
			end--
		}
		if len(parts) == mostParts-1 {
			return append(parts, text[:end]+cutMark)
		}
		parts, text = append(parts, text[:end]), strings.TrimPrefix(text[end:], "\n")
	}
	return append(parts, text)
}
