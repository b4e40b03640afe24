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
)

//go:embed en it fr
var files embed.FS

var catalogues = map[string]func() *catalogue{English: openOnce(English), "it": openOnce("it"), "fr": openOnce("fr")}

// catalogue is one language. It parses a message when that is first said: parsing them all would
// double the time that a command takes.
type catalogue struct {
	tag language.Tag
	// entries is the YAML of each message, by id.
	entries map[string][]byte

	mu     sync.Mutex
	parsed map[string]bool
	// fixed has the messages that are always the same text.
	fixed     map[string]string
	bundle    *i18n.Bundle
	localizer *i18n.Localizer
}

func openOnce(code string) func() *catalogue {
	return sync.OnceValue(func() *catalogue {
		c := &catalogue{tag: language.Make(code), entries: map[string][]byte{}, parsed: map[string]bool{}, fixed: map[string]string{}}
		c.bundle = i18n.NewBundle(c.tag)
		c.localizer = i18n.NewLocalizer(c.bundle, code)
		// Embedded files can always be listed and read.
		paths, _ := fs.Glob(files, code+"/*.yaml")
		for _, path := range paths {
			text, _ := files.ReadFile(path)
			c.index(text)
		}
		return c
	})
}

// index cuts a file at each line that begins with an id.
func (c *catalogue) index(text []byte) {
	id, start, end := "", 0, 0
	for line := range bytes.Lines(text) {
		if key, _, isKey := bytes.Cut(line, []byte(":")); isKey && 'a' <= line[0] && line[0] <= 'z' {
			id, start = string(key), end
		}
		end += len(line)
		c.entries[id] = text[start:end]
	}
}

// localize gives nothing for a message that it does not have.
func (c *catalogue) localize(request *i18n.LocalizeConfig) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text, isFixed := c.fixed[request.MessageID]; isFixed {
		return text
	}
	if !c.parsed[request.MessageID] {
		messages, err := parse(c.entries[request.MessageID])
		if err != nil || c.bundle.AddMessages(c.tag, messages...) != nil {
			return ""
		}
		if len(messages) == 1 && messages[0].One == "" && !strings.Contains(messages[0].Other, "{{") {
			c.fixed[request.MessageID] = messages[0].Other
		}
		c.parsed[request.MessageID] = true
	}
	// A message with no plural forms comes back whole, together with an error about the form.
	text, _ := c.localizer.Localize(request)
	return text
}

func parse(text []byte) ([]*i18n.Message, error) {
	file, err := i18n.ParseMessageFileBytes(text, "messages.yaml", map[string]i18n.UnmarshalFunc{"yaml": yaml.Unmarshal})
	if err != nil {
		return nil, err
	}
	return file.Messages, nil
}
