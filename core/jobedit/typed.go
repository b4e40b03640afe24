// Package jobedit turns what an owner typed into an edit of one job in the config file, says whether that widens what
// the job may do, and makes or undoes the edit later.
package jobedit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// MaxValueKB bounds a value that is typed.
const MaxValueKB = 32

// Default is the value that takes a key out of the file.
const Default = "-"

// Mode says what a value does to the one that is there.
type Mode string

// The modes. Add is for lists and prompts, and Remove for lists.
const (
	Replace Mode = ""
	Add     Mode = "add"
	Remove  Mode = "remove"
)

// PathOf reads a key of a job, such as schedule, sandbox.ports or steps.review.prompt.
func PathOf(cfg *config.Config, job *core.Job, typed string) ([]string, error) {
	keys := strings.Split(strings.TrimRight(typed, ":="), ".")
	for i := range keys {
		if i == 1 && keys[0] == "steps" {
			at := slices.IndexFunc(job.Steps, func(step core.Step) bool { return core.SameName(step.Name, keys[1]) })
			if number, err := strconv.Atoi(keys[1]); at < 0 && err == nil {
				at = number - 1
			}
			if at < 0 || at >= len(job.Steps) || job.Steps[at].Name == "" {
				return nil, core.Say("edit.no_step").With("Job", job.Name).With("Step", literal.Line(keys[1], 40))
			}
			keys[1] = strconv.Itoa(at + 1)
			continue
		}
		keys[i] = strings.ReplaceAll(strings.ToLower(keys[i]), "-", "_")
	}
	if first := job.Steps[0].Name; first != "" && slices.Contains([]string{"prompt", "run"}, keys[0]) {
		return nil, core.Say("edit.which_step").With("Job", job.Name).With("Key", "steps."+first+"."+keys[0])
	}
	return keys, cfg.CheckJobKey(keys[0])
}

// Set gives a key of a job the value that was typed, and returns the paths of the keys that this changes. A prompt
// takes the place of a prompt file, which stays as it is.
func Set(draft *config.Draft, job *core.Job, keys []string, typed string, mode Mode) (changed [][]string, _ error) {
	key, path := keys[len(keys)-1], config.JobPath(job.Name, keys...)
	typed = strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(typed, ""), "\r\n", "\n"))
	switch {
	case len(typed) > MaxValueKB<<10:
		return nil, core.Say("edit.too_long").Counting(MaxValueKB)
	case typed == "":
		return nil, core.Say("edit.no_value").With("Key", key)
	case typed == Default && mode == Replace && isNumber(key):
		return [][]string{keys[:len(keys)-1]}, draft.Remove(path)
	case typed == Default && mode == Replace:
		return [][]string{keys}, draft.Remove(path)
	}
	old, changed := draft.At(path...), [][]string{keys}
	if section := keys[:len(keys)-1]; draft.At(config.JobPath(job.Name, section...)...).Text != "" {
		// A word such as off gives way to the section.
		changed[0] = section
	}
	if file := append(slices.Clone(keys[:len(keys)-1]), "prompt_file"); key == "prompt" {
		if filePath := config.JobPath(job.Name, file...); !draft.At(filePath...).IsZero() {
			if err := draft.Remove(filePath); err != nil {
				return nil, err
			}
			old, changed = config.Tree{Text: StepAt(job, keys).Prompt}, append(changed, file)
		}
	}
	value, err := valueOf(key, typed)
	if err == nil {
		value, err = combined(key, old, value, mode)
	}
	if err != nil {
		return nil, err
	}
	return changed, draft.Set(path, value)
}

// isNumber reports whether a key names an item of a list.
func isNumber(key string) bool {
	_, err := strconv.Atoi(key)
	return err == nil
}

// StepAt gives the step that a path is in, which is the only one of a job that is no team.
func StepAt(job *core.Job, keys []string) core.Step {
	if len(keys) > 1 && keys[0] == "steps" {
		number, _ := strconv.Atoi(keys[1])
		return job.Steps[number-1]
	}
	return job.Steps[0]
}

// valueOf takes what was typed as text, except for a list in brackets or a section in braces, if the key can have one.
func valueOf(key, typed string) (config.Tree, error) {
	shape := config.ShapeOf(key)
	if isNumber(key) {
		shape = config.Section
	}
	// The shell's own test command begins with a bracket and a space.
	isTest := shape == config.Commands && strings.HasPrefix(strings.TrimLeft(typed, "["), " ")
	isList := strings.HasPrefix(typed, "[") && !isTest
	switch {
	case shape == config.Prompt:
	case isList && shape != config.Word, shape == config.Section && strings.HasPrefix(typed, "{"):
		return config.ParseTree(key, typed)
	case shape == config.Rules:
		rules, err := rule.Split(unquoted(typed))
		return config.List(rules...), err
	case shape != config.Commands:
		typed = unquoted(typed)
	}
	return config.Tree{Text: typed}, nil
}

// unquoted drops the quotes that a person puts around a value as they would in the file, curly ones included.
func unquoted(text string) string {
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		inner, opens := strings.CutPrefix(text, pair[0])
		inner, closes := strings.CutSuffix(inner, pair[1])
		if opens && closes && inner != "" && !strings.Contains(inner, pair[1]) {
			return strings.TrimSpace(inner)
		}
	}
	return text
}

// TakesItems reports whether a key's value is a list, to which single items can be added.
func TakesItems(key string) bool {
	shape := config.ShapeOf(key)
	return shape == config.Rules || shape == config.Names
}

func combined(key string, old, value config.Tree, mode Mode) (config.Tree, error) {
	switch {
	case mode == Replace:
		return value, nil
	case mode == Add && config.ShapeOf(key) == config.Prompt:
		return config.Tree{Text: strings.TrimSpace(old.Text + "\n" + value.Text)}, nil
	case !TakesItems(key) || mode != Add && mode != Remove:
		return value, core.Say("edit.not_a_list").With("Key", key)
	}
	items := itemsOf(key, old)
	for _, item := range itemsOf(key, value) {
		switch has := slices.Contains(items, item); {
		case mode == Add && !has:
			items = append(items, item)
		case mode == Remove && has:
			items = slices.DeleteFunc(items, func(other string) bool { return other == item })
		case mode == Remove:
			return value, core.Say("edit.not_in_list").With("Key", key).With("Item", literal.Line(item, 100))
		}
	}
	return config.List(items...), nil
}

// itemsOf lists a value's items one by one, also where one text or one item holds several.
func itemsOf(key string, value config.Tree) (items []string) {
	for _, item := range value.Items {
		items = append(items, itemsOf(key, item)...)
	}
	switch {
	case value.Text == "":
		return items
	case config.ShapeOf(key) == config.Rules:
		if rules, err := rule.Split(value.Text); err == nil {
			return rules
		}
		return []string{value.Text}
	}
	return strings.Split(value.Text, ", ")
}
