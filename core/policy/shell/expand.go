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

// expansion is a word whose substitutions have been followed and replaced by numbered variables.
// The library does the rest: quotes, braces, tildes, splitting and globs.
type expansion struct {
	*tracer
	at     state
	values []string
	// spread are the positions of values that stand for several words.
	spread []int
}

func quoted(value string) string { return strings.ReplaceAll(value, word.Any, word.One) }

// plainText gives a word that needs no expansion.
func plainText(w *syntax.Word) (string, bool) {
	if len(w.Parts) != 1 {
		return "", false
	}
	switch part := w.Parts[0].(type) {
	case *syntax.Lit:
		return part.Value, part.Value == "[" || part.Value == "{}" || !strings.ContainsAny(part.Value, `\*?[{$`) && !strings.HasPrefix(part.Value, "~")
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
		if len(e.spread) > 0 {
			for _, i := range e.spread {
				e.values[i] += " " + e.values[i]
			}
			fields = append(fields, e.fields(prepared, t.text(w))...)
		}
		if t.tooBig = t.tooBig || len(fields) > maxWords; t.tooBig {
			return []string{word.Any}
		}
	}
	return fields
}

func (e *expansion) fields(w *syntax.Word, written string) []string {
	if e.tooBig = e.tooBig || hasTooManyBraces(*w); e.tooBig {
		return nil
	}
	config := e.config()
	looked, unknown := 0, false
	config.ReadDir2 = func(dir string) ([]fs.DirEntry, error) {
		// The library would take a ".." after a link from the path as it is written.
		afterLink := strings.Contains(strings.TrimLeft(written, "./"), "/..")
		if unknown = unknown || !filepath.IsAbs(dir) || looked > maxGlobbed || afterLink || e.tooBig; unknown {
			return nil, errUnknownFiles
		}
		found, err := os.ReadDir(dir + "/")
		looked += len(found)
		unknown = slices.ContainsFunc(found, func(entry fs.DirEntry) bool { return !word.Known(entry.Name()) })
		return found, err
	}
	fields, err := expand.Fields(config, w)
	if err == nil && strings.Contains(written, "**") {
		// zsh always goes down through the folders, and bash does on request.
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

// prepare follows the substitutions among parts. splits says that their results are split into words.
func (e *expansion) prepare(parts []syntax.WordPart, splits bool) []syntax.WordPart {
	prepared := slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if i == 0 && (strings.HasPrefix(part.Value, "~+") || strings.HasPrefix(part.Value, "~-") || strings.HasPrefix(part.Value, "~0")) {
				prepared[i] = e.hold(word.One)
			}
			if splits && isZshFlag(parts[i:]) {
				e.note(Unclear, e.tracer.text(parts[len(parts)-1]))
			}
		case *syntax.SglQuoted:
			prepared[i] = decoded(part)
		case *syntax.DblQuoted:
			prepared[i] = &syntax.DblQuoted{Parts: e.prepare(part.Parts, false)}
			if splits && slices.ContainsFunc(part.Parts, isWholeArray) {
				prepared[i] = e.split(e.text(expand.Literal, &syntax.Word{Parts: parts[i : i+1]}))
			}
		default:
			value := e.substitute(part)
			if splits {
				prepared[i] = e.split(value)
			} else {
				prepared[i] = e.hold(quoted(value))
			}
		}
	}
	return prepared
}

// isZshFlag reports $~name and its kin. To bash they are plain text, but zsh can run code from them.
func isZshFlag(parts []syntax.WordPart) bool {
	text := (&syntax.Word{Parts: parts[:1]}).Lit() + " " + (&syntax.Word{Parts: parts[:min(2, len(parts))]}).Lit()
	return strings.Contains(text, "$~") || strings.Contains(text, "$=") || strings.Contains(text, "$^")
}

// decoded resolves the escapes of $'...', which must not spell a marker.
func decoded(part *syntax.SglQuoted) *syntax.SglQuoted {
	text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}})
	if err != nil || part.Dollar && (!utf8.ValidString(text) || !word.Known(text)) {
		text = word.One
	}
	return &syntax.SglQuoted{Value: text}
}

func (e *expansion) hold(value string) syntax.WordPart {
	e.values = append(e.values, e.afford(value))
	return &syntax.ParamExp{Param: &syntax.Lit{Value: "v" + strconv.Itoa(len(e.values)-1)}}
}

// split holds a value that the shell will cut into words.
func (e *expansion) split(value string) syntax.WordPart {
	if _, oddFields := e.at.vars["IFS"]; oddFields {
		return e.hold(word.Any)
	}
	if word.IsListed(value) {
		value = command.Says(value).Item(&e.lists, true)
	}
	if word.IsListed(value) {
		e.spread = append(e.spread, len(e.values))
	}
	return e.hold(strings.ReplaceAll(value, word.One, word.Any))
}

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
			e.note(Unclear, e.tracer.text(part))
		}
		output := e.statements(part.Stmts, e.at, command.Stream{}).output
		if output.HasText && len(part.Stmts) > 0 {
			return strings.TrimRight(output.Text, "\n")
		}
		return output.Item(&e.lists, false)
	case *syntax.ProcSubst:
		e.statements(part.Stmts, e.at, command.Stream{Fetched: part.Op == syntax.CmdOut && len(e.downloads) > 0})
		return substitutedFile
	case *syntax.ArithmExp:
		if after := e.arithmetic(part.X, e.at); !after.equals(e.at) {
			e.note(Unclear, e.tracer.text(part))
		}
		return word.Number
	}
	e.note(Unclear, e.tracer.text(part))
	return word.One
}

// IsSubstitutedFile reports whether a path is the one that stands for <(...).
func IsSubstitutedFile(name string) bool { return name == substitutedFile }
