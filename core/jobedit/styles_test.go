package jobedit_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/veglia-bot/veglia/core/config"
)

// A styler writes a config in one of many styles, which its random source chooses.
type styler struct {
	*rand.Rand
	step     int
	comments []string
	// anchors has, for each key, the anchors that stand for a value of it.
	anchors map[string][]string
}

func (s *styler) oneIn(n int) bool { return s.IntN(n) == 0 }

func pick[T any](s *styler, from ...T) T { return from[s.IntN(len(from))] }

// trailing is sometimes a comment for the end of a line.
func (s *styler) trailing() string {
	if !s.oneIn(3) {
		return ""
	}
	comment := fmt.Sprintf("# note %d%s.", len(s.comments), pick(s, "", `: it's [a, "b]`, " é 🌙 {x"))
	s.comments = append(s.comments, comment)
	return pick(s, "  ", "      ") + comment
}

// between is sometimes a line between keys.
func (s *styler) between(column int) string {
	if comment := strings.TrimSpace(s.trailing()); comment != "" {
		return pick(s, "", "\n") + strings.Repeat(" ", pick(s, 0, column)) + comment + "\n"
	}
	return pick(s, "", "", "\n")
}

func (s *styler) scalar(text string, inBrackets bool) string {
	canBePlain := !strings.ContainsAny(text, "#\n") && !strings.Contains(text, ": ") &&
		!strings.ContainsAny(text[:1], "@*") &&
		(!inBrackets || !strings.ContainsAny(text, ",[]{}:"))
	switch {
	case canBePlain && !s.oneIn(3):
		return text
	case !strings.Contains(text, "\n") && s.oneIn(2):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text)
}

// anchor sometimes gives an anchor to put before a value, or else an alias to put in its place.
func (s *styler) anchor(key string) (anchor, alias string) {
	switch known := s.anchors[key]; {
	case len(known) > 0 && s.oneIn(2):
		return "", "*" + pick(s, known...)
	case (key == "allow" || key == "sandbox") && s.oneIn(3):
		name := key + strconv.Itoa(len(known))
		s.anchors[key] = append(known, name)
		return "&" + name + " ", ""
	}
	return "", ""
}

func (s *styler) flow(tree config.Tree, column int) string {
	if tree.Text != "" {
		return s.scalar(tree.Text, true)
	}
	var parts []string
	brackets := "[]"
	for _, item := range tree.Items {
		parts = append(parts, s.flow(item, column+s.step))
	}
	for _, field := range tree.Fields {
		brackets, parts = "{}", append(parts, field.Key+": "+s.value(field, column+s.step, s.flow))
	}
	if !s.oneIn(3) {
		pad := pick(s, "", " ")
		return brackets[:1] + pad + strings.Join(parts, ", ") + pad + brackets[1:]
	}
	text, margin := brackets[:1]+s.trailing(), "\n"+strings.Repeat(" ", column+s.step)
	for i, part := range parts {
		if i < len(parts)-1 || s.oneIn(2) {
			part += ","
		}
		text += margin + part + s.trailing()
	}
	return text + margin + brackets[1:]
}

func (s *styler) value(field config.Field, column int, write func(config.Tree, int) string) string {
	if field.Key == "<<" {
		return field.Value.Text
	}
	if field.Value.Text != "" {
		return write(field.Value, column)
	}
	anchor, alias := s.anchor(field.Key)
	if field.Comment != "" {
		anchor = field.Comment
	}
	if alias != "" {
		return alias
	}
	return anchor + write(field.Value, column)
}

// block writes what follows the colon of a key at a column, up to the end of its last line.
func (s *styler) block(tree config.Tree, column int) string {
	inner := strings.Repeat(" ", column+s.step)
	switch {
	case strings.Contains(tree.Text, "\n") && !s.oneIn(4):
		return pick(s, "|", "|-", "|+") + s.trailing() + "\n" + inner + strings.ReplaceAll(tree.Text, "\n", "\n"+inner)
	case strings.HasSuffix(tree.Text, "#12") || strings.HasPrefix(tree.Text, "! ") || tree.Text == "@daily":
		return tree.Text + s.trailing()
	case tree.Text != "":
		return s.scalar(tree.Text, false) + s.trailing()
	case s.oneIn(4):
		return s.flow(tree, column) + s.trailing()
	case tree.Fields != nil:
		return s.trailing() + "\n" + s.fields(tree.Fields, column+s.step)
	}
	text, dash := s.trailing(), column+pick(s, 0, s.step)
	for _, item := range tree.Items {
		text += "\n" + s.between(dash) + strings.Repeat(" ", dash) + "- "
		if item.Fields == nil {
			text += s.block(item, dash)
		} else {
			text += strings.TrimLeft(s.fields(item.Fields, dash+2), " ")
		}
	}
	return text
}

func (s *styler) fields(fields []config.Field, column int) (text string) {
	for i, field := range fields {
		if i > 0 {
			text += "\n" + s.between(column)
		}
		key := pick(s, field.Key, field.Key, field.Key, strconv.Quote(field.Key))
		if field.Key == "<<" {
			key = field.Key
		}
		value := s.value(field, column, s.block)
		if strings.HasPrefix(value, "@") {
			key = field.Key
		}
		text += strings.Repeat(" ", column) + key + ":" + pick(s, " ", " ", "   ") + value
	}
	return text
}

var (
	schedules = []string{"daily 02:00", "0 3 * * 1-5", "@daily", "mon,thu 20:00", "*/5 * * * *"}
	prompts   = []string{
		"Fix a bug.", "Fix issue #12", "Première ligne 🌙\n# Heading\n\n  indented: yes", `Say "it's done", then: stop`,
	}
	rules = []string{"Edit(src/**)", "Bash(npm test:*)", "Network(*.example.org)", "WebSearch", "Read(a/{b,c}/**)"}
)

// job gives a job whose keys are in any order. The Comment of its field is an anchor for the whole job.
func (s *styler) job(name string, canMerge bool) config.Field {
	text := func(key string, from ...string) config.Field {
		return config.Field{Key: key, Value: config.Tree{Text: pick(s, from...)}}
	}
	fields := []config.Field{text("prompt", prompts...)}
	if name == "team" {
		step := func(name string) config.Tree {
			return config.Tree{Fields: []config.Field{
				text("model", "m"), text("name", name), text("prompt", prompts...),
			}}
		}
		fields[0] = config.Field{Key: "steps", Value: config.Tree{Items: []config.Tree{step("one"), step("two")}}}
	}
	for _, field := range []config.Field{
		text("schedule", schedules...), text("model", "small"), text("max_cost", "5", "0.50"),
		text("if", "! test -f STOP", "test -s BUGS.md"),
		{Key: "allow", Value: config.List(rules[s.IntN(2) : 2+s.IntN(4)]...)},
		{Key: "sandbox", Value: config.Tree{Fields: []config.Field{{Key: "ports", Value: config.List("5432")}}}},
	} {
		if !s.oneIn(3) {
			fields = append(fields, field)
		}
	}
	if canMerge && s.oneIn(2) {
		fields = append(fields, text("<<", "*base"))
	}
	s.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return config.Field{Key: name, Value: config.Tree{Fields: fields}}
}

// file gives a config with the jobs first, second and team.
func (s *styler) file() []byte {
	first, isBase := s.job("first", false), s.oneIn(3)
	if isBase {
		first.Comment = "&base "
	}
	jobs := config.Tree{Fields: []config.Field{first, s.job("second", isBase), s.job("team", false)}}
	top := []config.Field{{Key: "timezone", Value: config.Tree{Text: "UTC"}}, {Key: "jobs", Value: jobs}}
	if s.oneIn(2) {
		slices.Reverse(top)
	}
	text := s.between(0) + pick(s, "", "", "---\n") + s.fields(top, 0) + pick(s, "\n", "\n", "")
	text = strings.ReplaceAll(text, "\n", pick(s, "\n", "\n", "\r\n"))
	codec := pick[encoding.Encoding](s, unicode.UTF8, unicode.UTF8, unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))
	data, _ := codec.NewEncoder().Bytes([]byte(text))
	return data
}
