package locales

import (
	"bytes"
	"embed"
	"io/fs"
	"strings"
	"sync"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

//go:embed en it fr
var files embed.FS

// catalogues opens each language when it is first used.
var catalogues = map[string]func() *catalogue{English: openOnce(English), "it": openOnce("it"), "fr": openOnce("fr")}

// catalogue is the messages of one language. It parses a message only when that is first needed, since each whole file
// would add a millisecond or two to a command that otherwise takes ten.
type catalogue struct {
	tag     language.Tag
	numbers *message.Printer

	mu sync.Mutex
	// texts has each file, after a line break.
	texts [][]byte
	// messages has those that were needed so far, by id. One that the language lacks is nil.
	messages  map[string]*i18n.Message
	bundle    *i18n.Bundle
	localizer *i18n.Localizer
}

func openOnce(code string) func() *catalogue {
	return sync.OnceValue(func() *catalogue {
		c := &catalogue{tag: language.Make(code), messages: map[string]*i18n.Message{}}
		c.bundle, c.numbers = i18n.NewBundle(c.tag), message.NewPrinter(c.tag)
		c.localizer = i18n.NewLocalizer(c.bundle, code)
		// Embedded files can always be listed and read.
		paths, _ := fs.Glob(files, code+"/*.yaml")
		for _, path := range paths {
			text, _ := files.ReadFile(path)
			c.texts = append(c.texts, append([]byte("\n"), text...))
		}
		return c
	})
}

// localize returns an empty text for a message that the language does not have.
func (c *catalogue) localize(request *i18n.LocalizeConfig) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	message, isKnown := c.messages[request.MessageID]
	if !isKnown {
		message = c.parseMessage(request.MessageID)
		c.messages[request.MessageID] = message
	}
	switch {
	case message == nil:
		return ""
	case message.One == "" && !strings.Contains(message.Other, "{{"):
		// The text has no plural form and no field, so the library has nothing to do.
		return message.Other
	}
	// A message with no plural forms comes back whole, together with an error about the form.
	text, _ := c.localizer.Localize(request)
	return text
}

// parseMessage parses the line that begins with an id, and the indented ones after it. A file's name does not tell
// which ids it has.
func (c *catalogue) parseMessage(id string) *i18n.Message {
	for _, text := range c.texts {
		start := bytes.Index(text, []byte("\n"+id+":")) + 1
		if start == 0 {
			continue
		}
		end := start
		for line := range bytes.Lines(text[start:]) {
			if end > start && line[0] != ' ' && line[0] != '\n' {
				break
			}
			end += len(line)
		}
		// The tests parse every message. If one failed here, it would be shown by its id.
		if messages, err := parse(text[start:end]); err == nil && len(messages) == 1 &&
			c.bundle.AddMessages(c.tag, messages...) == nil {
			return messages[0]
		}
	}
	return nil
}

func parse(text []byte) ([]*i18n.Message, error) {
	decoders := map[string]i18n.UnmarshalFunc{"yaml": yaml.Unmarshal}
	file, err := i18n.ParseMessageFileBytes(text, "messages.yaml", decoders)
	if err != nil {
		return nil, err
	}
	return file.Messages, nil
}
