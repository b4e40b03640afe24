package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/veglia-bot/veglia/core"
)

// Limits on what is read.
const (
	maxConfigMiB = 16
	maxTextMiB   = 1
	maxNodes     = 4 << 20
	maxDepth     = 32
)

var yamlErrorForm = core.LazyRegexp(`^yaml: (?:line (\d+): )?(.*)`)

// readFile reads an ordinary file of at most maxMiB, and refuses anything else.
func readFile(path string, maxMiB int) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, core.Say("config.not_a_file").With("Path", path)
	case info.Size() > int64(maxMiB)<<20:
		return nil, core.Say("config.too_big").With("Path", path).Counting(maxMiB)
	}
	return os.ReadFile(path)
}

// readText reads a small text file, such as a prompt or the secrets file. The error for a missing file
// is both a phrase and fs.ErrNotExist.
func readText(path string) (string, error) {
	data, err := readFile(path, maxTextMiB)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w: %w", core.Say("config.no_file").With("Path", path), fs.ErrNotExist)
	}
	if err != nil {
		return "", err
	}
	return decodeText(path, data)
}

// decodeText takes UTF-8, or UTF-16 with its byte order mark, and any line ending.
func decodeText(path string, data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	text := string(decoded)
	if err != nil || strings.Contains(text, "\x00") || strings.Contains(text, "\uFFFD") && !encodes(data, text) {
		return "", core.Say("config.not_text").With("Path", path)
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), nil
}

// encodes reports whether data is exactly the text in one of the encodings. That tells a U+FFFD which the file holds
// from one that the decoder put in place of bytes it could not read.
func encodes(data []byte, text string) bool {
	return utf8.Valid(data) || slices.ContainsFunc([]unicode.Endianness{unicode.LittleEndian, unicode.BigEndian},
		func(order unicode.Endianness) bool {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return err == nil && encoded == string(data)
		})
}

// YAML lets no value begin with @, so the one in "schedule: @daily" is parsed as standIn, a code point that is no
// character, and then put back.
const standIn = "\uFDD0"

var scheduleAt = core.LazyRegexp(`(\bschedule["']?:\s+(?:&\S+\s+)?)@`)

func restoreAt(node *yaml.Node) {
	node.Value = strings.ReplaceAll(node.Value, standIn, "@")
	for _, child := range node.Content {
		restoreAt(child)
	}
}

// document parses the file. Its value is absent when the file is empty or broken.
func (l *loader) document(data []byte) value {
	root := value{loader: l}
	text, err := decodeText(l.config.Path, data)
	if err != nil {
		root.fail(PhraseOf(err))
		return root
	}
	l.source = newSource(text)
	hasAt := strings.Contains(text, " @") && !strings.Contains(text, standIn)
	if hasAt {
		text = scheduleAt().ReplaceAllString(text, "${1}"+standIn)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				l.syntaxError(text, err)
			}
			return root
		}
		budget := maxNodes
		if !withinLimits(&document, maxDepth, &budget) {
			root.fail(core.Say("config.too_nested"))
			return root
		}
		if hasAt {
			restoreAt(&document)
		}
		next := l.valueOf("", document.Content[0].Line, document.Content[0])
		if !root.isSet() {
			root = next
		} else if next.isSet() {
			next.fail(core.Say("config.second_document"))
		}
	}
}

// syntaxError records the YAML parser's error, which is safe to show because it quotes nothing from the
// file but an alias's name. For a few common mistakes, where the parser's words would not help, it records
// the fix instead.
func (l *loader) syntaxError(text string, err error) {
	at, cause := value{loader: l, line: 1}, err.Error()
	if parts := yamlErrorForm().FindStringSubmatch(cause); parts != nil {
		line, _ := strconv.Atoi(parts[1])
		at.line, cause = max(line, 1), parts[2]
	}
	if strings.HasPrefix(cause, "did not find expected key") || strings.HasPrefix(cause, "did not find expected '-'") {
		// For these, the parser gives the line on which the mapping or the list began.
		at.line = firstFailingLine(text, err)
	}
	if _, alias, isAlias := strings.Cut(cause, "unknown anchor '"); isAlias {
		before, _, _ := strings.Cut(text, "*"+strings.TrimSuffix(alias, "' referenced"))
		at.line = strings.Count(before, "\n") + 1
		at.fail(core.Say("config.quote_star"))
		return
	}
	if strings.Contains(cause, "escape") || strings.Contains(cause, "hexdecimal") {
		at.fail(core.Say("config.backslash"))
		return
	}
	mistakes := []struct {
		form *regexp.Regexp
		fix  core.Phrase
	}{
		{regexp.MustCompile(`^ *[\t\x{A0}]|^[^#]*:\x{A0}`), core.Say("config.odd_space")},
		{regexp.MustCompile(`^[^#]*[^$][{\[](?:[^#]*[^"'])?\$\{\w+\}(?:[^"']|$)`), core.Say("config.quote_variable")},
		{regexp.MustCompile(`^[^#]*schedule: +\*`), core.Say("config.quote_star")},
		{regexp.MustCompile(`^\s*(?:-|if:|run:) +(?:! +)?\[\[? .* \]\]? +[&|]`), core.Say("config.brackets")},
		{regexp.MustCompile(`^[^#]*[{\[][^#\]}"']* #\S.*[\]}]`), core.Say("config.hash")},
		{regexp.MustCompile(`^\s*(?:allow|ask|serious|deny): +["'].*["'],? *["']`), core.Say("config.joined_rules")},
	}
	lines := strings.Split(text, "\n")
	for near := max(at.line-1, 1); near <= min(at.line+1, len(lines)); near++ {
		for _, mistake := range mistakes {
			if mistake.form.MatchString(lines[near-1]) {
				at.line = near
				at.fail(mistake.fix)
				return
			}
		}
	}
	at.fail(core.Say("config.syntax").With("Cause", cause))
}

// firstFailingLine gives the fewest lines of a text that fail to parse as the whole does.
func firstFailingLine(text string, whole error) int {
	lines := strings.SplitAfter(text, "\n")
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines[:last+1], "")))
		for {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return err.Error() == whole.Error()
			}
		}
	})
}

// withinLimits reports whether the document, with its aliases expanded, has at most that depth and that
// budget of nodes. It protects every later walk from a file that expands without end.
func withinLimits(node *yaml.Node, depth int, budget *int) bool {
	*budget--
	if *budget < 0 || depth < 0 {
		return false
	}
	if node.Alias != nil {
		return withinLimits(node.Alias, depth-1, budget)
	}
	for _, child := range node.Content {
		if !withinLimits(child, depth-1, budget) {
			return false
		}
	}
	return true
}
