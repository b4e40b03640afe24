package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// Draft is the config file while it is being edited. Each method changes only the lines of the values that it is
// given, and reads the result to make sure of that. If it cannot, it changes nothing and its error says why.
type Draft struct {
	base   *Config
	layout layout
	tree   Tree
	file   textFile
}

// ErrNotInForce means that the file, or one that it names, has been saved since the config was read from it.
var ErrNotInForce = core.Say("edit.not_in_force")

// NewDraft begins a draft of a file's content.
func NewDraft(path string, data []byte, types Types) (*Draft, error) {
	return (&Config{Path: path, types: types}).draftOf(data)
}

// Draft begins a draft of the file that the config was read from. It fails with ErrNotInForce if that or one that it
// names is no longer as it was read, and then also with an *Invalid if it has problems.
func (c *Config) Draft() (*Draft, error) {
	data, err := readConfig(c.Path)
	if err != nil {
		return nil, err
	}
	// An edit is in force at once. It must not bring along a save that is half written, or that a reload refuses.
	others := maps.Clone(c.files)
	delete(others, c.Path)
	if string(data) != c.files[c.Path].text || others.haveChanged() {
		return nil, errors.Join(ErrNotInForce, c.reload().err)
	}
	return c.draftOf(data)
}

func (c *Config) draftOf(data []byte) (*Draft, error) {
	text, err := decodeText(c.Path, data)
	if err != nil {
		return nil, err
	}
	d := &Draft{base: c, file: textFile{data, text}}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	d.layout, err = parseLayout(c.Path, text)
	d.tree = d.layout.tree()
	return d, err
}

// At gives the value that the draft has at a path.
func (d *Draft) At(path ...string) Tree { return d.tree.At(path...) }

// Inherited gives the value at a path if the key is not written there, but comes through an alias or a merge.
func (d *Draft) Inherited(path ...string) Tree {
	if _, _, rest := d.layout.find(path); len(rest) > 0 {
		return d.At(path...)
	}
	return Tree{}
}

// Set gives the key at the end of a path a value, and adds the keys above it that are missing.
func (d *Draft) Set(path []string, tree Tree) (err error) {
	_, found, rest := d.layout.find(path)
	if len(rest) == 0 && d.At(path...).Equal(tree) {
		return nil
	}
	above := path[:len(path)-len(rest)]
	isMerged := len(rest) > 1 && !d.At(path[:len(above)+1]...).isText()
	if len(rest) > 0 && (found.is(yaml.AliasNode) || isMerged) {
		return inherited(path)
	}
	if len(rest) > 0 && found.is(yaml.SequenceNode) {
		return unusual(path)
	}
	// A word such as off gives way to the section that is to have the key.
	changed := path
	if len(rest) > 0 {
		changed = path[:len(above)+1]
	}
	if len(rest) > 0 && found.is(yaml.ScalarNode) {
		changed = above
	}
	hasValue := func(next Tree) bool { return next.At(path...).Equal(tree) }
	for _, oneLine := range []bool{false, true} {
		text := d.layout.withSet(found, rest, tree, oneLine)
		if len(rest) == 0 && !oneLine {
			text = cmp.Or(d.layout.withItems(path, tree.Items), text)
		}
		if err = d.take(text, [][]string{changed}, hasValue); err == nil {
			break
		}
	}
	return err
}

// withSet gives the text with a value at the rest of a path, below the last member of it that is there.
func (l layout) withSet(found member, rest []string, tree Tree, oneLine bool) string {
	for _, key := range slices.Backward(rest) {
		tree = Tree{Fields: []Field{{Key: key, Value: tree}}}
	}
	switch {
	case found.node == nil:
		return l.between(0, len(l.text)) + tree.Fields[0].lines(0)
	case len(rest) > 0 && found.is(yaml.MappingNode) && (len(found.node.Content) > 0 || found.name == ""):
		return l.withMember(found, tree.Fields[0], oneLine)
	}
	return l.withValue(found, tree, oneLine)
}

// withItems changes a list by removing items and adding others at its end, which leaves each of the rest with its
// comment. It gives nothing if the value is no list, or is to have no item.
func (l layout) withItems(path []string, items []Tree) (text string) {
	if _, list, _ := l.find(path); len(items) == 0 || !list.is(yaml.SequenceNode) || len(list.node.Content) == 0 {
		return ""
	}
	var dropped []int
	kept := 0
	for i, old := range l.tree().At(path...).Items {
		if kept < len(items) && old.Equal(items[kept]) {
			kept++
		} else {
			dropped = append(dropped, i)
		}
	}
	var steps []func(list member) string
	for _, item := range items[kept:] {
		steps = append(steps, func(list member) string { return l.withMember(list, Field{Value: item}, false) })
	}
	for _, i := range slices.Backward(dropped) {
		steps = append(steps, func(list member) string { return l.without(list, l.members(list)[i], false) })
	}
	for _, step := range steps {
		_, list, _ := l.find(path)
		text = step(list)
		next, err := parseLayout("", text)
		if _, after, rest := next.find(path); err != nil || len(rest) > 0 || !after.is(yaml.SequenceNode) {
			return ""
		}
		l = next
	}
	return text
}

// Remove takes out the key at the end of a path, if it is there.
func (d *Draft) Remove(path []string) error {
	parent, found, rest := d.layout.find(path)
	switch {
	case len(rest) > 0 && d.At(path...).IsZero():
		return nil
	case len(rest) > 0:
		return inherited(path)
	}
	changed := path
	if parent.is(yaml.SequenceNode) {
		changed = path[:len(path)-1]
	}
	return d.take(d.layout.without(parent, found, false), [][]string{changed}, nil)
}

// take makes a text the draft's, if it parses, differs only under the paths and passes the check, if there is one.
func (d *Draft) take(text string, paths [][]string, check func(Tree) bool) error {
	next, err := parseLayout(d.base.Path, text)
	if err != nil {
		if _, found, rest := d.layout.find(paths[0]); len(rest) == 0 && d.layout.isReferredTo(found.node) {
			return core.Say("edit.has_anchor").With("Key", keyName(paths[0]))
		}
		return unusual(paths[0])
	}
	tree := next.tree()
	if other := d.tree.differenceOutside(tree, paths); other != nil {
		if len(d.layout.root.loader.aliased) == 0 {
			return unusual(paths[0])
		}
		return core.Say("edit.shared").With("Key", keyName(paths[0])).With("Other", keyName(other))
	}
	if check != nil && !check(tree) {
		return unusual(paths[0])
	}
	d.layout, d.tree = next, tree
	return nil
}

// isReferredTo reports whether an alias refers to a node, or to one inside it.
func (l layout) isReferredTo(node *yaml.Node) bool {
	return l.root.loader.aliased[node] || slices.ContainsFunc(node.Content, l.isReferredTo)
}

// keyName is a path as an owner types it.
func keyName(path []string) string {
	return strings.TrimPrefix(strings.Join(path, "."), jobsKey+".")
}

func inherited(path []string) error { return core.Say("edit.inherited").With("Key", keyName(path)) }

func unusual(path []string) error { return core.Say("edit.unusual").With("Key", keyName(path)) }

// Bytes is the draft as a file, in the encoding and with the line endings of the one that it began as.
func (d *Draft) Bytes() []byte {
	text := d.layout.between(0, len(d.layout.text))
	if d.file.text != "" && !strings.HasSuffix(d.file.text, "\n") {
		text = strings.TrimSuffix(text, "\n")
	}
	return d.file.with(text)
}

// Load checks the draft as the daemon would, and saves nothing. The error is an *Invalid.
func (d *Draft) Load() (*Config, error) {
	return Parse(d.base.Path, d.Bytes(), d.base.types, Options{NeedSecrets: true, toServe: true})
}

// Save writes the draft in place of the file that it began as. If someone has saved that since, their text stays, and
// the error is ErrNotInForce.
func (d *Draft) Save() error {
	if len(d.Bytes()) > maxConfigMiB<<20 {
		return core.Say("config.too_big").With("Path", d.base.Path).Counting(maxConfigMiB)
	}
	switch err := safefile.CompareAndSwap(d.base.Path, d.file.data, d.Bytes()); {
	case errors.Is(err, safefile.ErrChanged):
		return ErrNotInForce
	case err != nil:
		return core.Say("edit.not_saved").With("Path", d.base.Path).Because(err)
	}
	return nil
}
