package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/shell"
)

// evaluateFiles checks each file that a command uses, and each of its searches, against the rules and the protected
// files.
func (e *evaluator) evaluateFiles(op shell.Operation, allowed allowance) {
	checker := e
	if isGit(op) && op.ReadOnly {
		// git reads a file from its history, where the sandbox cannot hide it.
		checker = e.withoutLocal()
	}
	var removed []disk.File
	for i, access := range op.Files {
		if i > 0 && access == op.Files[i-1] {
			continue
		}
		isGuess := access.Use == command.MayUse || access.Use == command.MayRead
		files, fromList, known := e.possibleFiles(op.Dir, access.Path)
		switch {
		case !known && !isGuess:
			e.addUnknown(op.Text, allowed)
		case fromList && access.Use == command.Read && e.underLocal:
		case fromList && access.Use == command.Read:
			e.evaluateFileList(op.Text, files, "leave it out of the list of files", allowed)
		default:
			for _, file := range files {
				e.addFileFinding(op.Text, checker.checkAccess(access, file, allowed))
			}
		}
		if access.Use == command.Remove {
			removed = append(removed, files...)
		}
	}
	if e.emptiesJob(removed) && !allowed.overrides(core.Serious) {
		e.add(findingAbout(core.Serious, op.Text, core.Say("policy.empties_folder")))
	}
	for _, search := range op.Searches {
		e.evaluateSearch(op.Text, op.Dir, search, allowed)
	}
}

// checkAccess checks one file that an access may name.
func (e *evaluator) checkAccess(access command.Access, file disk.File, allowed allowance) finding {
	switch access.Use {
	case command.MayRead, command.MayUse:
		// We only guess that this word is a path. If no such file exists, it counts only when it looks like one.
		looksLikePath := strings.Contains(access.Path, "/") ||
			access.Use == command.MayUse && isProtectedName(access.Path)
		isTextOrURL := strings.ContainsAny(access.Path, " \n") || strings.Contains(access.Path, "://")
		if !file.Exists && (!looksLikePath || isTextOrURL) {
			return finding{}
		}
	case command.Remove, command.Move, command.RemoveSome:
		return e.checkRemoval(file, access.Use, allowed)
	default:
	}
	return e.checkUse(file, access.Use, allowed)
}

// checkUse gives the finding of the strictest rule or protection that applies to one use of one file, and that the
// allowance does not override. The finding's text is the file's path.
func (e *evaluator) checkUse(file disk.File, use command.Use, allowed allowance) finding {
	keys, writes := e.keysOf(file), use == command.Write
	if slices.ContainsFunc(keys, e.places.isPrivate) {
		if refusal := e.checkBesideCopy(file); refusal.isSet() {
			return refusal
		}
		return findingAbout(core.Deny, e.displayPath(file.Real), core.Say("policy.private"))
	}
	if refusal := e.checkOwnersCheckout(file, use, allowed); refusal.isSet() {
		return refusal
	}
	for _, list := range e.prohibitions() {
		matched, hasRule := list.matchingPath(writes, keys...)
		if !hasRule && writes && list.verdict == core.Deny && file.Exists {
			// An edit shows the text that it replaces, so a file that may not be read may not be edited either.
			matched, hasRule = list.matchingPath(false, keys...)
		}
		var reason core.Phrase
		if list.verdict == core.Serious && !hasRule {
			reason = e.protectionReason(keys, file, use)
			if !reason.IsZero() && e.underLocal && !e.needsProtection(keys, file, use) {
				reason = core.Phrase{}
			}
		}
		switch {
		case !hasRule && reason.IsZero(), allowed.overrides(list.verdict):
		case list.verdict == core.Serious && e.hasExactRule(keys, use):
		case hasRule:
			return ruleFinding(list.verdict, e.displayPath(file.Real), matched)
		default:
			return findingAbout(core.Serious, e.displayPath(file.Real), reason)
		}
	}
	return finding{}
}

// hasExactRule reports whether an allow rule without wildcards names this file, which overrides what is serious about
// it. An Edit rule must name the real path, and not a link to it. A Read rule is not enough where the file may be
// written.
func (e *evaluator) hasExactRule(keys []string, use command.Use) bool {
	mayWrite := use == command.Write || use == command.MayUse && e.places.isSteering(keys[0])
	return e.allow.namesExactly(true, keys[0]) || !mayWrite && e.allow.namesExactly(false, keys...)
}

// protectionReason gives the reason why a use of a file is serious without any rule, or the zero phrase.
func (e *evaluator) protectionReason(keys []string, file disk.File, use command.Use) core.Phrase {
	for _, key := range keys {
		switch {
		case e.places.isSecret(key, file):
			return core.Say("policy.secret")
		case e.isLeftToLanding(key, file):
		case use == command.Write && (e.places.isSteering(key) || e.places.isSystem(key)):
			return core.Say("policy.steering")
		case use == command.MayUse && e.places.isSteering(key):
			// A whole folder such as .git does not count, since it is mostly named in order to exclude it.
			if !file.IsDir || !isProtectedName(filepath.Base(key)) {
				return core.Say("policy.may_steer")
			}
		}
	}
	return core.Phrase{}
}

// evaluateWrite evaluates a file that an edit or a redirection writes. Unless the action already has an allowance, it
// needs an Edit rule or a grant for that file.
func (e *evaluator) evaluateWrite(text string, file disk.File, allowed allowance) {
	if e.addFileFinding(text, e.checkUse(file, command.Write, allowed)) {
		return
	}
	key := e.anchors.Case.Key(file.Real)
	if allowed.level == levelNone {
		allowed = e.findAllowance(func(l *ruleList) (core.Rule, bool) { return l.matchingPath(true, key) })
	}
	if allowed.level == levelNone && e.hasEditGrant(key) {
		allowed.level = levelGranted
	}
	if allowed.level == levelNone && e.underLocal && (e.action.Tool == core.ToolBash || e.toolWritesInside(file)) {
		allowed = e.local
	}

	if allowed.level > levelNone {
		e.add(allowed.allows(text))
		return
	}
	reason := core.Say("policy.write_outside")
	if e.isInJob(file.Real) {
		reason = core.Say("policy.write")
	}
	e.add(newFinding(core.Ask, text, reason.With("Part", oneLine(e.displayPath(file.Real)))))
}
