package config

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
)

// standardTags only name a type, so they change nothing that the readers see.
var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!map", "!!seq", "!!merge"}

// checkMarkup finds text that YAML took for its own markup, and that so reaches no reader: a tag, a value that is
// all comment, and the words after a comma in braces. It also notes which anchors are used.
func (l *loader) checkMarkup(key string, node *yaml.Node) {
	if node.Alias != nil {
		l.aliased[node.Alias] = true
		return
	}
	v := value{loader: l, key: key, line: node.Line, node: node}
	v.checkTag()
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			l.checkMarkup(key, item)
		}
		return
	}
	for at := 0; at < len(node.Content); at += 2 {
		name, content := node.Content[at], node.Content[at+1]
		if at > 0 && node.Style&yaml.FlowStyle != 0 && l.isCutAtComma(node.Content[at-1], name) {
			before := value{loader: l, key: node.Content[at-2].Value, line: name.Line}
			before.fail(core.Say("config.comma_in_braces"))
			node.Content = slices.Delete(node.Content, at, at+2)
			at -= 2
			continue
		}
		l.checkMarkup(name.Value, content)
		if isPlain(content) && content.Value == "" {
			value{loader: l, key: name.Value, line: name.Line, node: content}.checkNothingTyped()
		}
	}
}

// checkTag gives a value back the "! " that it begins with, which negates a command. Any other tag is a problem.
func (v value) checkTag() {
	source, node := v.loader.source, v.node
	isBare := node.Style&yaml.TaggedStyle == 0 && source.at(source.contentStart(node)) == '!'
	switch {
	case isBare && isPlain(node):
		node.Value, node.Tag = "! "+node.Value, "!!str"
	case isBare && node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle == 0:
		// A mapping with no braces begins where its first key does, and the key is then not a known one.
	case isBare, node.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, node.Tag):
		v.fail(core.Say("config.tag"))
		node.SetString("!")
		node.Content = nil
		v.loader.refused[node] = true
	}
}

// isCutAtComma reports whether a key with no colon follows a value with no quotes, as b does in {key: a, b}.
func (l *loader) isCutAtComma(before, key *yaml.Node) bool {
	if !isPlain(before) || before.Value == "" || !isPlain(key) {
		return false
	}
	_, end := l.source.span(key)
	return l.source.at(l.source.skip(end, isBlank)) != ':'
}

// checkNothingTyped refuses an empty value that is empty because it begins with & or #.
func (v value) checkNothingTyped() {
	if v.node.Anchor != "" {
		v.fail(core.Say("config.anchor"))
	} else if v.loader.source.commentAt(v.loader.source.start(v.node)).looksLikeText() {
		v.fail(core.Say("config.hash"))
	}
}

// checkAnchor refuses a text whose first word became an anchor. An anchor that is used was meant as one.
func (v value) checkAnchor() {
	if isPlain(v.node) && v.node.Anchor != "" && v.loader.aliased != nil && !v.loader.aliased[v.node] {
		v.fail(core.Say("config.anchor"))
	}
}
