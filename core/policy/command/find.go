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
const findTests options = `-name= -iname= -path= -ipath= -wholename= -iwholename= -regex= -iregex= -regextype= -lname= -type=
	-xtype= -size= -perm= -user= -group= -uid= -gid= -links= -inum= -samefile= -fstype= -mtime= -atime= -ctime= -mmin= -amin=
	-cmin= -newer= -anewer= -cnewer= -newermt= -newerct= -newerat= -maxdepth= -mindepth= -empty -readable -writable
	-executable -nouser -nogroup -true -false -depth -xdev -mount -follow -daystart -noleaf -nowarn -ignore_readdir_race
	-prune -quit -print -print0 -printf= -ls`

// found is a file that find looks at, with what the expression did to it.
type found struct {
	disk.Entry
	shown         string
	acted, pruned bool
}

// findTest is a part of an expression. reached says how surely find gets that far.
type findTest func(file *found, reached word.Match) word.Match

// finder reads find's expression, to learn what it does and which files it may act on.
type finder struct {
	rest     []string
	effect   Effect
	walk     disk.Walk
	minDepth int
	// acts says that the expression has an action, and formats that one prints more than names.
	acts, formats bool
	deletes       bool
	commands      [][]string
}

func describeFind(call Call) Effect {
	f := finder{rest: call.args(), effect: Effect{Harmless: true}}
	for len(f.rest) > 0 && among("-H -L -P -E", f.rest[0]) {
		f.walk.Follow = f.next() == "-L" || f.walk.Follow
	}
	var roots []string
	for len(f.rest) > 0 && !strings.HasPrefix(f.rest[0], "-") && f.rest[0] != "(" && f.rest[0] != "!" {
		roots = append(roots, f.next())
	}
	roots = orHere(roots)
	test := f.either()
	for len(f.rest) > 0 {
		f.refuse(f.next())
		f.either()
	}
	if f.effect.Unsure = f.effect.Unsure || slices.ContainsFunc(roots, word.MayBeOption); f.effect.Unsure {
		f.effect.Harmless = false
	}
	names := Stream{Lines: func() ([]string, bool) { return f.list(call.Dir, roots, test) }}
	if !f.formats && len(f.commands) == 0 {
		f.effect.Output = names
	}
	if f.deletes || len(f.commands) > 0 {
		f.act(roots, names.Item(call.Lists, false))
	}
	return f.effect
}

func (f *finder) act(roots []string, item string) {
	if f.deletes {
		f.effect.use(Remove, item)
	}
	for _, words := range f.commands {
		inner := Inner{Words: replaced(words[1:], "{}", item)}
		if strings.HasSuffix(words[0], "dir") {
			// The names lead to the same files from here, but other relative paths would not.
			f.effect.Unsure = f.effect.Unsure || slices.ContainsFunc(words[2:], func(w string) bool { return w != "{}" && !strings.HasPrefix(w, "-") })
		}
		f.deletes = f.deletes || among("rm unlink shred", path.Base(words[1]))
		f.effect.Inner = append(f.effect.Inner, inner)
	}
	if f.deletes {
		f.effect.use(Thin, roots...)
	}
}

func replaced(words []string, old, with string) []string {
	words = slices.Clone(words)
	for i, w := range words {
		words[i] = strings.ReplaceAll(w, old, with)
	}
	return words
}

func (f *finder) next() (w string) {
	if len(f.rest) > 0 {
		w, f.rest = f.rest[0], f.rest[1:]
	}
	return w
}

func (f *finder) at(names string) bool { return len(f.rest) > 0 && among(names, f.rest[0]) }

func (f *finder) refuse(name string) { f.effect.Harmless, f.effect.Option = false, name }

func (f *finder) either() findTest {
	left := f.both()
	if !f.at("-o -or") {
		return left
	}
	f.next()
	right := f.either()
	return func(file *found, reached word.Match) word.Match {
		first := left(file, reached)
		return max(first, right(file, min(reached, word.Yes-first)))
	}
}

func (f *finder) both() findTest {
	var tests []findTest
	for len(f.rest) > 0 && !f.at("-o -or )") {
		tests = append(tests, f.single())
	}
	return func(file *found, reached word.Match) word.Match {
		all := word.Yes
		for _, test := range tests {
			all = min(all, test(file, min(reached, all)))
		}
		return all
	}
}

func always(match word.Match) findTest { return func(*found, word.Match) word.Match { return match } }

func (f *finder) single() findTest {
	switch name := f.next(); name {
	case "-a", "-and":
		return always(word.Yes)
	case "!", "-not":
		inner := f.single()
		return func(file *found, reached word.Match) word.Match { return word.Yes - inner(file, reached) }
	case "(":
		inner := f.either()
		f.next()
		return inner
	case "-exec", "-execdir", "-ok", "-okdir":
		if name != "-exec" {
			f.refuse(name)
		}
		f.readCommand(name)
		return f.action(word.Maybe)
	case "-delete":
		f.refuse(name)
		f.deletes = true
		return f.action(word.Maybe)
	case "-fprint", "-fprint0", "-fls", "-fprintf":
		f.refuse(name)
		if f.effect.use(Write, f.next()); name == "-fprintf" {
			f.next()
		}
		return f.action(word.Yes)
	default:
		return f.primary(name)
	}
}

func (f *finder) readCommand(name string) {
	words := []string{name}
	for len(f.rest) > 0 && !f.at(";") && (!f.at("+") || words[len(words)-1] != "{}") {
		words = append(words, f.next())
	}
	// An unknown word could end the command early, and what follows would be find's own again.
	f.effect.Unsure = f.effect.Unsure || slices.ContainsFunc(words, word.IsOpen) || slices.ContainsFunc(words, word.IsListed)
	if f.next() == "+" {
		words = append(words, "{}")
	}
	if len(words) > 1 {
		f.commands = append(f.commands, words)
	}
}

func (f *finder) action(result word.Match) findTest {
	f.acts = true
	return func(file *found, reached word.Match) word.Match {
		file.acted = file.acted || reached != word.No
		return result
	}
}

func (f *finder) primary(name string) findTest {
	takes, listed := findTests.find(name)
	if !listed {
		f.refuse(name)
		f.effect.Unsure = f.effect.Unsure || !word.Known(name) || name == "," || name == "-files0-from"
		return always(word.Maybe)
	}
	var value string
	if takes == takesValue {
		value = f.next()
		// If this value turns out empty, find takes the next one for a part of the expression.
		shifts := word.MayVanish(value) && len(f.rest) > 1 && strings.HasPrefix(f.rest[1], "-") && takesAValue(f.rest[0])
		f.effect.Unsure = f.effect.Unsure || strings.Contains(value, word.Any) || shifts
	}
	switch name {
	case "-print", "-print0", "-printf", "-ls":
		f.formats = f.formats || name == "-printf" || name == "-ls"
		return f.action(word.Yes)
	case "-prune":
		return func(file *found, reached word.Match) word.Match {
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
		f.formats = true
	}
	return testOf(name, value)
}

func takesAValue(name string) bool {
	takes, _ := findTests.find(name)
	return takes == takesValue
}

func testOf(name, value string) findTest {
	var holds func(*found) bool
	switch {
	case !word.Known(value):
	case name == "-type" && (value == "f" || value == "d"):
		holds = func(file *found) bool { return !file.IsLink && file.IsDir == (value == "d") }
	case among("-name -iname -path -ipath -wholename", name):
		holds = nameTest(name, value)
	}
	if holds == nil {
		return always(word.Maybe)
	}
	return func(file *found, _ word.Match) word.Match {
		if holds(file) {
			return word.Yes
		}
		return word.No
	}
}

func nameTest(name, glob string) func(*found) bool {
	folding := disk.Case(strings.HasPrefix(name, "-i"))
	matches := disk.Matcher(folding.Key(glob))
	switch {
	case matches == nil:
		return nil
	case name == "-name" || name == "-iname":
		return func(file *found) bool { return matches(folding.Key(file.Name)) }
	}
	return func(file *found) bool { return matches(folding.Key(file.shown)) }
}

// list gives every file that the expression may act on.
func (f *finder) list(dir string, roots []string, test findTest) (names []string, ok bool) {
	if dir == "" || !word.AllKnown(roots) || f.effect.Unsure {
		return nil, false
	}
	visit := func(entry disk.Entry, shown string) error {
		if entry.Depth < f.minDepth {
			return nil
		}
		file := found{Entry: entry, shown: shown}
		if result := test(&file, word.Yes); file.acted || !f.acts && result != word.No {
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
		err := f.walk.Run(start.Real, func(entry disk.Entry) error { return visit(entry, prefix+entry.Rel) })
		if errors.Is(err, disk.ErrTooMany) {
			return nil, false
		}
	}
	return names, true
}
