package agentproc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadSettings reads an agent's settings file as UTF-8, without a byte order mark. A missing one is empty.
func ReadSettings(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return data, err
}

// Settings is a settings file in JSON, which may have comments and trailing commas.
type Settings struct {
	// Root is the file's value. It is null for a file that is missing or has no value.
	Root hujson.Value

	path string
	text []byte
}

// ParseSettings reads a settings file. An error names the file and the line, and quotes nothing, since the file may
// hold a key.
func ParseSettings(path string) (Settings, error) {
	text, err := ReadSettings(path)
	if err != nil {
		return Settings{}, Unreadable(path, fmt.Errorf("it cannot be read (%w)", errors.Unwrap(err)))
	}
	// The parser needs a line break after a last comment.
	text = append(bytes.TrimRight(text, " \t\r\n"), '\n')
	root, err := hujson.Parse(text)
	if err == nil {
		return Settings{Root: root, path: path, text: text}, nil
	}
	// Only a file of nothing but comments is made valid by adding a value.
	if null, err := hujson.Parse(slices.Concat(text, []byte("null"))); err == nil {
		return Settings{Root: null, path: path, text: text}, nil
	}
	line := 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line) // The parser gives the place in no other form.
	line = min(line, bytes.Count(text, []byte("\n")))
	return Settings{}, Unreadable(path, fmt.Errorf("line %d is not valid JSON: "+
		"look for a missing comma, quote or bracket there or just before", line))
}

// Decode fills in what fits. A value of another type than expected is skipped, and the rest is kept.
func (s Settings) Decode(into any) {
	if s.Root.Value.Kind() == 'n' {
		return // Decoding null would make a map nil.
	}
	standard := s.Root.Clone()
	standard.Standardize()
	_ = json.Unmarshal(standard.Pack(), into) // The decoder goes on after a value of the wrong type.
}

// ErrorAt is the error for a value that may hold prohibitions, and cannot be understood.
func (s Settings) ErrorAt(value hujson.Value, problem string) error {
	line := 1 + bytes.Count(s.text[:value.StartOffset], []byte("\n"))
	return Unreadable(s.path, fmt.Errorf("line %d: %s", line, problem))
}

// DecodeSettings parses a settings file, and decodes it as Settings.Decode does.
func DecodeSettings(path string, into any) error {
	settings, err := ParseSettings(path)
	if err == nil {
		settings.Decode(into)
	}
	return err
}

// Unreadable is the error for a settings file that may hold prohibitions, and so cannot be skipped.
func Unreadable(path string, cause error) error {
	return fmt.Errorf("%s: %w; correct the file, so that its rules can be honoured", path, cause)
}

// Hooks are hooks by event, as both Claude Code and Codex write them.
type Hooks map[string][]struct {
	Hooks []struct{ Type, Command string }
}

// Names lists each hook with its event and its file.
func (h Hooks) Names(file string) []string {
	var names []string
	for _, event := range slices.Sorted(maps.Keys(h)) {
		for _, group := range h[event] {
			for _, hook := range group.Hooks {
				// Arguments may hold a secret.
				program, _, _ := strings.Cut(strings.TrimSpace(hook.Command), " ")
				if program == "" || strings.Contains(program, "=") {
					program = hook.Type
				}
				if program != "" {
					names = append(names, fmt.Sprintf("%s: %s (%s)", event, program, file))
				}
			}
		}
	}
	return names
}
