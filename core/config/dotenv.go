package config

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/joho/godotenv"

	"github.com/veglia-bot/veglia/core"
)

var (
	// assignmentForm gives a variable's name, its value as typed, and what follows a closing quote on the line.
	assignmentForm = core.LazyRegexp(`(?m)^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*[=:][ \t]*` +
		`('(?:\\'|[^'])*'|"(?:\\"|[^"])*"|.*)(.*)`)
	dollarName    = core.LazyRegexp(`\\.|\$\(|\$\{?([A-Z0-9_]+)`)
	lostBackslash = core.LazyRegexp("\\\\[^nr\"\\\\$!`]")
	joinedHash    = core.LazyRegexp(`\S #[^\s#]`)
)

// secretsFile is what the secrets file holds.
type secretsFile struct {
	values map[string]string
	// misread has the line of each variable whose value is not what was typed, because a $, a # or a backslash in it
	// has a meaning there.
	misread map[string]int
}

// parseSecrets replaces the library's error, because that quotes the file.
func parseSecrets(text string) (secretsFile, error) {
	values, err := godotenv.Unmarshal(text)
	if _, hasNoName := values[""]; err != nil || hasNoName {
		return secretsFile{}, core.Say("config.bad_secrets")
	}
	file, above := secretsFile{values, map[string]int{}}, map[string]bool{}
	line, counted := 1, 0
	for _, at := range assignmentForm().FindAllStringSubmatchIndex(text, -1) {
		name, typed, rest := text[at[2]:at[3]], text[at[4]:at[5]], strings.TrimSpace(text[at[6]:at[7]])
		line, counted = line+strings.Count(text[counted:at[0]], "\n"), at[0]
		delete(file.misread, name)
		if rest != "" && rest[0] != '#' || losesText(typed, above) {
			file.misread[name] = line
		}
		above[name] = true
	}
	return file, nil
}

// losesText reports whether part of a value is dropped when it is read. $NAME stands for a variable further up.
func losesText(typed string, above map[string]bool) bool {
	switch {
	case strings.HasPrefix(typed, "'"):
		return false
	case strings.HasPrefix(typed, `"`):
		if lostBackslash().MatchString(strings.ReplaceAll(typed, `\\`, "")) {
			return true
		}
	case joinedHash().MatchString(typed):
		return true
	default:
		typed, _, _ = strings.Cut(typed, " #")
	}
	for _, use := range dollarName().FindAllStringSubmatch(typed, -1) {
		if use[1] != "" && !above[use[1]] {
			return true
		}
	}
	return false
}

func (l *loader) readSecretsFile() {
	path := l.config.SecretsFile()
	text, err := l.readWatched(path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err == nil {
		l.saved, err = parseSecrets(text)
	}
	if err != nil && l.options.NeedSecrets {
		l.problems = append(l.problems, Problem{File: path, Text: PhraseOf(err)})
	}
}

// savedValue gives a variable of the secrets file. A value that was misread is a problem only once it is used.
func (l *loader) savedValue(name string) string {
	if line, isMisread := l.saved.misread[name]; isMisread && l.options.NeedSecrets {
		l.problems = append(l.problems, Problem{
			File: l.config.SecretsFile(), Line: line, Key: name, Text: core.Say("config.quote_secret"),
		})
		return Masked
	}
	return l.saved.values[name]
}
