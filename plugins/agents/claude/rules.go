package claude

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// notARule stands for a value that may have been meant as a rule. The policy cannot parse it, and so tells the owner.
const notARule = "{…}"

// addProhibitions adds the file's ask and deny rules. It takes every rule that the owner wrote, even one that Claude
// Code would lose to a repeated key, a key in another case, or a fault elsewhere in the file.
func (f settingsFile) addProhibitions(setup *sdk.Setup, settings agentproc.Settings) error {
	if !isObjectOrEmpty(settings.Root) {
		return settings.ErrorAt(settings.Root, `the settings must be one object, such as {"permissions": {}}`)
	}
	for _, permissions := range membersNamed(settings.Root, "permissions") {
		if !isObjectOrEmpty(permissions) {
			return settings.ErrorAt(permissions, `permissions must be an object, such as {"deny": ["Bash(rm:*)"]}`)
		}
		if permissions.Value.Kind() == '"' && len(stringsIn(permissions)) > 0 {
			setup.Deny = append(setup.Deny, f.rules([]string{notARule})...)
		}
		for _, kind := range []struct {
			key   string
			rules *[]sdk.Rule
		}{{"ask", &setup.Ask}, {"deny", &setup.Deny}} {
			for _, list := range membersNamed(permissions, kind.key) {
				if object, isObject := list.Value.(*hujson.Object); isObject && len(object.Members) > 0 {
					return settings.ErrorAt(list, fmt.Sprintf(`%s must be a list, such as ["Bash(rm:*)"]`, kind.key))
				}
				*kind.rules = append(*kind.rules, f.rules(stringsIn(list))...)
			}
		}
	}
	return nil
}

// isObjectOrEmpty is false for a list that has elements, since rules may be among them.
func isObjectOrEmpty(value hujson.Value) bool {
	list, isList := value.Value.(*hujson.Array)
	return !isList || len(list.Elements) == 0
}

// membersNamed gives the value of each member with a name, in any case. What is not an object has none.
func membersNamed(value hujson.Value, name string) (values []hujson.Value) {
	if object, isObject := value.Value.(*hujson.Object); isObject {
		for _, member := range object.Members {
			if key, _ := member.Name.Value.(hujson.Literal); strings.EqualFold(key.String(), name) {
				values = append(values, member.Value)
			}
		}
	}
	return values
}

// stringsIn gives a string, or the strings of a list at any depth. An object gives notARule. Blank strings and other
// values are skipped.
func stringsIn(value hujson.Value) (texts []string) {
	switch value := value.Value.(type) {
	case *hujson.Array:
		for _, element := range value.Elements {
			texts = append(texts, stringsIn(element)...)
		}
	case *hujson.Object:
		if len(value.Members) > 0 {
			texts = append(texts, notARule)
		}
	case hujson.Literal:
		if text := strings.TrimSpace(value.String()); value.Kind() == '"' && text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// rules converts the file's rules. A path that begins with one slash starts at the file's root, which the
// policy does not know, so it is made absolute.
func (f settingsFile) rules(texts []string) []sdk.Rule {
	rooted := regexp.MustCompile(`^(Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\((/[^/].*)\)$`)
	literal := strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)
	var rules []sdk.Rule
	for _, text := range texts {
		if parts := rooted.FindStringSubmatch(text); parts != nil {
			root := literal.Replace(strings.TrimPrefix(filepath.ToSlash(f.root), "/"))
			text = parts[1] + "(//" + root + parts[2] + ")"
		}
		rules = append(rules, sdk.Rule{Text: text, Source: f.path})
	}
	return rules
}
