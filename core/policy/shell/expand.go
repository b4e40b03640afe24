package shell

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

const (
	// substitutedFile is the path that stands for <(...).
	substitutedFile = "/dev/fd/63"
	// maxGlobbed is how many names one glob may look at.
	maxGlobbed = 200_000
	// maxWords is how many words one command may expand to.
	maxWords = 50_000
)

var errUnknownFiles = errors.New("the files cannot be listed")

// expansion expands one word. First prepare follows each substitution in the word, and replaces it with a placeholder
// variable ($v0, $v1...) that holds its value or a marker. Then the library does the rest, with nothing left to run:
// quotes, braces, tildes, splitting and globs.
type expansion struct {
	*tracer
	at state
	// values are those of the placeholders.
	values []string
	// multiple are the indexes of the values that hold a list marker outside quotes, and so may become several words.
	multiple []int
}

// quoted gives a value as it is within double quotes, where it cannot split into more words.
func quoted(value string) string { return strings.ReplaceAll(value, word.Any, word.One) }

// plainText gives the text of a word that needs no expansion, which most words do not.
func plainText(w *syntax.Word) (string, bool) {
	if len(w.Parts) != 1 {
		return "", false
	}
	switch part := w.Parts[0].(type) {
	case *syntax.Lit:
		expands := strings.ContainsAny(part.Value, `\*?[{$`) || strings.HasPrefix(part.Value, "~")
		return part.Value, !expands || part.Value == "[" || part.Value == "{}"
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	}
	return "", false
}

// fields expands the words of a command.
func (t *tracer) fields(words []*syntax.Word, at state) []string {
	fields := make([]string, 0, len(words))
	for _, w := range words {
		if text, ok := plainText(w); ok {
			fields = append(fields, text)
			continue
		}
		e := expansion{tracer: t, at: at}
		prepared := &syntax.Word{Parts: e.prepare(w.Parts, true)}
		fields = append(fields, e.fields(prepared, t.text(w))...)
		if len(e.multiple) > 0 {
			// The word is expanded again with two items for each list. That shows the first, last and separate items,
			// and that a program gets more than one operand.
			for _, i := range e.multiple {
				e.values[i] += " " + e.values[i]
			}
			fields = append(fields, e.fields(prepared, t.text(w))...)
		}
		t.tooBig = t.tooBig || len(fields) > maxWords
		if t.tooBig {
			return []string{word.Any}
		}
	}
	return fields
}

// startsWithName matches a glob whose matches cannot begin with a dash.
var startsWithName = core.LazyRegexp(`^["']?([\w./~]|\$\{?HOME\b)`)

// fields splits a prepared word and expands its globs. If the matches cannot be known, it gives word.Any.
func (e *expansion) fields(w *syntax.Word, written string) []string {
	e.tooBig = e.tooBig || hasTooManyBraces(*w)
	if e.tooBig {
		return nil
	}
	config := e.config()
	looked, unknown := 0, false
	config.ReadDir2 = func(dir string) ([]fs.DirEntry, error) {
		// The library removes ".." from a path as text, which gives the wrong folder after a link.
		afterLink := strings.Contains(strings.TrimLeft(written, "./"), "/..")
		unknown = unknown || !filepath.IsAbs(dir) || looked > maxGlobbed || afterLink || e.tooBig
		if unknown {
			return nil, errUnknownFiles
		}
		found, err := os.ReadDir(dir + "/")
		looked += len(found)
		if !startsWithName().MatchString(written) {
			e.openGlobs = append(e.openGlobs, e.at.dirs[0].real)
		}
		unknown = slices.ContainsFunc(found, func(entry fs.DirEntry) bool { return !word.Known(entry.Name()) })
		return found, err
	}
	fields, err := expand.Fields(config, w)
	if err == nil && strings.Contains(written, "**") {
		// In zsh "**" always matches through subfolders, and in bash it does with globstar. Both readings count.
		config.GlobStar = true
		var deep []string
		deep, err = expand.Fields(config, w)
		fields = slices.Compact(slices.Sorted(slices.Values(append(fields, deep...))))
	}
	if err != nil || unknown {
		return []string{word.Any}
	}
	return fields
}

func hasTooManyBraces(w syntax.Word) bool {
	if !syntax.SplitBraces(&w) {
		return false
	}
	parts := 0
	for variant, err := range expand.BracesSeq(&expand.Config{}, &w) {
		if err != nil {
			return true
		}
		if parts += len(variant.Parts); parts > maxWords {
			return true
		}
	}
	return false
}

// value expands a word that is neither split nor globbed.
func (t *tracer) value(w *syntax.Word, at state) string {
	if w == nil {
		return ""
	}
	if text, ok := plainText(w); ok {
		return text
	}
	e := expansion{tracer: t, at: at}
	return e.text(expand.AssignValue, w)
}

// document expands a here-document. A quoted delimiter turns expansion off.
func (t *tracer) document(redirect *syntax.Redirect, at state) string {
	switch {
	case redirect.Hdoc == nil:
		return ""
	case strings.ContainsAny(t.text(redirect.Word), `'"\`):
		return redirect.Hdoc.Lit()
	}
	e := expansion{tracer: t, at: at}
	return e.text(expand.Document, redirect.Hdoc)
}

// text expands a word to a single string, with the library's function for its context.
func (e *expansion) text(library func(*expand.Config, *syntax.Word) (string, error), w *syntax.Word) string {
	prepared := &syntax.Word{Parts: e.prepare(w.Parts, false)}
	text, err := library(e.config(), prepared)
	if err != nil || len(text) > MaxLength {
		return word.One
	}
	return text
}

func (e *expansion) config() *expand.Config {
	return &expand.Config{DotGlob: e.at.dotGlob, Env: expand.FuncEnviron(func(name string) string {
		switch name {
		case "HOME":
			return e.at.vars[name]
		case "PWD":
			return e.at.dirs[0].real
		}
		if i, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil && i < len(e.values) {
			return e.values[i]
		}
		return ""
	})}
}

// prepare follows the substitutions among parts, and replaces each with a placeholder. splits says that the shell
// splits their results into words.
func (e *expansion) prepare(parts []syntax.WordPart, splits bool) []syntax.WordPart {
	prepared := slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if i == 0 && namesFolderStack(part.Value) {
				prepared[i] = e.placeholder(word.One)
			}
			if splits && isZshFlag(parts[i:]) {
				e.record(Unclear, e.tracer.text(parts[len(parts)-1]))
			}
		case *syntax.SglQuoted:
			prepared[i] = decoded(part)
		case *syntax.DblQuoted:
			prepared[i] = &syntax.DblQuoted{Parts: e.prepare(part.Parts, false)}
			if splits && slices.ContainsFunc(part.Parts, isWholeArray) {
				prepared[i] = e.splitPlaceholder(e.text(expand.Literal, &syntax.Word{Parts: parts[i : i+1]}))
			}
		default:
			value := e.substitute(part)
			if splits {
				prepared[i] = e.splitPlaceholder(value)
			} else {
				prepared[i] = e.placeholder(quoted(value))
			}
		}
	}
	return prepared
}

// namesFolderStack reports whether a word starts with a tilde that names the current, the previous or a pushed folder.
func namesFolderStack(text string) bool {
	return strings.HasPrefix(text, "~+") || strings.HasPrefix(text, "~-") || strings.HasPrefix(text, "~0")
}

// isZshFlag recognises $~name, $=name and $^name. To bash they are plain text, but zsh expands them and can run code
// from the value.
func isZshFlag(parts []syntax.WordPart) bool {
	text := (&syntax.Word{Parts: parts[:1]}).Lit() + " " + (&syntax.Word{Parts: parts[:min(2, len(parts))]}).Lit()
	return strings.Contains(text, "$~") || strings.Contains(text, "$=") || strings.Contains(text, "$^")
}

// decoded resolves the escapes of $'...'. A result that holds a marker, or bytes that could form one, becomes
// unknown.
func decoded(part *syntax.SglQuoted) *syntax.SglQuoted {
	text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}})
	if err != nil || part.Dollar && (!utf8.ValidString(text) || !word.Known(text)) {
		text = word.One
	}
	return &syntax.SglQuoted{Value: text}
}

// placeholder stores a value, and gives the variable that expands to it.
func (e *expansion) placeholder(value string) syntax.WordPart {
	e.values = append(e.values, e.countText(value))
	return &syntax.ParamExp{Param: &syntax.Lit{Value: "v" + strconv.Itoa(len(e.values)-1)}}
}

// splitPlaceholder is placeholder for a value that the shell will split into words.
func (e *expansion) splitPlaceholder(value string) syntax.WordPart {
	if _, customSplitting := e.at.vars["IFS"]; customSplitting {
		return e.placeholder(word.Any)
	}
	if word.HasList(value) {
		value = command.TextStream(value).Item(&e.lists, true)
	}
	if word.HasList(value) {
		e.multiple = append(e.multiple, len(e.values))
	}
	return e.placeholder(strings.ReplaceAll(value, word.One, word.Any))
}

// substitute follows a parameter, command, process or arithmetic substitution, and gives its value.
func (e *expansion) substitute(part syntax.WordPart) string {
	if !e.enter() {
		return word.One
	}
	defer e.leave()
	switch part := part.(type) {
	case *syntax.ParamExp:
		return e.parameter(part, e.at)
	case *syntax.CmdSubst:
		if part.TempFile || part.ReplyVar {
			e.record(Unclear, e.tracer.text(part))
		}
		output := e.statements(part.Stmts, e.at, command.Stream{}).output
		if output.HasText && len(part.Stmts) > 0 {
			return strings.TrimRight(output.Text, "\n")
		}
		return output.Item(&e.lists, false)
	case *syntax.ProcSubst:
		// The commands in >(...) may be fed what an earlier statement has fetched.
		input := command.Stream{Fetched: part.Op == syntax.CmdOut && len(e.downloads) > 0}
		e.statements(part.Stmts, e.at, input)
		return substitutedFile
	case *syntax.ArithmExp:
		// An assignment within a word is not tracked.
		if after := e.arithmetic(part.X, e.at); !after.equals(e.at) {
			e.record(Unclear, e.tracer.text(part))
		}
		return word.Number
	}
	e.record(Unclear, e.tracer.text(part))
	return word.One
}

// IsSubstitutedFile reports whether a path is the one that stands for <(...).
func IsSubstitutedFile(name string) bool { return name == substitutedFile }
