package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// noRepository keeps git from looking for a repository.
const noRepository = "GIT_DIR=" + os.DevNull

// Setting is one entry of a config file.
type Setting struct {
	// Section and Name are in lower case. Subsection is the part between them, such as a remote's name.
	Section, Subsection, Name string
	Value                     string
	// File is where it is written, as git names that file. IsLocal says that it is one repository's.
	File    string
	IsLocal bool
}

// NewSetting makes a setting from a key such as remote.origin.url.
func NewSetting(key, value string) Setting {
	section, rest, _ := strings.Cut(key, ".")
	last := strings.LastIndexByte(rest, '.')
	return Setting{
		Section: strings.ToLower(section), Subsection: rest[:max(last, 0)], Name: strings.ToLower(rest[last+1:]),
		Value: value,
	}
}

// Key is the setting's full name.
func (s Setting) Key() string {
	if s.Subsection == "" {
		return s.Section + "." + s.Name
	}
	return s.Section + "." + s.Subsection + "." + s.Name
}

// Is reports whether one of the patterns, which have spaces between them, names the setting. A pattern is a whole
// section such as "user", a key such as "core.editor", or "remote.*.url" for any subsection.
func (s Setting) Is(patterns string) bool {
	key := s.Section + "." + s.Name
	if s.Subsection != "" {
		key = s.Section + ".*." + s.Name
	}
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		return pattern == s.Section || strings.EqualFold(pattern, key)
	})
}

// IsTrue reads the value as git reads a boolean.
func (s Setting) IsTrue() bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(s.Value))
}

// Settings are in the order in which git reads them, so a later one wins.
type Settings []Setting

// Where gives the settings that pass a test.
func (all Settings) Where(passes func(Setting) bool) Settings {
	return slices.DeleteFunc(slices.Clone(all), func(one Setting) bool { return !passes(one) })
}

// Named gives the settings that the patterns of Setting.Is name.
func (all Settings) Named(patterns string) Settings {
	return all.Where(func(one Setting) bool { return one.Is(patterns) })
}

// Values gives every value of a key.
func (all Settings) Values(key string) (values []string) {
	key = NewSetting(key, "").Key()
	for _, one := range all {
		if one.Key() == key {
			values = append(values, one.Value)
		}
	}
	return values
}

// Last gives the setting that decides a key. Its value is empty if there is none.
func (all Settings) Last(key string) Setting {
	wanted := NewSetting(key, "")
	for _, one := range slices.Backward(all) {
		if one.Key() == wanted.Key() {
			return one
		}
	}
	return wanted
}

// Text gives a config file that holds the settings.
func (all Settings) Text() string {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	var open string
	for _, one := range all {
		header := "[" + one.Section + "]\n"
		if one.Subsection != "" {
			header = "[" + one.Section + ` "` + quoted(one.Subsection) + "\"]\n"
		}
		if header != open {
			open = header
			text.WriteString(header)
		}
		value := quoted(one.Value)
		if value != strings.TrimSpace(value) || strings.ContainsAny(value, "#;\t\r") {
			value = `"` + value + `"`
		}
		text.WriteString("\t" + one.Name + " = " + value + "\n")
	}
	return text.String()
}

// ReadSettings gives all that git reads for the repository with this git folder, included files too. With no folder it
// gives the owner's and the system's. environ is the owner's environment.
func ReadSettings(ctx context.Context, environ []string, gitDir string) (Settings, error) {
	repository := "GIT_DIR=" + gitDir
	if gitDir == "" {
		repository = noRepository
	}
	return call{environ: environ, variables: []string{repository}}.settings(ctx, "/")
}

// ParseSettings reads the text of one config file, and none of the files that it includes.
func ParseSettings(ctx context.Context, text string) (Settings, error) {
	parsing := call{args: []string{"--file", "-", "--no-includes"}, input: []string{text}}
	parsing.variables = []string{noRepository}
	return parsing.settings(ctx, "/")
}

// EditSettings changes the text of a config file, so that some keys have the values which they have in other settings.
// Comments stay.
func EditSettings(ctx context.Context, text string, keys []string, from Settings) (string, error) {
	present, err := ParseSettings(ctx, text)
	if err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp("", "veglia-git-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "config")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		return "", err
	}
	for _, key := range keys {
		removal := call{args: []string{"config", "--file", file, "--unset-all", key}, variables: []string{noRepository}}
		if present.Values(key) != nil {
			if _, err := removal.output(ctx, "/"); err != nil {
				return "", err
			}
		}
	}
	rest, err := os.ReadFile(file)
	added := from.Where(func(one Setting) bool { return slices.Contains(keys, one.Key()) })
	return strings.TrimRight(string(rest), "\n") + "\n" + added.Text(), err
}

// settings runs git config --list, with the call's arguments as further options.
func (c call) settings(ctx context.Context, dir string) (all Settings, _ error) {
	c.args = append([]string{"config", "--list", "-z", "--show-scope", "--show-origin"}, c.args...)
	listing, err := c.output(ctx, dir)
	for fields := range slices.Chunk(strings.Split(listing, "\x00"), 3) {
		// The listing also has this package's own options, from the command line.
		if len(fields) < 3 || fields[1] == "command line:" {
			continue
		}
		key, value, hasValue := strings.Cut(fields[2], "\n")
		if !hasValue {
			value = "true"
		}
		one := NewSetting(key, value)
		one.IsLocal = fields[0] == "local" || fields[0] == "worktree"
		if file, isFile := strings.CutPrefix(fields[1], "file:"); isFile {
			one.File = file
		}
		all = append(all, one)
	}
	return all, err
}
