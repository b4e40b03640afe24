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
// "-#" stands for a number such as -20. A leading "*" says that no option of the program can do
// harm, so that those not listed are accepted too.
type options string

const (
	takesNothing  = ' '
	takesValue    = '='
	takesOptional = '?'
	takesInput    = '<'
	takesOutput   = '>'
)

func (o options) acceptsAll() bool { return strings.HasPrefix(string(o), "*") }

// find gives what follows an option, if it is listed.
func (o options) find(name string) (takes byte, listed bool) {
	for from := 0; ; {
		at := strings.Index(string(o[from:]), name)
		if at < 0 || name == "" {
			return takesNothing, false
		}
		start, end := from+at, from+at+len(name)
		from = end
		switch {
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

// complete gives the first long option that begins with an abbreviation.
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

// arguments are a call's words, sorted by their meaning.
type arguments struct {
	options  []option
	operands []string
	// beforeDashes counts the operands before "--". It is negative without one.
	beforeDashes int
	// unlisted is the first option that the table lacks.
	unlisted string
	// vague says that an unknown value could be an option.
	vague bool
	// mixed says that an option follows an operand, which BSD's programs would take for another.
	mixed bool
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
		a.vague, a.mixed = a.vague || word.MayBeOption(arg), a.mixed || isOption && len(a.operands) > 0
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
			a.vague = a.vague || strings.Contains(value, word.Any) || mayShift && strings.HasPrefix(value, "-")
			mayShift = mayShift || word.MayVanish(value)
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
			a.refuse(name)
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
			a.refuse(strings.ToValidUTF8(name, "…"))
		}
		if takes != takesNothing {
			a.options = append(a.options, option{name, arg[i+1:], takes})
			return i == len(arg)-1 && takes != takesOptional
		}
		a.options = append(a.options, option{name, "", takes})
	}
	return false
}

func (a *arguments) refuse(name string) {
	if a.unlisted == "" {
		a.unlisted = name
	}
}

// has reports whether one of these options was given.
func (a arguments) has(names options) bool {
	return slices.ContainsFunc(a.options, func(given option) bool { return names.lists(given.name) })
}

// hasOnly reports whether no other option was given.
func (a arguments) hasOnly(names options) bool {
	return !a.vague && !slices.ContainsFunc(a.options, func(given option) bool { return !names.lists(given.name) })
}

func (a arguments) values(names options) (values []string) {
	for _, given := range a.options {
		if names.lists(given.name) {
			values = append(values, given.value)
		}
	}
	return values
}

// effect is what the options alone do: they are harmless if all are listed and none writes.
func (a arguments) effect(table options) Effect {
	effect := Effect{Harmless: true}
	if !table.acceptsAll() {
		effect = Effect{Harmless: a.unlisted == "" && !a.vague, Option: a.unlisted, Unsure: a.vague}
	}
	for _, given := range a.options {
		switch given.takes {
		case takesNothing:
			if !table.acceptsAll() && given.name != "-#" {
				// That is the value of an option that the table lacks.
				effect.use(Mention, given.value)
			}
		case takesInput:
			effect.use(Read, given.value)
		case takesOutput:
			effect.Harmless, effect.Option = false, given.name
			effect.use(Write, given.value)
		}
	}
	return effect
}

// forbid takes harmlessness away if one of these options was given.
func (e *Effect) forbid(a arguments, names options) {
	for _, given := range a.options {
		if names.lists(given.name) {
			e.Harmless, e.Option = false, given.name
		}
	}
}

// among reports whether a word is in a list separated by white space.
func among(list, name string) bool { return options(list).lists(name) }
