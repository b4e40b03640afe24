package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

var outlineKeys = []string{"language", "timezone", "data_dir"}

var topKeyLine = core.LazyRegexp(`^["']?(\w+)["']? *:`)

// LoadOutline reads only Path, DataDir and the language and zone of Preferences: what a command
// needs to reach the daemon. It is quick on a large file and ignores faults elsewhere in it, so
// that a bad edit never stands between the owner and stopall.
func LoadOutline(path string) (*Config, error) {
	data, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	if text, err := decodeText(path, data); err == nil {
		if lines, found := outlineOf(text); found {
			if config, err := parseOutline(path, []byte(lines)); err == nil {
				return config, nil
			}
		}
	}
	return parseOutline(path, data)
}

func parseOutline(path string, data []byte) (*Config, error) {
	l, err := newLoader(path, Types{}, Options{})
	if err != nil {
		return nil, err
	}
	top := l.document(data).openSection()
	l.readDataDir(top)
	// A bad language or zone falls back to its default, so its problems are left out.
	problems := l.problems
	l.readLocale(top)
	if len(problems) > 0 {
		return nil, &Invalid{Language: l.config.Preferences.Language, Problems: l.config.prepareProblems(problems)}
	}
	return l.config, nil
}

func (l *loader) readDataDir(top section) {
	l.config.DataDir = cmp.Or(top.get("data_dir").ownFolder(l.folder), defaultDataDir(l.home))
}

// outlineOf returns the lines that belong to outlineKeys. found is false when the file's keys do not begin
// at the left margin, and the whole file must then be parsed.
func outlineOf(text string) (lines string, found bool) {
	var kept strings.Builder
	keep := false
	for line := range strings.Lines(text) {
		if !strings.ContainsRune(" \t\n#-", rune(line[0])) {
			key := topKeyLine().FindStringSubmatch(line)
			if key == nil && !found {
				return "", false
			}
			found, keep = true, key != nil && slices.Contains(outlineKeys, key[1])
		}
		if keep {
			kept.WriteString(line)
		}
	}
	return kept.String(), found
}
