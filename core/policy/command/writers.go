package command

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// writer is a program that changes the files in its operands. It always needs a rule. The table is
// there to find the protected files among them, so it lists only the options that matter for that.
type writer struct {
	options options
	// ownOperands counts the operands before the files, such as the owner that chown is given.
	ownOperands int
	// refine, if set, adds the uses of files. Otherwise each operand is written.
	refine func(Call, arguments, *Effect)
}

const copyOptions options = "* -t= -S= --target-directory= --suffix= --recursive --archive --no-target-directory"

var compressor = writer{options: "* --stdout", refine: func(_ Call, a arguments, e *Effect) {
	e.use(Read, a.operands...)
	if !a.has("-c -l -t --stdout") {
		e.use(Write, a.operands...)
	}
}}

var writers = map[string]writer{
	"touch": {options: "* -d= -t= -r="}, "mkdir": {options: "* -m="},
	"rmdir": {options: "*"}, "unlink": {options: "*"},
	"truncate": {options: "* -s= -r="}, "shred": {options: "* -n= -s="}, "mkfifo": {options: "* -m="},
	"chmod": {options: "*"}, "chown": {options: "*", ownOperands: 1}, "chgrp": {options: "*", ownOperands: 1},
	"rm":      {options: "* --recursive", refine: refineRm},
	"rimraf":  {options: "*", refine: func(_ Call, a arguments, e *Effect) { e.use(Remove, a.operands...) }},
	"tee":     {options: "*", refine: refineTee},
	"dd":      {options: "*", refine: refineDd},
	"mktemp":  {options: "* -p=", refine: refineMktemp},
	"cp":      {options: copyOptions, refine: refineCopy},
	"install": {options: copyOptions + " -m= -o= -g=", refine: refineCopy},
	"scp":     {options: "* -P= -i= -o= -F= -J=", refine: refineCopy},
	"rsync":   {options: "* -e= --rsh= --exclude= --include= --filter= --recursive --archive", refine: refineCopy},
	"patch":   {options: "* -p= -d= -i< -o> --input< --output>"},
	"gzip":    compressor, "gunzip": compressor, "bzip2": compressor, "xz": compressor,
	"mv": {options: copyOptions, refine: usingSources(Move)},
	"ln": {options: copyOptions, refine: usingSources(MayUse)},
}

func (w writer) describe(call Call) Effect {
	a := w.options.parse(call.args())
	effect := Effect{Files: a.effect(w.options).Files}
	if w.refine != nil {
		w.refine(call, a, &effect)
	} else {
		effect.use(Write, a.operands[min(w.ownOperands, len(a.operands)):]...)
	}
	return effect
}

func refineRm(_ Call, a arguments, e *Effect) {
	if a.has("-r -R --recursive") {
		e.use(Remove, a.operands...)
	} else {
		e.use(Write, a.operands...)
	}
}

func refineTee(call Call, a arguments, e *Effect) {
	e.ReadOnly = !slices.ContainsFunc(a.operands, func(name string) bool { return !IsSink(name) })
	e.Output = call.Input
	e.use(Write, slices.DeleteFunc(a.operands, IsSink)...)
}

// IsSink reports whether writing to a path changes no file.
func IsSink(name string) bool {
	return among("/dev/null /dev/stdout /dev/stderr /dev/fd/1 /dev/fd/2", name)
}

func refineDd(_ Call, a arguments, e *Effect) {
	e.Unsure = a.mayHideOption
	for _, operand := range a.operands {
		if name, ok := strings.CutPrefix(operand, "if="); ok {
			e.use(Read, name)
		} else if name, ok := strings.CutPrefix(operand, "of="); ok {
			e.use(Write, name)
		}
	}
}

// refineMktemp gives the new file a made-up name in /tmp, so that the script's later uses of it can be evaluated.
func refineMktemp(_ Call, a arguments, e *Effect) {
	if len(a.operands) == 0 && a.hasOnly("-d -q") {
		e.Output = TextStream("/tmp/tmp." + word.Number)
	}
}

// addTargets adds a write of each path at which a copy, a move or a link lands, and returns the sources.
func addTargets(call Call, a arguments, e *Effect) (sources []string) {
	sources, targets := a.operands, a.values("-t --target-directory")
	if targets == nil && len(sources) > 1 {
		sources, targets = sources[:len(sources)-1], sources[len(sources)-1:]
	}
	for _, target := range orWorkingFolder(targets) {
		isFolder := call.Dir != "" && disk.Resolve(call.Dir, target).IsDir || strings.HasSuffix(target, "/")
		if !isFolder || a.has("-T --no-target-directory") {
			e.use(Write, target)
			continue
		}
		for _, source := range sources {
			e.use(Write, target+"/"+path.Base(source))
		}
	}
	return sources
}

// usingSources is for a program with the operands of cp, which makes this use of its sources.
func usingSources(use Use) func(Call, arguments, *Effect) {
	return func(call Call, a arguments, e *Effect) { e.use(use, addTargets(call, a, e)...) }
}

func refineCopy(call Call, a arguments, e *Effect) {
	sources := addTargets(call, a, e)
	if !a.has("-r -R -a --recursive --archive") {
		e.use(Read, sources...)
		return
	}
	walk := disk.Walk{Follow: a.has("-L"), Filter: skipping(a.values("--exclude"))}
	e.Searches = []Search{{Roots: sources, Walk: walk}}
	// With --delete or one of its variants, rsync removes files from the target.
	deletes := func(given option) bool { return strings.HasPrefix(given.name, "--del") }
	if slices.ContainsFunc(a.options, deletes) && len(a.operands) > 1 {
		e.use(RemoveSome, a.operands[len(a.operands)-1])
	}
}

const archiverOptions options = "* -f= -C= --file= --directory= --exclude= --create"

// describeArchiver counts packing a folder as reading all that it holds.
func describeArchiver(call Call) (effect Effect) {
	args := slices.Clone(call.args())
	isTar := path.Base(call.Words[0]) == "tar"
	if isTar && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		args[0] = "-" + args[0]
	}
	a := archiverOptions.parse(args)
	effect.mayUseArgs(call.args())
	if isTar && !a.has("-c -r -u --create") {
		// A colon in the archive's name makes tar call another machine.
		effect.ReadOnly = a.has("-t --list") && a.hasOnly("-t -f -v -z -j -J --list --file") &&
			word.AllKnown(args) && !strings.Contains(strings.Join(args, ""), ":")
		return effect
	}
	roots := slices.Clone(a.operands)
	for _, dir := range a.values("-C --directory") {
		for i, root := range roots {
			roots[i] = disk.Abs(dir, root)
		}
	}
	effect.Files = nil
	effect.use(Write, a.values("-f --file")...)
	walk := disk.Walk{Follow: !isTar || a.has("-h"), Filter: skipping(a.values("--exclude"))}
	effect.Searches = []Search{{Roots: roots, Walk: walk}}
	return effect
}
