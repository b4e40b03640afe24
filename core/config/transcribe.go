package config

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
)

var (
	// lineWord is one word of a command line. A backslash is an ordinary character, as in a path on Windows.
	lineWord = core.LazyRegexp(`(?:"[^"]*"|'[^']*'|\S)+`)
	inQuotes = core.LazyRegexp(`"([^"]*)"|'([^']*)'`)
	// shellSyntax is what would mean something to a shell, or stands for the file in other programs' settings.
	shellSyntax = core.LazyRegexp("[|;&<>`]|\\$[^{]|(?:^|[^$])\\{\\w*\\}")
)

// programAndArguments reads a command that no shell runs: one line, or a list of its words. The program, and each
// argument that names a file, is recorded as namedFile does, since it may be the script that the program runs.
func (v value) programAndArguments() (command []string) {
	for i, word := range v.commandWords() {
		text := word.text()
		switch {
		case i == 0 && !strings.ContainsAny(text, `/\$`):
			if path, err := exec.LookPath(text); err == nil {
				v.loader.config.Protected.Named = append(v.loader.config.Protected.Named, path)
			}
		case i == 0:
			text = word.namedFile()
		default:
			if text = v.loader.withHome(word.expanded(nil)); v.loader.namesFile(text) {
				text = word.namedFile()
			}
		}
		command = append(command, text)
	}
	if len(command) > 0 && command[0] == "" {
		v.fail(core.Say("config.empty"))
	}
	return command
}

func (v value) commandWords() (words []value) {
	if !v.is(yaml.ScalarNode) {
		return v.items()
	}
	for _, typed := range lineWord().FindAllString(v.text(), -1) {
		if shellSyntax().MatchString(inQuotes().ReplaceAllString(typed, "")) {
			v.fail(core.Say("words.no_shell"))
			return nil
		}
		word := v
		word.node = &yaml.Node{Kind: yaml.ScalarNode, Value: inQuotes().ReplaceAllString(typed, "$1$2")}
		words = append(words, word)
	}
	return words
}

// namesFile reports whether an argument is written as a path, or is the name of a file in the config's folder. A
// folder does not count, since all that is in it would then be protected.
func (l *loader) namesFile(path string) bool {
	isPath := filepath.IsAbs(path) || strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../")
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.folder, path)
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() || err != nil && isPath
}
