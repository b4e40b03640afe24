package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// changeFolder follows cd, pushd and popd. Unless the folder is sure to be there, they may also fail.
func (t *tracer) changeFolder(verb string, args []string, at state) outcome {
	from, operands := at.dirs[0], withoutOptions(args)
	options := strings.Join(args[:len(args)-len(operands)], "")
	target := destination(verb, operands, at)
	_, searches := at.vars["CDPATH"]
	if searches || !word.Known(target) || verb != "cd" && options != "" || from.real == "" && !filepath.IsAbs(target) {
		return outcome{ok: at.in(folder{}), failed: at}
	}
	to := from.enter(target, strings.Contains(options, "P"))
	switch verb {
	case "pushd":
		to.pushed = from.shown
	case "popd":
		to.pushed = ""
	}
	if !t.afterRemoval && options == "" && canEnter(from.real, target) {
		return outcome{ok: at.in(to), failed: at.ended()}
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

// enter takes ".." from the path as the shell shows it, unless that leads nowhere.
func (f folder) enter(target string, physical bool) folder {
	to := folder{shown: disk.Abs(f.shown, target), real: disk.Resolve(f.real, target).Real, previous: f.shown, pushed: f.pushed}
	if !physical && strings.Contains(target, "..") {
		logical := disk.Resolve(f.real, to.shown)
		if physical = !logical.IsDir; !physical {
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
