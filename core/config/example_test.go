package config_test

import (
	"encoding/json"
	"os"
	"path"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core/config"
)

const examplePath = "../../config.example.yaml"

var keysAt = config.KeysByPath(bundled.Types())

// wholeExample has every commented key switched on.
func wholeExample(t *testing.T) (configPath string, document *yaml.Node) {
	t.Helper()
	text, err := os.ReadFile(examplePath)
	require.NoError(t, err)
	document = &yaml.Node{}
	require.NoError(t, yaml.Unmarshal(regexp.MustCompile(`(?m)^( *)# `).ReplaceAll(text, []byte("$1")), document))
	for _, match := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllSubmatch(text, -1) {
		t.Setenv(string(match[1]), "https://example.org/"+string(match[1]))
	}
	return folderWith(t, "prompts/house-rules.md", "a", "prompts/mend.md", "b", "prompts/librarian.md", "c"), document
}

// eachKey visits the keys that Veglia knows, each with the pattern in keysAt that it is under.
func eachKey(node *yaml.Node, at string, visit func(pattern string, key, content *yaml.Node)) {
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			eachKey(item, at, visit)
		}
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		for pattern, keys := range keysAt {
			if matched, _ := path.Match(pattern, at); matched && slices.Contains(keys, pair[0].Value) {
				visit(pattern, pair[0], pair[1])
			}
		}
		eachKey(pair[1], at+"/"+pair[0].Value, visit)
	}
}

func TestTheExampleLoadsAsItIs(t *testing.T) {
	cfg, err := config.Load(examplePath, bundled.Types(), config.Options{NeedSecrets: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"fixer"}, cfg.JobNames())
}

func TestTheExampleAndTheManualHaveEveryKey(t *testing.T) {
	_, document := wholeExample(t)
	shown := map[string][]string{}
	eachKey(document, "", func(pattern string, key, _ *yaml.Node) {
		shown[pattern] = append(shown[pattern], key.Value)
	})
	// join excludes keys that are shown, so the example has it as a remark.
	example, err := os.ReadFile(examplePath)
	require.NoError(t, err)
	require.Contains(t, string(example), "##  join: ")
	shown["/nats"] = append(shown["/nats"], "join")

	manual, err := os.ReadFile("../../docs/configuration.md")
	require.NoError(t, err)
	for pattern, keys := range keysAt {
		assert.Subset(t, shown[pattern], keys, "under %q", pattern)
		for _, key := range keys {
			assert.Contains(t, string(manual), "`"+key+"`")
		}
	}
}

func TestEveryKeyOfTheExampleIsRead(t *testing.T) {
	configPath, document := wholeExample(t)
	outcome := func() (string, error) {
		text, err := yaml.Marshal(document)
		require.NoError(t, err)
		cfg, err := config.Parse(configPath, text, bundled.Types(), config.Options{NeedSecrets: true})
		dump, _ := json.Marshal(cfg)
		return string(dump), err
	}
	original, err := outcome()
	require.NoError(t, err)
	eachKey(document, "", func(pattern string, key, content *yaml.Node) {
		if content.Kind == yaml.SequenceNode {
			content = content.Content[0]
		}
		saved := *content
		content.SetString("something-else-entirely")
		content.Content = nil
		changed, _ := outcome()
		assert.NotEqual(t, original, changed, "%s/%s has no effect", pattern, key.Value)
		*content = saved
	})
}
