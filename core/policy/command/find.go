package command

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// findTests are the parts of an expression that change nothing.
const findTests options = `-name= -iname= -path= -ipath= -wholename= -iwholename= -regex= -iregex= -regextype= -lname=
	-type= -xtype= -size= -perm= -user= -group= -uid= -gid= -links= -inum= -samefile= -fstype= -mtime= -atime= -ctime=
	-mmin= -amin= -cmin= -newer= -anewer= -cnewer= -newermt= -newerct= -newerat= -maxdepth= -mindepth= -empty -readable
	-writable -executable -nouser -nogroup -true -false -depth -xdev -mount -follow -daystart -noleaf -nowarn
	-ignore_readdir_race -prune -quit -print -print0 -printf= -ls`

// candidate is a file that find looks at.
type candidate struct {
	disk.Entry
	// shown is its path as find prints it.
	shown string
	// acted says that an action may have been applied to it, and pruned that find surely does not enter it.
	acted, pruned bool
}

// findTest evaluates a part of an expression for one file. reached says whether find gets as far as this part, given
// those before it. A test that we do not model, such as -mtime, gives word.Maybe.
type findTest func(file *candidate, reached word.Match) word.Match

// findParser parses find's expression by recursive descent. It notes what the expression does, and builds a findTest
// that tells which files it may act on.
type findParser struct {
	// rest are the words that have not been parsed yet.
	rest     []string
	effect   Effect
	walk     disk.Walk
	minDepth int
	// hasAction says that the expression has an action, so that find does not print by default. outputUnknown says
	// that it prints more than the names that we would list.
	hasAction, outputUnknown bool
	deletes                  bool
	// commands each hold an option such as -exec, and then the words of its command.
	commands [][]string
}

func describeFind(call Call) Effect {
	f := findParser{rest: call.args(), effect: Effect{ReadOnly: true}}
	for len(f.rest) > 0 && among("-H -L -P -E", f.rest[0]) {
		f.walk.Follow = f.next() == "-L" || f.walk.Follow
	}
	var roots []string
	for len(f.rest) > 0 && !strings.HasPrefix(f.rest[0], "-") && f.rest[0] != "(" && f.rest[0] != "!" {
		roots = append(roots, f.next())
	}
	roots = orWorkingFolder(roots)
	f.effect.Names = roots
	test := f.parseOr()
	for len(f.rest) > 0 {
		// The parser stopped at a stray ")". What follows may still hold actions.
		f.needsRule(f.next())
		f.parseOr()
	}
	f.effect.Unsure = f.effect.Unsure || slices.ContainsFunc(roots, word.MayBeOption)
	if f.effect.Unsure {
		f.effect.ReadOnly = false
	}
	names := Stream{Lines: func() ([]string, bool) { return f.list(call.Dir, roots, test) }}
	if !f.outputUnknown && len(f.commands) == 0 {
		f.effect.Output = names
	}
	if f.deletes || len(f.commands) > 0 {
		f.addActions(roots, names.Item(call.Lists, false))
	}
	return f.effect
}

// addActions adds the effects of -delete and -exec. item stands for any file that they are applied to.
func (f *findParser) addActions(roots []string, item string) {
	if f.deletes {
		f.effect.use(Remove, item)
	}
	for _, words := range f.commands {
		inner := Inner{Words: replaced(words[1:], "{}", item)}
		if strings.HasSuffix(words[0], "dir") {
			// -execdir runs in each file's own folder. Our names lead to the same files from here, but any other
			// relative path in the command would not.
			mayBePath := func(w string) bool { return w != "{}" && !strings.HasPrefix(w, "-") }
			f.effect.Unsure = f.effect.Unsure || slices.ContainsFunc(words[2:], mayBePath)
		}
		f.deletes = f.deletes || among("rm unlink shred", path.Base(words[1]))
		f.effect.Inner = append(f.effect.Inner, inner)
	}
	if f.deletes {
		f.effect.use(RemoveSome, roots...)
	}
}

func replaced(words []string, old, with string) []string {
	words = slices.Clone(words)
	for i, w := range words {
		words[i] = strings.ReplaceAll(w, old, with)
	}
	return words
}

func (f *findParser) next() (w string) {
	if len(f.rest) > 0 {
		w, f.rest = f.rest[0], f.rest[1:]
	}
	return w
}

func (f *findParser) at(names string) bool { return len(f.rest) > 0 && among(names, f.rest[0]) }

func (f *findParser) needsRule(name string) { f.effect.ReadOnly, f.effect.Option = false, name }

// parseOr parses alternatives joined by -o. The right side is reached only where the left may be false.
func (f *findParser) parseOr() findTest {
	left := f.parseAnd()
	if !f.at("-o -or") {
		return left
	}
	f.next()
	right := f.parseOr()
	return func(file *candidate, reached word.Match) word.Match {
		first := left(file, reached)
		return max(first, right(file, min(reached, word.Yes-first)))
	}
}

// parseAnd parses a sequence of terms, each of which is reached only where all before it may be true.
func (f *findParser) parseAnd() findTest {
	var tests []findTest
	for len(f.rest) > 0 && !f.at("-o -or )") {
		tests = append(tests, f.parseTerm())
	}
	return func(file *candidate, reached word.Match) word.Match {
		all := word.Yes
		for _, test := range tests {
			all = min(all, test(file, min(reached, all)))
		}
		return all
	}
}

func always(match word.Match) findTest {
	return func(*candidate, word.Match) word.Match { return match }
}

// parseTerm parses a negation, a group in parentheses, an action or a test.
func (f *findParser) parseTerm() findTest {
	switch name := f.next(); name {
	case "-a", "-and":
		return always(word.Yes)
	case "!", "-not":
		inner := f.parseTerm()
		return func(file *candidate, reached word.Match) word.Match { return word.Yes - inner(file, reached) }
	case "(":
		inner := f.parseOr()
		f.next()
		return inner
	case "-exec", "-execdir", "-ok", "-okdir":
		if name != "-exec" {
			f.needsRule(name)
		}
		f.parseCommand(name)
		return f.action(word.Maybe)
	case "-delete":
		f.needsRule(name)
		f.deletes = true
		return f.action(word.Maybe)
	case "-fprint", "-fprint0", "-fls", "-fprintf":
		f.needsRule(name)
		f.effect.use(Write, f.next())
		if name == "-fprintf" {
			f.next()
		}
		return f.action(word.Yes)
	default:
		return f.parsePrimary(name)
	}
}

// parseCommand parses the command after -exec or one of its variants, up to ";" or "{} +".
func (f *findParser) parseCommand(name string) {
	words := []string{name}
	for len(f.rest) > 0 && !f.at(";") && (!f.at("+") || words[len(words)-1] != "{}") {
		words = append(words, f.next())
	}
	// An unknown word could end the command early, and what follows would be find's own again.
	mayEndEarly := slices.ContainsFunc(words, word.MayBeAnything) || slices.ContainsFunc(words, word.HasList)
	f.effect.Unsure = f.effect.Unsure || mayEndEarly
	if f.next() == "+" {
		// With "+" the command gets several files at once.
		words = append(words, "{}")
	}
	if len(words) > 1 {
		f.commands = append(f.commands, words)
	}
}

// action gives the test for an action, which marks each file that may reach it.
func (f *findParser) action(result word.Match) findTest {
	f.hasAction = true
	return func(file *candidate, reached word.Match) word.Match {
		file.acted = file.acted || reached != word.No
		return result
	}
}

// parsePrimary parses one of findTests, with its value.
func (f *findParser) parsePrimary(name string) findTest {
	takes, listed := findTests.find(name)
	if !listed {
		f.needsRule(name)
		f.effect.Unsure = f.effect.Unsure || !word.Known(name) || name == "," || name == "-files0-from"
		return always(word.Maybe)
	}
	var value string
	if takes == takesValue {
		value = f.next()
		// If this value turns out empty, find takes the next one for a part of the expression.
		shifts := word.MayBeEmpty(value) && len(f.rest) > 1 &&
			takesAValue(f.rest[0]) && strings.HasPrefix(f.rest[1], "-")
		f.effect.Unsure = f.effect.Unsure || strings.Contains(value, word.Any) || shifts
	}
	switch name {
	case "-print", "-print0", "-printf", "-ls":
		f.outputUnknown = f.outputUnknown || name == "-printf" || name == "-ls"
		return f.action(word.Yes)
	case "-prune":
		return func(file *candidate, reached word.Match) word.Match {
			// -delete makes find visit the deepest files first, and then -prune has no effect.
			file.pruned = file.pruned || reached == word.Yes && !f.deletes
			return word.Yes
		}
	case "-maxdepth":
		f.walk.MaxDepth, _ = strconv.Atoi(value)
		return always(word.Yes)
	case "-mindepth":
		f.minDepth, _ = strconv.Atoi(value)
		return always(word.Yes)
	case "-follow":
		f.walk.Follow = true
	case "-depth":
		f.outputUnknown = true
	}
	return testOf(name, value)
}

func takesAValue(name string) bool {
	takes, _ := findTests.find(name)
	return takes == takesValue
}

// testOf models the tests of names and of the types f and d. Every other test may or may not hold.
func testOf(name, value string) findTest {
	var holds func(*candidate) bool
	switch {
	case !word.Known(value):
	case name == "-type" && (value == "f" || value == "d"):
		holds = func(file *candidate) bool { return !file.IsLink && file.IsDir == (value == "d") }
	case among("-name -iname -path -ipath -wholename", name):
		holds = nameTest(name, value)
	}
	if holds == nil {
		return always(word.Maybe)
	}
	return func(file *candidate, _ word.Match) word.Match {
		if holds(file) {
			return word.Yes
		}
		return word.No
	}
}

func nameTest(name, glob string) func(*candidate) bool {
	folding := disk.Case(strings.HasPrefix(name, "-i"))
	matches := disk.Matcher(folding.Key(glob))
	switch {
	case matches == nil:
		return nil
	case name == "-name" || name == "-iname":
		return func(file *candidate) bool { return matches(folding.Key(file.Name)) }
	}
	return func(file *candidate) bool { return matches(folding.Key(file.shown)) }
}

// list gives every file that the expression may act on.
func (f *findParser) list(dir string, roots []string, test findTest) (names []string, ok bool) {
	if dir == "" || !word.AllKnown(roots) || f.effect.Unsure {
		return nil, false
	}
	visit := func(entry disk.Entry, shown string) error {
		if entry.Depth < f.minDepth {
			return nil
		}
		file := candidate{Entry: entry, shown: shown}
		if result := test(&file, word.Yes); file.acted || !f.hasAction && result != word.No {
			names = append(names, shown)
		}
		if file.pruned {
			return fs.SkipDir
		}
		return nil
	}
	for _, root := range roots {
		start := disk.Resolve(dir, root)
		if visit(disk.Entry{Name: path.Base(root), IsDir: start.IsDir}, root) != nil || !start.IsDir {
			continue
		}
		prefix := strings.TrimSuffix(root, "/") + "/"
		err := f.walk.Visit(start.Real, func(entry disk.Entry) error { return visit(entry, prefix+entry.Rel) })
		if errors.Is(err, disk.ErrTooMany) {
			return nil, false
		}
	}
	return names, true
}
