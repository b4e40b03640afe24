package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// howToGoOutside ends each piece of advice about what cannot be done in the sandbox.
const howToGoOutside = "If the task needs that, use Veglia's outside tool, which asks the owner."

// judgeCommandInSandbox chooses where a command runs, and gives the verdict on running it there.
func (e *evaluator) judgeCommandInSandbox() core.Evaluation {
	found := e.survey()
	isLocal := e.hasLocal() && e.action.Listed == ""
	// A command of the run list runs the agents' code unasked, so only a rule lets it out.
	mayAsk := e.action.Listed != core.ListedPlain
	switch {
	case found.isPlainRead() && len(found.unseen)+len(found.guarded) > 0:
		e.judge()
		found.judgeHiddenReads()
		evaluation := e.evaluation()
		// Under Local nobody is asked about a secret that the command could as well not find.
		if !isLocal || evaluation.Verdict == core.Allow || evaluation.Verdict == core.Deny ||
			e.deciding.Rule.Text != "" {
			evaluation.Needs = found.readingNeeds()
			return evaluation
		}
	case !found.named && e.action.Listed == "" && slices.ContainsFunc(found.lost, e.sandbox.isMachineTemp):
		e.judge()
		e.refuseMachineTemp(oneLine(e.action.Command))
		return e.evaluation()
	case found.named, mayAsk && (found.publishes || !isLocal && len(found.wantsRights) > 0):
		return e.judgeOutside()
	}
	if len(found.unseen) > 0 {
		// A cd to a folder that the sandbox lacks fails, and the commands after it run where they were.
		e.follow(func(dir string) bool { return e.sandbox.access(e.anchors.Case.Key(dir)) < core.Readable })
	}
	e.underLocal = isLocal
	evaluation := e.judge()
	if !isLocal && len(found.lost) > 0 && (evaluation.Verdict == core.Ask || evaluation.Verdict == core.Serious) {
		// The owner would be asked about a write that changes nothing of theirs.
		return e.judgeOutside()
	}
	evaluation.Needs = found.insideNeeds()
	return evaluation
}

// isOnlyHidden reports whether the sandbox hides a file for a reason that its name and the rules do not give, such as
// its mode.
func (e *evaluator) isOnlyHidden(file disk.File) bool {
	key := e.anchors.Case.Key(file.Real)
	return file.Exists && e.sandbox.access(key) == core.Hidden && e.sandbox.isPresent(key) &&
		!e.checkUse(file, command.Read, allowance{}).isSet()
}

func (e *evaluator) addHiddenRead(text string, file disk.File) {
	e.addFileFinding(text, findingAbout(core.Serious, e.displayPath(file.Real), core.Say("policy.secret")))
}

// staysHidden reports whether such a file is one of many in a list, which is not worth a request.
func (s *survey) staysHidden(use fileUse) bool {
	return use.inSearch && !use.file.IsDir && s.isOnlyHidden(use.file)
}

// judgeHiddenReads gives a verdict on each hidden file that a plain read would be shown, and that has none yet.
func (s *survey) judgeHiddenReads() {
	for _, use := range s.guarded {
		if s.isOnlyHidden(use.file) && !s.staysHidden(use) && !use.allowed.overrides(core.Serious) {
			s.addHiddenRead(oneLine(s.action.Command), use.file)
		}
	}
}

func (s *survey) readingNeeds() core.Needs {
	needs := core.Needs{Place: core.ReadOutside}
	files := slices.Clone(s.unseen)
	for _, use := range s.guarded {
		if !s.staysHidden(use) {
			files = append(files, use.file)
		}
	}
	for _, file := range slices.DeleteFunc(files, s.isNeverShown) {
		addRead(&needs, file)
	}
	return needs
}

// isNeverShown reports whether a file is Veglia's or the agent's login, which no rule or answer shows to a command.
func (s *survey) isNeverShown(file disk.File) bool {
	key := s.anchors.Case.Key(file.Real)
	return s.places.isPrivate(key) || s.places.isLogin(key)
}

func addRead(needs *core.Needs, file disk.File) {
	if !slices.Contains(needs.Reads, file.Real) {
		needs.Reads = append(needs.Reads, file.Real)
	}
	needs.Links = core.Unique(append(needs.Links, file.Links...))
}

// insideNeeds uncovers the guarded files that the verdict is about, and tells the agent of all that stays out of reach.
func (s *survey) insideNeeds() (needs core.Needs) {
	var hidden, frozen []string
	for _, use := range s.guarded {
		isHidden := s.sandbox.access(s.anchors.Case.Key(use.file.Real)) == core.Hidden
		switch {
		case s.isInVerdict(use) && isHidden && !writes(use.access.Use):
			needs.Reads = core.Unique(append(needs.Reads, use.file.Real))
		case s.isInVerdict(use):
			needs.Writes = core.Unique(append(needs.Writes, use.file.Real))
		case isHidden && use.file.Exists:
			hidden = append(hidden, use.file.Real)
		case writes(use.access.Use):
			frozen = append(frozen, use.file.Real)
		}
	}
	var unseen, commands []string
	for _, file := range s.unseen {
		if s.withoutLocal().checkUse(file, command.Read, allowance{}).isSet() {
			hidden = append(hidden, file.Real)
		} else {
			unseen = append(unseen, file.Real)
		}
	}
	for _, op := range s.wantsRights {
		if op.Danger != "" {
			commands = append(commands, oneLine(op.Text))
		}
	}
	needs.Hint = sentenceOn(unseen, "The sandbox does not show %s to this command. Read it by that path with your "+
		"file tool, or in a command that does nothing but read (cat, ls, grep, sed -n) and leaves the job's "+
		"folder alone. That needs no approval. ") +
		sentenceOn(frozen, "Commands cannot change %s in the sandbox. An edit with your file tool asks the owner. ")
	if beyond := sentenceOn(hidden, "The sandbox hides %s. ") +
		sentenceOn(s.lost, "The sandbox keeps commands from changing the owner's %s. ") +
		sentenceOn(commands, "In the sandbox, `%s` has none of the owner's rights or settings. "); beyond != "" {
		needs.Hint += beyond + howToGoOutside
	}
	needs.Hint = strings.TrimSpace(needs.Hint)
	return needs
}

// isInVerdict reports whether the owner allows the use of a guarded file by allowing the command: either the request
// is about that file, or they wrote the very command.
func (s *survey) isInVerdict(use fileUse) bool {
	if s.underLocal && use.inSearch || s.isNeverShown(use.file) {
		return false
	}
	checker := s.evaluator
	if use.allowed.level >= levelExact {
		checker = s.withoutLocal()
	}
	return checker.checkAccess(use.access, use.file, allowance{}).isSet()
}

// sentenceOn fills a sentence with the first few of some names. With none it gives "".
func sentenceOn(names []string, sentence string) string {
	if names = core.Unique(names); len(names) == 0 {
		return ""
	}
	if len(names) > maxHits {
		names = append(names[:maxHits], "…")
	}
	return fmt.Sprintf(sentence, strings.Join(names, ", "))
}

// judgeToolInSandbox gives the verdict on a tool other than the shell, and the files that it must be shown.
func (e *evaluator) judgeToolInSandbox() core.Evaluation {
	family := rule.Family(e.action.Tool)
	e.underLocal = e.hasLocal() && family == core.ToolEdit && e.action.Command == ""
	e.judge()
	names := e.action.Paths
	if len(names) == 0 && family == core.ToolRead {
		names = []string{"."}
	}
	var needs core.Needs
	for _, name := range names {
		file := e.resolve(e.realDir, name)
		key := e.anchors.Case.Key(file.Real)
		switch access := e.sandbox.access(key); {
		case e.places.isPrivate(key):
		case family == core.ToolRead && access < core.Readable && file.Exists && key != e.sandbox.view.Temp:
			e.addToolRead(&needs, name, file)
		case family != core.ToolEdit, access == core.Writable, e.sandbox.isScratch(key):
		case e.sandbox.isMachineTemp(key):
			e.refuseMachineTemp(name)
		case e.sandbox.editsAsCommand && !e.sandbox.mayBeRunsWork(key):
			e.refuseEditOutside(name, file)
		default:
			needs.Writes = append(needs.Writes, file.Real)
			needs.Links = append(needs.Links, file.Links...)
		}
	}
	evaluation := e.evaluation()
	evaluation.Needs = needs
	return evaluation
}

// addToolRead has a file tool shown a file that commands cannot read.
func (e *evaluator) addToolRead(needs *core.Needs, name string, file disk.File) {
	onlyLists := e.action.Tool == core.ToolGlob || e.action.Tool == "LS"
	if onlyLists && e.sandbox.access(e.anchors.Case.Key(file.Real)) == core.Hidden {
		// It is not asked about a hidden file.
		return
	}
	// The agent's own box has its folders, in which it keeps long outputs for its file tool.
	isAgents := func(folder string) bool { return paths.Within(disk.Real(folder), file.Real) }
	if e.isOnlyHidden(file) && !slices.ContainsFunc(e.sandbox.agentFolders, isAgents) {
		e.addHiddenRead(name, file)
	}
	addRead(needs, file)
}

// refuseMachineTemp keeps a scratch file from becoming a request to leave the sandbox.
func (e *evaluator) refuseMachineTemp(text string) {
	refusal := findingAbout(core.Deny, text, core.Say("policy.machine_temp"))
	refusal.advice = "This was not done: /tmp is outside this sandbox. Nobody needs to be asked: use the folder that " +
		"$TMPDIR names, or the job's folder, and try again."
	e.add(refusal)
}

// refuseEditOutside is for an agent whose edits are made in the command box, which cannot be shown more.
func (e *evaluator) refuseEditOutside(name string, file disk.File) {
	refusal := findingAbout(core.Deny, e.displayPath(file.Real), core.Say("policy.edit_outside"))
	refusal.Text = name
	refusal.advice = "This was not done: your edits cannot reach " + file.Real + ", which is outside the sandbox. " +
		howToGoOutside
	e.add(refusal)
}
