package command

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/word"
)

// options lists a program's options, separated by white space. A last character says what follows:
//
//	-n=  a value        --color?  perhaps a value, attached
//	-f<  a file to read -o>       a file to write
//
// "-#" stands for a number such as -20. A leading "*" says that options which are not listed are accepted too, and
// take no value. The same type serves as a plain set of option names, as in a.has("-r --recursive").
type options string

const (
	takesNothing  = ' '
	takesValue    = '='
	takesOptional = '?'
	takesInput    = '<'
	takesOutput   = '>'
)

func (o options) acceptsAll() bool { return strings.HasPrefix(string(o), "*") }

// find reports whether an option is listed, and what follows it. It searches the text in place, so the tables need no
// work at start-up.
func (o options) find(name string) (takes byte, listed bool) {
	for from := 0; ; {
		at := strings.Index(string(o[from:]), name)
		if at < 0 || name == "" {
			return takesNothing, false
		}
		start, end := from+at, from+at+len(name)
		from = end
		switch {
		// Any byte up to the space is white space. This match is the end of a longer name.
		case start > 0 && o[start-1] > ' ':
		case end == len(o) || o[end] <= ' ':
			return takesNothing, true
		case strings.IndexByte("=?<>", o[end]) >= 0:
			return o[end], true
		}
	}
}

func (o options) lists(name string) bool {
	_, listed := o.find(name)
	return listed
}

// complete gives the first listed option that begins with an abbreviation, or else the abbreviation itself.
func (o options) complete(start string) string {
	for listed := range strings.FieldsSeq(string(o)) {
		if strings.HasPrefix(listed, start) {
			return strings.TrimRight(listed, "=?<>")
		}
	}
	return start
}

type option struct {
	name, value string
	takes       byte
}

// arguments are a call's words, divided into options and operands.
type arguments struct {
	options  []option
	operands []string
	// beforeDashes counts the operands before "--". It is negative without one.
	beforeDashes int
	// unlisted is the first option that the table lacks.
	unlisted string
	// mayHideOption says that a word with an unknown part could turn out to be an option.
	mayHideOption bool
	// optionAfterOperand says that an option follows an operand. BSD's programs would take it for one more operand.
	optionAfterOperand bool
}

// parse reads arguments as GNU programs do, with options anywhere.
func (o options) parse(args []string) arguments { return o.scan(args, false) }

// parseLeading stops at the first operand.
func (o options) parseLeading(args []string) arguments { return o.scan(args, true) }

func (o options) scan(args []string, stopAtOperand bool) arguments {
	a := arguments{beforeDashes: -1}
	mayShift := false
	for len(args) > 0 {
		arg, rest := args[0], args[1:]
		isOption := len(arg) > 1 && arg[0] == '-'
		a.mayHideOption = a.mayHideOption || word.MayBeOption(arg)
		a.optionAfterOperand = a.optionAfterOperand || isOption && len(a.operands) > 0
		switch {
		case arg == "--":
			a.beforeDashes, a.operands = len(a.operands), append(a.operands, rest...)
			return a
		case !isOption:
			if stopAtOperand {
				a.operands = args
				return a
			}
			a.operands = append(a.operands, arg)
		case a.add(o, arg) && len(rest) > 0:
			value := rest[0]
			// If an earlier value turns out empty, the program takes this one for an option.
			mayBecomeOption := mayShift && strings.HasPrefix(value, "-")
			a.mayHideOption = a.mayHideOption || mayBecomeOption || strings.Contains(value, word.Any)
			mayShift = mayShift || word.MayBeEmpty(value)
			a.options[len(a.options)-1].value, rest = value, rest[1:]
		}
		args = rest
	}
	return a
}

// add records the options in one word, and reports whether the next word is a value.
func (a *arguments) add(table options, arg string) (needsValue bool) {
	if arg[1] == '-' {
		name, value, attached := strings.Cut(arg, "=")
		takes, listed := table.find(name)
		if !listed {
			a.noteUnlisted(name)
			name = table.complete(name)
			takes, _ = table.find(name)
		}
		a.options = append(a.options, option{name, value, takes})
		return !attached && takes != takesNothing && takes != takesOptional
	}
	if strings.Trim(arg[1:], "0123456789"+word.Number) == "" && table.lists("-#") {
		a.options = append(a.options, option{"-#", arg[1:], takesNothing})
		return false
	}
	for i := 1; i < len(arg); i++ {
		name := "-" + arg[i:i+1]
		takes, listed := table.find(name)
		if !listed {
			a.noteUnlisted(strings.ToValidUTF8(name, "…"))
		}
		if takes != takesNothing {
			a.options = append(a.options, option{name, arg[i+1:], takes})
			return i == len(arg)-1 && takes != takesOptional
		}
		a.options = append(a.options, option{name, "", takes})
	}
	return false
}

func (a *arguments) noteUnlisted(name string) {
	if a.unlisted == "" {
		a.unlisted = name
	}
}

// has reports whether one of these options was given.
func (a arguments) has(names options) bool {
	return slices.ContainsFunc(a.options, func(given option) bool { return names.lists(given.name) })
}

// hasOnly reports whether it is certain that no option but these was given.
func (a arguments) hasOnly(names options) bool {
	isOther := func(given option) bool { return !names.lists(given.name) }
	return !a.mayHideOption && !slices.ContainsFunc(a.options, isOther)
}

func (a arguments) values(names options) (values []string) {
	for _, given := range a.options {
		if names.lists(given.name) {
			values = append(values, given.value)
		}
	}
	return values
}

// effect is what the options alone do. They are read-only if the table accepts them all and none names a file to
// write.
func (a arguments) effect(table options) Effect {
	effect := Effect{ReadOnly: true}
	if !table.acceptsAll() {
		effect = Effect{ReadOnly: a.unlisted == "" && !a.mayHideOption, Option: a.unlisted, Unsure: a.mayHideOption}
	}
	for _, given := range a.options {
		switch given.takes {
		case takesNothing:
			if !table.acceptsAll() && given.name != "-#" {
				// A value here belongs to an option that the table lacks, as in --unknown=FILE.
				effect.use(MayUse, given.value)
			}
		case takesInput:
			effect.use(Read, given.value)
		case takesOutput:
			effect.ReadOnly, effect.Option = false, given.name
			effect.use(Write, given.value)
		}
	}
	return effect
}

// needsRuleWith makes the effect not read-only if one of these options was given.
func (e *Effect) needsRuleWith(a arguments, names options) {
	for _, given := range a.options {
		if names.lists(given.name) {
			e.ReadOnly, e.Option = false, given.name
		}
	}
}

// among reports whether a word is in a list separated by white space.
func among(list, name string) bool { return options(list).lists(name) }

// allAmong reports whether every one of the words is in the list.
func allAmong(list string, words []string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !among(list, w) })
}
