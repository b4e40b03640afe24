package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// changeFolder follows cd, pushd and popd. Unless the folder is sure to exist, the command may also fail and leave
// the shell where it was.
func (t *tracer) changeFolder(verb string, args []string, at state) outcome {
	from, operands := at.dirs[0], withoutOptions(args)
	options := strings.Join(args[:len(args)-len(operands)], "")
	target := destination(verb, operands, at)
	_, hasSearchPath := at.vars["CDPATH"]
	startIsUnknown := from.real == "" && !filepath.IsAbs(target)
	if hasSearchPath || startIsUnknown || !word.Known(target) || verb != "cd" && options != "" {
		return outcome{ok: at.in(folder{}), failed: at}
	}
	to := from.enter(t.start.Links, target, strings.Contains(options, "P"))
	switch verb {
	case "pushd":
		to.pushed = from.shown
	case "popd":
		to.pushed = ""
	}
	mayLack := t.start.MayLack != nil && t.start.MayLack(to.real)
	if !t.afterRemoval && !mayLack && options == "" && canEnter(from.real, target) {
		return outcome{ok: at.in(to), failed: at.asUnreachable()}
	}
	return outcome{ok: at.in(to), failed: at}
}

func destination(verb string, operands []string, at state) string {
	switch {
	case verb == "popd" && len(operands) == 0:
		return cmp.Or(at.dirs[0].pushed, word.One)
	case verb == "cd" && len(operands) == 0:
		return at.vars["HOME"]
	case verb == "popd", len(operands) != 1, strings.HasPrefix(operands[0], "+"):
		return word.One
	case operands[0] == "-":
		return cmp.Or(at.dirs[0].previous, word.One)
	}
	return operands[0]
}

// enter gives the folder after a cd to target. Like the shell, it applies ".." to the path that pwd shows, and not to
// where a link leads, unless physical is set or that gives no folder.
func (f folder) enter(links disk.Copy, target string, physical bool) folder {
	to := folder{
		shown:    disk.Abs(f.shown, target),
		real:     links.Resolve(f.real, target).Real,
		previous: f.shown,
		pushed:   f.pushed,
	}
	if !physical && strings.Contains(target, "..") {
		logical := links.Resolve(f.real, to.shown)
		physical = !logical.IsDir
		if !physical {
			to.real = logical.Real
		}
	}
	if physical {
		to.shown = to.real
	}
	return to
}

func canEnter(dir, target string) bool {
	if !filepath.IsAbs(target) {
		target = dir + "/" + target
	}
	_, err := os.Stat(target + "/.")
	return err == nil
}
