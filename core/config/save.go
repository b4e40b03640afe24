package config

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/joho/godotenv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// SaveSecrets sets variables in the secrets file, and keeps its other lines. It writes nothing
// unless every value, old or new, would be read back exactly.
//
// A service may never show a token again, so the lines of the values that change are first copied to a new
// file in the data folder, which agents may not read. kept is that file, or empty if no value changed.
func (c *Config) SaveSecrets(values map[string]string) (kept string, _ error) {
	path := c.SecretsFile()
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", Problem{File: path, Text: PhraseOf(err)}.Phrase()
	}
	file, err := parseSecrets(text)
	if err != nil {
		return "", Problem{File: path, Text: PhraseOf(err)}.Phrase()
	}
	saved := file.values
	var replaced strings.Builder
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if old := saved[name]; old != "" && old != values[name] {
			for _, line := range linesOf(name).FindAllString(text, -1) {
				replaced.WriteString(strings.TrimSpace(line) + "\n")
			}
		}
		saved[name] = values[name]
		var fits bool
		if text, fits = withVariable(text, name, saved); !fits {
			return "", core.Say("setup.unsavable").With("Name", name).With("Path", path)
		}
	}
	if replaced.Len() > 0 {
		kept = filepath.Join(c.DataDir, time.Now().Format("secrets-2006-01-02-150405.000.env"))
		if err := safefile.WritePrivate(kept, replaced.String()); err != nil {
			return "", core.Say("setup.unusable").With("Path", kept).With("Cause", err.Error())
		}
	}
	return kept, safefile.WritePrivate(path, text)
}

// linesOf matches the lines of the secrets file that set a variable.
func linesOf(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*(export[ \t]+)?` + regexp.QuoteMeta(name) + `[ \t]*[=:].*\n?`)
}

// withVariable removes a variable's lines from the text and appends a new one. It tries several ways of
// quoting the value, and keeps the first with which the whole text parses as want. fits is false if none
// does.
func withVariable(text, name string, want map[string]string) (_ string, fits bool) {
	text = linesOf(name).ReplaceAllString(text, "")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	value := want[name]
	escaped, _ := godotenv.Marshal(map[string]string{name: value})
	for _, line := range []string{name + "='" + value + "'", escaped, name + "=" + value} {
		if whole := text + line + "\n"; readsBack(whole, name, want) {
			return whole, true
		}
	}
	return "", false
}

// readsBack reports whether a config that is loaded with this text as its secrets file gets the wanted values, and
// no problem for the named one.
func readsBack(text, name string, want map[string]string) bool {
	text, err := decodeText("", []byte(text))
	if err != nil {
		return false
	}
	file, err := parseSecrets(text)
	_, isMisread := file.misread[name]
	return err == nil && !isMisread && maps.Equal(file.values, want)
}
