package telegramtest

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
)

var (
	htmlToken = regexp.MustCompile(
		`^(?:<(/?)([a-z-]+)(?: (?:href|class)="([^"<>]*)")?>|&(?:lt|gt|amp|quot|#\d+);|[^<>&]+)`)
	entityOf = map[string]models.MessageEntityType{
		"b": "bold", "strong": "bold", "i": "italic", "em": "italic", "u": "underline", "s": "strikethrough",
		"a": "text_link", "code": "code", "pre": "pre", "blockquote": "blockquote", "tg-spoiler": "spoiler",
	}
	// selfLinked is an address, a command or a mention, with the character on each side.
	selfLinked = regexp.MustCompile(`(https?://\S+)|(?:^|[^\w/<>])(/\w+(?:@\w+)?)(?:$|[^\w/<>])|(?:^|\W)(@\w{2,32})`)
)

// parseText gives the text that a reader sees. Unlike Telegram, it refuses the formatting that
// would be dropped for being too much.
func parseText(markup, mode string) (text string, entities []models.MessageEntity, err error) {
	switch {
	case !utf8.ValidString(markup):
		return "", nil, errors.New("text must be encoded in UTF-8")
	case len(markup) > 32<<10:
		return "", nil, errors.New("text is too long")
	case mode == "":
		text = markup
	case mode == "HTML":
		if text, entities, err = parseHTML(markup); err != nil {
			return "", nil, fmt.Errorf("can't parse entities: %w", err)
		}
	default:
		return "", nil, errors.New("unsupported parse_mode")
	}
	switch {
	case strings.TrimSpace(text) == "":
		return "", nil, errors.New("message text is empty")
	case utf16Length(text) > 4096:
		return "", nil, errors.New("message is too long")
	case len(entities) > 100:
		return "", nil, errors.New("ENTITIES_TOO_LONG")
	}
	return text, entities, nil
}

func parseHTML(markup string) (string, []models.MessageEntity, error) {
	var (
		text           strings.Builder
		offset         int
		open, entities []models.MessageEntity
	)
	for rest := markup; rest != ""; {
		token := htmlToken.FindStringSubmatch(rest)
		if token == nil {
			return "", nil, fmt.Errorf("unexpected character at byte offset %d", len(markup)-len(rest))
		}
		rest = rest[len(token[0]):]
		kind, known := entityOf[token[2]]
		switch {
		case token[2] == "":
			plain := html.UnescapeString(token[0])
			text.WriteString(plain)
			offset += utf16Length(plain)
		case !known:
			return "", nil, fmt.Errorf("unsupported tag %q", token[2])
		case token[1] == "":
			entity := models.MessageEntity{Type: kind, Offset: offset}
			if kind == "text_link" {
				entity.URL = html.UnescapeString(token[3])
			}
			open = append(open, entity)
		case len(open) == 0 || open[len(open)-1].Type != kind:
			return "", nil, fmt.Errorf("unmatched end tag %q", token[2])
		default:
			entity := open[len(open)-1]
			entity.Length = offset - entity.Offset
			if open = open[:len(open)-1]; kind != "text_link" || hasDottedHost(entity.URL) {
				entities = append(entities, entity)
			}
		}
	}
	if len(open) > 0 {
		return "", nil, fmt.Errorf("can't find the end of %s", open[0].Type)
	}
	return text.String(), entities, nil
}

// hasDottedHost is false for a link that Telegram drops, keeping only its words.
func hasDottedHost(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && strings.Contains(parsed.Hostname(), ".")
}

// liveParts lists the commands and mentions outside code and links, and the previews.
func liveParts(text string, entities []models.MessageEntity, previews bool) (live []string) {
	for _, match := range selfLinked.FindAllStringSubmatchIndex(text, -1) {
		group := 2 + slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 })
		offset := utf16Length(text[:match[group]])
		covered := slices.ContainsFunc(entities, func(e models.MessageEntity) bool {
			isLiteral := e.Type == "code" || e.Type == "pre" || e.Type == "text_link"
			return isLiteral && e.Offset <= offset && offset < e.Offset+e.Length
		})
		isAddress := group == 2
		if !covered && (previews || !isAddress) {
			live = append(live, text[match[group]:match[group+1]])
		}
	}
	for _, entity := range entities {
		if previews && entity.URL != "" {
			live = append(live, entity.URL)
		}
	}
	return live
}

func utf16Length(text string) int { return len(utf16.Encode([]rune(text))) }
