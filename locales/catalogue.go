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

// catalogue is the messages of one language. It parses a file only when one of its messages is first
// needed: parsing them all adds about 6 ms of CPU time to a command that otherwise takes 10.
type catalogue struct {
	tag     language.Tag
	numbers *message.Printer

	mu sync.Mutex
	// unparsed is the text of each file that has not been needed yet.
	unparsed [][]byte
	// messages has the messages of the other files, by id.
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
			c.unparsed = append(c.unparsed, text)
		}
		return c
	})
}

// localize returns an empty text for a message that the language does not have.
func (c *catalogue) localize(request *i18n.LocalizeConfig) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.messages[request.MessageID] == nil {
		c.parseFilesWith(request.MessageID)
	}
	message := c.messages[request.MessageID]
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

// parseFilesWith parses the files in which an id occurs. A file's name does not tell which ids it has.
func (c *catalogue) parseFilesWith(id string) {
	var remaining [][]byte
	for _, text := range c.unparsed {
		if !bytes.Contains(text, []byte(id)) {
			remaining = append(remaining, text)
			continue
		}
		// The tests parse every file. If one failed here, its phrases would be shown by their ids.
		messages, err := parse(text)
		if err != nil || c.bundle.AddMessages(c.tag, messages...) != nil {
			continue
		}
		for _, message := range messages {
			c.messages[message.ID] = message
		}
	}
	c.unparsed = remaining
}

func parse(text []byte) ([]*i18n.Message, error) {
	decoders := map[string]i18n.UnmarshalFunc{"yaml": yaml.Unmarshal}
	file, err := i18n.ParseMessageFileBytes(text, "messages.yaml", decoders)
	if err != nil {
		return nil, err
	}
	return file.Messages, nil
}
