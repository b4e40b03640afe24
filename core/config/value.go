package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
)

// value is what one key of the file holds. Its readers record what is wrong and return a default,
// so that one pass finds every problem.
type value struct {
	loader *loader
	key    string
	line   int
	// keyColumn is where the key stands on its line, counted from 1.
	keyColumn int
	// node is nil when the key is absent or has nothing after it.
	node *yaml.Node
	// null is the node of a value that was typed as ~ or null, which is then absent.
	null *yaml.Node
}

func (l *loader) valueOf(key string, line int, node *yaml.Node) value {
	if node.Alias != nil {
		node = node.Alias
	}
	v := value{loader: l, key: key, line: line}
	switch {
	case node.Kind != yaml.ScalarNode || node.Tag != "!!null":
		v.node = node
	case node.Value != "":
		v.null = node
	}
	return v
}

// asTyped is the value with a ~ or a null as that text, for a key where it cannot mean nothing.
func (v value) asTyped() value {
	if v.null != nil {
		v.node, v.null = v.null, nil
	}
	return v
}

func (v value) isTilde() bool { return v.null != nil && v.null.Value == "~" }

func (v value) isSet() bool { return v.node != nil }

func (v value) is(kind yaml.Kind) bool { return v.node != nil && v.node.Kind == kind }

func (v value) problem(text core.Phrase) Problem {
	return Problem{File: v.loader.config.Path, Line: v.line, Key: quotable(v.key), Text: text}
}

func (v value) fail(text core.Phrase) {
	if !v.loader.refused[v.node] {
		v.loader.problems = append(v.loader.problems, v.problem(text))
	}
}

func (v value) warn(text core.Phrase) {
	v.loader.config.Warnings = append(v.loader.config.Warnings, v.problem(text))
}

// failAsKey is for a problem with the key itself, which its text names.
func (v value) failAsKey(text core.Phrase) {
	v.key = ""
	v.fail(text)
}

// source is the value's place, such as config.yaml:12.
func (v value) source() string {
	return filepath.Base(v.loader.config.Path) + ":" + strconv.Itoa(v.line)
}

// items reads a list. A single value is a list of one.
func (v value) items() []value {
	return slices.DeleteFunc(v.allItems(), func(item value) bool { return !item.isSet() })
}

// itemsAsTyped reads a list in which ~ and null are text.
func (v value) itemsAsTyped() (items []value) {
	if !v.isSet() {
		return nil
	}
	for _, item := range v.allItems() {
		if item = item.asTyped(); item.isSet() {
			items = append(items, item)
		}
	}
	return items
}

func (v value) allItems() []value {
	if !v.isSet() {
		return nil
	}
	if !v.is(yaml.SequenceNode) {
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = v.loader.valueOf(v.key, node.Line, node)
	}
	return items
}

// entries reads a mapping, in order. The entries that a << key merges in come last, and are left out where
// the mapping has the same key.
func (v value) entries() []value {
	if !v.is(yaml.MappingNode) {
		if v.isSet() {
			v.fail(core.Say("config.want_keys"))
		}
		return nil
	}
	entries := make([]value, 0, len(v.node.Content)/2)
	places := make(map[string]int, len(v.node.Content)/2)
	var merged []value
	for pair := range slices.Chunk(v.node.Content, 2) {
		entry := v.loader.valueOf(cmp.Or(pair[0].Alias, pair[0]).Value, pair[0].Line, pair[1])
		entry.keyColumn = pair[0].Column
		first, repeated := places[entry.key]
		switch {
		case pair[0].Tag == "!!merge":
			for _, source := range entry.items() {
				merged = append(merged, source.entries()...)
			}
		case repeated:
			entry.fail(core.Say("config.repeated_key").With("Line", strconv.Itoa(entries[first].line)))
		default:
			places[entry.key], entries = len(entries), append(entries, entry)
		}
	}
	for _, entry := range merged {
		if at, overridden := places[entry.key]; overridden {
			entries[at].checkKeepsProhibitions(entry)
		} else {
			places[entry.key], entries = len(entries), append(entries, entry)
		}
	}
	return entries
}

// section is a mapping whose keys are fixed.
type section struct {
	value
	fields []value
}

// section reads a mapping that may have only the given keys.
func (v value) section(keys []string) section {
	s := v.openSection()
	s.allowOnly(keys)
	return s
}

// openSection reads a mapping that may also have a plugin's keys.
func (v value) openSection() section { return section{v, v.entries()} }

func (s section) allowOnly(keys []string) {
	for _, field := range s.others(keys) {
		field.failAsKey(unknownName(core.Say("config.unknown_key"), field.key, keys))
	}
}

func (s section) others(keys []string) (others []value) {
	for _, field := range s.fields {
		if !slices.Contains(keys, field.key) {
			others = append(others, field)
		}
	}
	return others
}

// get returns the value of a key. An absent key gets the section's line, for its problems.
func (s section) get(key string) value {
	for i := range s.fields {
		if s.fields[i].key == key {
			return s.fields[i]
		}
	}
	return value{loader: s.loader, key: key, line: s.line}
}

// require is like get, but records a problem when the key is absent.
func (s section) require(key string) value {
	field := s.get(key)
	if !field.isSet() && (s.is(yaml.MappingNode) || !s.isSet()) {
		s.fail(core.Say("config.missing_key").With("Key", key))
	}
	return field
}

// exclusive records a problem when more than one of the keys is set.
func (s section) exclusive(keys ...string) {
	first := ""
	for _, key := range keys {
		if field := s.get(key); field.isSet() && first == "" {
			first = key
		} else if field.isSet() {
			field.fail(core.Say("config.exclusive").With("Other", first))
		}
	}
}
