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
	// defaultLength is the most bytes in one message, within what most services take.
	defaultLength = 3800
	maxParts      = 5
	cutMark       = "\n[…]"
)

// serviceFormat says how to lay a message out for one service.
type serviceFormat struct {
	// titled says that it shows a title apart from the text.
	titled bool
	// length is the most bytes in one message. Zero is defaultLength.
	length int
	// quietKey and quietValue are the parameter that sends without a sound, if the service has one.
	quietKey, quietValue string
	// escape keeps text from becoming a mention or a disguised link.
	escape *strings.Replacer
}

func formatOf(service string) serviceFormat {
	switch service {
	case "ntfy":
		return serviceFormat{titled: true, quietKey: "priority", quietValue: "low"}
	case "pushover":
		return serviceFormat{titled: true, length: 1024, quietKey: "priority", quietValue: "-1"}
	case "bark", "join":
		return serviceFormat{titled: true, length: 1024}
	case "gotify", "pushbullet", "smtp", "generic":
		return serviceFormat{titled: true}
	case "telegram":
		return serviceFormat{quietKey: "notification", quietValue: "no"}
	case "twilio", "pagerduty", "wecom":
		return serviceFormat{length: 1024}
	case "slack":
		return serviceFormat{escape: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")}
	case "discord", "mattermost", "rocketchat", "zulip", "teams", "matrix", "googlechat", "hangouts", "lark":
		escape := strings.NewReplacer("@", "@\u200b", "](", "]\u200b(", "<", "<\u200b")
		return serviceFormat{length: 1900, escape: escape}
	}
	return serviceFormat{}
}

// layOut gives the messages that carry a bulletin, and their parameters.
func layOut(to target, bulletin sdk.Bulletin) ([]string, types.Params) {
	service, params := formatOf(to.service), types.Params{}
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
	if service.escape != nil {
		text = service.escape.Replace(text)
	}
	if bulletin.Silent && service.quietKey != "" {
		params[service.quietKey] = service.quietValue
	}
	return split(text, cmp.Or(service.length, defaultLength)), params
}

// split cuts a text into at most maxParts, at line breaks where it can, and marks what is left out.
func split(text string, length int) (parts []string) {
	for len(text) > length {
		end := length - len(cutMark)
		if line := strings.LastIndexByte(text[:end], '\n'); line > end/2 {
			end = line
		}
		for end > 1 && !utf8.RuneStart(text[end]) {
			end--
		}
		if len(parts) == maxParts-1 {
			return append(parts, text[:end]+cutMark)
		}
		parts, text = append(parts, text[:end]), strings.TrimPrefix(text[end:], "\n")
	}
	return append(parts, text)
}
