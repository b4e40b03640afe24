package copies

import (
	"bytes"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// maxRelocated bounds a file in which paths are replaced.
const maxRelocated = 4 << 20

// maxShebang is the longest first line that every kernel reads whole.
const maxShebang = 127

// relocation turns the paths of the owner's checkout into those of a copy. Without it, the scripts and the editable
// installs of a borrowed virtual environment would run the owner's code in place of the copy's.
type relocation struct {
	// from are the checkout's top: its real path, and as the job spells it.
	from    []string
	to      string
	pattern *regexp.Regexp
}

func newRelocation(o order, to string) relocation {
	r := relocation{from: []string{o.from.Root}, to: to}
	spelt := filepath.Clean(strings.TrimSuffix(filepath.Clean(o.spec.Dir), filepath.FromSlash(o.below)))
	if spelt != o.from.Root && filepath.IsAbs(spelt) && paths.Resolved(spelt) == o.from.Root {
		r.from = append(r.from, spelt)
	}
	var spellings []string
	for _, one := range r.from {
		spellings = append(spellings, regexp.QuoteMeta(strings.ToValidUTF8(one, "\uFFFD")))
	}
	r.pattern = regexp.MustCompile(`(?m)(^|file://|[^\w./-])(` + strings.Join(spellings, "|") + `)([/\\"'\s:)]|$)`)
	return r
}

// mayNameCheckout knows the files in which package managers write the project's absolute path.
func mayNameCheckout(name string) bool {
	base := path.Base(name)
	return slices.Contains([]string{"bin", ".bin", "Scripts"}, path.Base(parentOf(name))) ||
		strings.HasSuffix(base, ".pth") || strings.HasSuffix(base, ".egg-link") || base == "direct_url.json" ||
		strings.Contains(base, "_editable") && strings.HasSuffix(base, ".py")
}

func (r relocation) path(absolute string) string {
	for _, top := range r.from {
		if below, isInside := paths.Below(top, filepath.Clean(absolute)); isInside {
			return filepath.Join(r.to, below)
		}
	}
	return absolute
}

// link gives the target for the copy of a link, which is at a path from the top.
func (r relocation) link(name, target string) string {
	if !filepath.IsAbs(target) {
		fromTop := filepath.Join(filepath.FromSlash(parentOf(name)), target)
		if filepath.IsLocal(fromTop) {
			return target
		}
		target = filepath.Join(r.from[0], fromTop)
	}
	return r.path(target)
}

// text gives the content for the copy of a file. One that is not text stays as it is.
func (r relocation) text(name string, content []byte) []byte {
	names := func(top string) bool { return bytes.Contains(content, []byte(top)) }
	if !slices.ContainsFunc(r.from, names) || bytes.IndexByte(content, 0) >= 0 {
		return content
	}
	moved := string(r.pattern.ReplaceAll(content, []byte("${1}"+strings.ReplaceAll(r.to, "$", "$$")+"${3}")))
	hasSpace := strings.ContainsAny(r.to, " \t")
	first, remainder, _ := strings.Cut(moved, "\n")
	if command, isOurs := strings.CutPrefix(first, "#!"+r.to); isOurs && (hasSpace || len(first) > maxShebang) &&
		strings.Contains(command, "python") {
		// The shell starts Python with the script, and Python reads these lines as a string.
		program, options, _ := strings.Cut(command, " ")
		moved = "#!/bin/sh\n'''exec' \"" + r.to + program + "\" " + options + " \"$0\" \"$@\"\n' '''\n" + remainder
	} else if hasSpace && (strings.HasPrefix(name, "activate") || strings.HasSuffix(first, "sh")) {
		quoting := strings.NewReplacer("="+r.to, `="`+r.to+`"`, "VIRTUAL_ENV "+r.to, `VIRTUAL_ENV "`+r.to+`"`)
		moved = quoting.Replace(moved)
	}
	return []byte(moved)
}
