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
	// optionPrefix is the start of an argument such as --model=FILE.
	optionPrefix = core.LazyRegexp(`^--?[\w-]+=`)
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
			protected := &v.loader.config.Protected
			protected.Named = append(protected.Named, placesInPath(text)...)
		case i == 0:
			text = word.namedFile()
		default:
			text = word.argument()
		}
		command = append(command, text)
	}
	if len(command) > 0 && command[0] == "" {
		v.fail(core.Say("config.empty"))
	}
	return command
}

// placesInPath lists where a program of that name is looked for, up to where it is found. A file that appears in any
// of these places would be run instead.
func placesInPath(name string) (places []string) {
	if name == "" {
		return nil
	}
	found, _ := exec.LookPath(name)
	if found != "" {
		// On Windows it has gained an extension.
		name = filepath.Base(found)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		place := filepath.Join(dir, name)
		if places = append(places, place); place == found {
			break
		}
	}
	return places
}

// argument reads one argument of a program. A file that it names, alone or as in --model=FILE, becomes an absolute
// path.
func (v value) argument() string {
	typed := v.text()
	option := optionPrefix().FindString(typed)
	if option != "" {
		v = v.withText(typed[len(option):])
	}
	if text := v.loader.withHome(v.expanded(nil)); !v.loader.namesFile(text) {
		return option + text
	}
	return option + v.namedFile()
}

// withText is another value at the same place in the file.
func (v value) withText(text string) value {
	v.node = &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	return v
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
		words = append(words, v.withText(inQuotes().ReplaceAllString(typed, "$1$2")))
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
