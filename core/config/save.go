package config

import (
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// SaveSecrets sets variables in the secrets file, and keeps its other lines. It writes nothing
// unless every value, old or new, would be read back exactly.
func (c *Config) SaveSecrets(values map[string]string) error {
	path := c.SecretsFile()
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Problem{File: path, Text: PhraseOf(err)}.Phrase()
	}
	saved, err := godotenv.Unmarshal(text)
	if err != nil {
		return Problem{File: path, Text: core.Say("config.bad_secrets")}.Phrase()
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		saved[name] = values[name]
		var fits bool
		if text, fits = withVariable(text, name, saved); !fits {
			return core.Say("setup.unsavable").With("Name", name).With("Path", path)
		}
	}
	return safefile.WritePrivate(path, text)
}

// withVariable removes a variable's lines from the text and appends a new one. It tries several ways of
// quoting the value, and keeps the first with which the whole text parses as want. fits is false if none
// does.
func withVariable(text, name string, want map[string]string) (_ string, fits bool) {
	oldLines := regexp.MustCompile(`(?m)^[ \t]*(export[ \t]+)?` + regexp.QuoteMeta(name) + `[ \t]*[=:].*\n?`)
	text = oldLines.ReplaceAllString(text, "")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	value := want[name]
	escaped, _ := godotenv.Marshal(map[string]string{name: value})
	for _, line := range []string{name + "='" + value + "'", escaped, name + "=" + value} {
		if read, err := godotenv.Unmarshal(text + line + "\n"); err == nil && maps.Equal(read, want) {
			return text + line + "\n", true
		}
	}
	return "", false
}
