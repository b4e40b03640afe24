package config

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
)

// Tree is a value of the file, with its aliases and merges filled in. It is a text, a list or a mapping. The zero
// value is absent.
type Tree struct {
	Text string
	// Items is not nil for a list, nor Fields for a mapping, even an empty one.
	Items  []Tree
	Fields []Field
}

// Field is one key of a mapping.
type Field struct {
	Key   string
	Value Tree
	// Comment is written above the key, where the layout has lines.
	Comment string
	// Disabled has the key written as a comment.
	Disabled bool
}

// List makes a list of texts.
func List(texts ...string) Tree {
	list := Tree{Items: make([]Tree, len(texts))}
	for i, text := range texts {
		list.Items[i].Text = text
	}
	return list
}

// ParseTree reads a value that was typed as YAML, for a key. It takes no alias.
func ParseTree(key, text string) (Tree, error) {
	parsed, err := parseLayout("", text)
	if err != nil {
		return Tree{}, err
	}
	if len(parsed.root.loader.aliased) > 0 {
		return Tree{}, core.Say("edit.typed_alias")
	}
	return treeOf(parsed.root, key), nil
}

// IsZero reports whether the value is absent.
func (t Tree) IsZero() bool { return t.Text == "" && t.isText() }

func (t Tree) isText() bool { return t.Items == nil && t.Fields == nil }

// At gives the value at the end of a path of keys. An item of a list is named by its number, from 1.
func (t Tree) At(path ...string) Tree {
	if len(path) == 0 {
		return t
	}
	for key, child := range t.children() {
		if key == path[0] {
			return child.At(path[1:]...)
		}
	}
	return Tree{}
}

func (t Tree) children() iter.Seq2[string, Tree] {
	return func(yield func(string, Tree) bool) {
		for i, item := range t.Items {
			if !yield(strconv.Itoa(i+1), item) {
				return
			}
		}
		for _, field := range t.Fields {
			if !field.Disabled && !yield(field.Key, field.Value) {
				return
			}
		}
	}
}

// Equal reports whether two values say the same, whatever the order of their keys.
func (t Tree) Equal(other Tree) bool {
	return t.IsZero() == other.IsZero() && maps.Equal(t.leaves(), other.leaves())
}

// pathSeparator ends each key in the path of a leaf. No key can hold it, since a file with it is not text.
const pathSeparator = "\x00"

// emptyLeaf stands for an empty list or mapping, which can mean another thing than a key that is absent.
const emptyLeaf = pathSeparator

// leaves gives each text in the value, and each empty list or mapping, by its path.
func (t Tree) leaves() map[string]string {
	found := map[string]string{}
	var add func(path string, tree Tree)
	add = func(path string, tree Tree) {
		if tree.Text != "" {
			found[path] = tree.Text
		} else if !tree.isText() && len(tree.Items)+len(tree.Fields) == 0 {
			found[path] = emptyLeaf
		}
		for key, child := range tree.children() {
			add(path+key+pathSeparator, child)
		}
	}
	add("", t)
	return found
}

// differenceOutside gives the path of a value that differs and is under none of the paths, or nil if there is none.
func (t Tree) differenceOutside(other Tree, paths [][]string) []string {
	ours, theirs := t.leaves(), other.leaves()
	var different []string
	for _, leaves := range []map[string]string{ours, theirs} {
		for leaf, text := range leaves {
			isMeant := func(path []string) bool {
				meant := strings.Join(path, pathSeparator) + pathSeparator
				// A mapping is empty before its first key is set, and after its last is removed.
				return strings.HasPrefix(leaf, meant) || text == emptyLeaf && strings.HasPrefix(meant, leaf)
			}
			if ours[leaf] != theirs[leaf] && !slices.ContainsFunc(paths, isMeant) {
				different = append(different, strings.TrimSuffix(leaf, pathSeparator))
			}
		}
	}
	if len(different) == 0 {
		return nil
	}
	return strings.Split(slices.Min(different), pathSeparator)
}

// treeOf reads a value as the loader does. key is the nearest key above it.
func treeOf(v value, key string) (tree Tree) {
	switch {
	case v.is(yaml.MappingNode):
		tree.Fields = []Field{}
		for _, entry := range v.entries() {
			tree.Fields = append(tree.Fields, Field{Key: entry.key, Value: treeOf(entry, entry.key)})
		}
	case v.is(yaml.SequenceNode):
		tree.Items = []Tree{}
		for _, item := range v.allItems() {
			tree.Items = append(tree.Items, treeOf(item, key))
		}
	default:
		tree.Text = v.asTyped().wholeText(key)
	}
	return tree
}

// wholeText is a single value with the part of its comment that the reader of its key takes for text.
func (v value) wholeText(key string) (text string) {
	switch ShapeOf(key) {
	case Prompt:
		text, _ = v.uncut(belongsToPrompt)
	case Commands:
		text, _ = v.uncut(belongsToCommand)
	case Rules:
		text, _ = v.uncut(belongsToRule)
	default:
		text = v.word()
	}
	return text
}
