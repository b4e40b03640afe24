package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// maxPathLength is more than any system takes.
const maxPathLength = 4096

func (h *hearing) resolve(dir, name string) disk.File {
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = h.home + name[1:]
	}
	if rest, inJob := paths.Below(h.anchors.Dir, name); inJob && !filepath.IsAbs(rest) && !strings.HasPrefix(rest, "/") {
		dir, name = h.anchors.Dir, rest
	}
	if len(name) > maxPathLength {
		return disk.File{Real: disk.Abs(dir, name)}
	}
	return disk.Resolve(dir, name)
}

// files gives every file that a word may name. listed says that another command chooses among them.
func (h *hearing) files(dir, name string) (files []disk.File, listed, known bool) {
	if word.Known(name) && (dir != "" || filepath.IsAbs(name)) {
		return []disk.File{h.resolve(dir, name)}, false, true
	}
	choices, ok := h.lists.Choices(name)
	for _, choice := range choices {
		sample := strings.ReplaceAll(choice, word.Number, "0")
		if !word.Known(sample) || dir == "" && !filepath.IsAbs(choice) || h.isLate() {
			return nil, false, false
		}
		files = append(files, h.resolve(dir, sample))
		if sample != choice || strings.ContainsAny(name, "*?[") {
			matches, _ := filepath.Glob(disk.Abs(dir, strings.ReplaceAll(choice, word.Number, "[0-9]*")))
			for _, match := range matches {
				files = append(files, h.resolve(dir, match))
			}
		}
	}
	return files, word.IsListed(name), ok
}

// judgeFiles looks for protected files among those that a command uses.
func (h *hearing) judgeFiles(step shell.Step, given cover) {
	var removed []disk.File
	for i, access := range step.Files {
		if i > 0 && access == step.Files[i-1] {
			continue
		}
		isGuess := access.Use == command.Mention || access.Use == command.Quote
		files, listed, known := h.files(step.Dir, access.Path)
		switch {
		case !known && !isGuess:
			h.addUnknown(step.Text, given)
		case listed && access.Use == command.Read:
			h.sweepFiles(step.Text, files, "leave it out of the list of files", given)
		default:
			for _, file := range files {
				h.object(step.Text, h.objectionToAccess(access, file, given))
			}
		}
		if access.Use == command.Remove {
			removed = append(removed, files...)
		}
	}
	if h.emptiesJob(removed) && !given.lifts(core.Serious) {
		h.add(about(core.Serious, step.Text, core.Say("policy.empties_folder")))
	}
	for _, search := range step.Searches {
		h.judgeSearch(step.Text, step.Dir, search, given)
	}
}

// emptiesJob reports whether the files are all that a star matches in the job's folder.
func (h *hearing) emptiesJob(removed []disk.File) bool {
	if len(removed) < 2 {
		return false
	}
	entries, _ := os.ReadDir(h.anchors.Dir)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") })
	return len(entries) > 1 && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := filepath.Join(h.anchors.Dir, entry.Name())
		return !slices.ContainsFunc(removed, func(file disk.File) bool { return file.Real == name || slices.Contains(file.Aliases, name) })
	})
}

func (h *hearing) objectionToAccess(access command.Access, file disk.File, given cover) finding {
	switch access.Use {
	case command.Quote, command.Mention:
		// A word that names nothing on the disk is seldom a path, unless it looks like a protected one.
		looksLikePath := strings.ContainsAny(access.Path, "/") || access.Use == command.Mention && isProtectedName(access.Path)
		if !file.Exists && (!looksLikePath || strings.ContainsAny(access.Path, " \n") || strings.Contains(access.Path, "://")) {
			return finding{}
		}
	case command.Remove, command.Move, command.Thin:
		return h.objectionToRemoval(file, access.Use, given)
	default:
	}
	return h.objectionTo(file, access.Use, given)
}

// keysOf gives the forms in which a file is compared. The first is where it really is.
func (h *hearing) keysOf(file disk.File) []string {
	keys := append(make([]string, 0, 1+len(file.Aliases)), h.anchors.Case.Key(file.Real))
	for _, alias := range file.Aliases {
		keys = append(keys, h.anchors.Case.Key(alias))
	}
	return keys
}

// show gives a path as the owner would write it.
func (h *hearing) show(name string) string {
	if rest, ok := paths.Below(h.anchors.Dir, name); ok && rest != "" {
		return rest
	}
	if rest, ok := paths.Below(h.anchors.Home, name); ok {
		return filepath.Join("~", rest)
	}
	return name
}

// objectionTo finds what stands against one use of one file: the strictest rule or protection that
// the cover does not lift.
func (h *hearing) objectionTo(file disk.File, use command.Use, given cover) finding {
	keys, writes := h.keysOf(file), use == command.Write
	if slices.ContainsFunc(keys, h.places.private.holds) {
		return about(core.Deny, h.show(file.Real), core.Say("policy.private"))
	}
	for _, list := range h.prohibitions() {
		matched, isRuled := list.matchingPath(writes, keys...)
		if !isRuled && writes && list.verdict == core.Deny && file.Exists {
			// An edit shows what it replaces.
			matched, isRuled = list.matchingPath(false, keys...)
		}
		var reason core.Phrase
		if list.verdict == core.Serious && !isRuled {
			reason = h.protection(keys, file, use)
		}
		switch {
		case !isRuled && reason.IsZero(), given.lifts(list.verdict):
		case list.verdict == core.Serious && h.isSpelledOut(keys, use):
		case isRuled:
			return byRule(list.verdict, h.show(file.Real), matched)
		default:
			return about(core.Serious, h.show(file.Real), reason)
		}
	}
	return finding{}
}

// isSpelledOut reports whether an exact rule allows this use. One for edits never reaches through a link.
func (h *hearing) isSpelledOut(keys []string, use command.Use) bool {
	mayWrite := use == command.Write || use == command.Mention && h.places.steers(keys[0])
	return h.allow.spellsPath(true, keys[0]) || !mayWrite && h.allow.spellsPath(false, keys...)
}

// protection gives the reason why a use of a file is serious whatever the rules are, if it is.
func (h *hearing) protection(keys []string, file disk.File, use command.Use) core.Phrase {
	for _, key := range keys {
		switch {
		case h.places.holdsSecret(key, file):
			return core.Say("policy.secret")
		case use == command.Write && (h.places.steers(key) || h.places.system.holds(key)):
			return core.Say("policy.steering")
		case use == command.Mention && h.places.steers(key) && (!file.IsDir || !isProtectedName(filepath.Base(key))):
			// A whole folder such as .git is mostly named in order to leave it out.
			return core.Say("policy.may_steer")
		}
	}
	return core.Phrase{}
}

// objectionToRemoval is for deleting or moving a file, or a folder with all that it holds.
func (h *hearing) objectionToRemoval(file disk.File, use command.Use, given cover) (objection finding) {
	key := h.anchors.Case.Key(file.Real)
	if reason := h.places.lossOf(key, use); !reason.IsZero() && !given.lifts(core.Serious) {
		objection = about(core.Serious, h.show(file.Real), reason)
	}
	if use == command.Thin {
		return objection
	}
	objection = objection.or(h.objectionTo(file, command.Write, given))
	if use == command.Move {
		// Under its new name, no rule would keep the file from being read.
		objection = objection.or(h.objectionTo(file, command.Read, given)).or(h.ruledFileBelow(file, false, given))
	}
	if h.isInJob(file.Real) {
		objection = objection.or(h.ruledFileBelow(file, true, given))
	}
	return objection
}

// ruledFileBelow finds the strictest rule against reading or changing something within a folder.
func (h *hearing) ruledFileBelow(dir disk.File, writes bool, given cover) (objection finding) {
	for _, list := range h.prohibitions() {
		if !dir.IsDir || len(list.paths(writes)) == 0 || given.lifts(list.verdict) || objection.stands() {
			continue
		}
		// A folder too big to walk is judged by what was seen of it.
		_ = disk.Walk{}.Run(dir.Real, func(entry disk.Entry) error {
			if matched, ok := list.matchingPath(writes, h.anchors.Case.Key(entry.Real)); ok {
				objection = byRule(list.verdict, h.show(entry.Real), matched)
				return filepath.SkipAll
			}
			return nil
		})
	}
	return objection
}

// judgeWrite judges an edit or a redirection, which needs a rule or a grant for the file itself.
func (h *hearing) judgeWrite(text string, file disk.File, given cover) {
	if h.object(text, h.objectionTo(file, command.Write, given)) {
		return
	}
	key := h.anchors.Case.Key(file.Real)
	if given.strength == uncovered {
		given = h.coverBy(func(l *ruleList) (core.Rule, bool) { return l.matchingPath(true, key) })
	}
	if given.strength == uncovered && slices.ContainsFunc(h.permits, func(saved core.GrantScope) bool {
		return slices.ContainsFunc(saved.Paths, func(name string) bool { return h.anchors.Case.Key(name) == key })
	}) {
		given.strength = granted
	}
	switch {
	case given.strength > uncovered:
		h.add(given.allows(text))
	case h.isInJob(file.Real):
		h.add(found(core.Ask, text, core.Say("policy.write").With("Part", brief(h.show(file.Real)))))
	default:
		h.add(found(core.Ask, text, core.Say("policy.write_outside").With("Part", brief(h.show(file.Real)))))
	}
}
