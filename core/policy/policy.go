package policy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// Scope is everything that the verdicts of one run depend on.
type Scope struct {
	// Dir is the job's folder, and Home the user's. They default to those of this process.
	Dir, Home string
	// Copy is the private copy that Dir is in.
	Copy      core.CopyPlace
	Rules     core.Rules
	Grants    []core.Grant
	Protected core.ProtectedPaths
	// OwnersCommands, if set, gives those of the config that run with the owner's rights. A change to their scripts is
	// sensitive.
	OwnersCommands func() []core.Action
	// Secrets, if set, gives those of the config. A change that adds one is sensitive, whatever the rules allow.
	Secrets func() []string
	Setup   core.AgentSetup
	// NativeDenyHolds says that the agent's Grep tool itself skips the files that NativeDeny names, as Claude Code's
	// does. Otherwise a Grep that would reach one is refused.
	NativeDenyHolds bool
	// Sandbox is the zero value for a run that has none.
	Sandbox core.SandboxView
	// Reach is what the run's sandbox was built with. Without it, that is taken to be the policy's own Reach.
	Reach *core.Reach
	// OthersWork lists the uncommitted files that are not the run's own, as git names them. Without it, all that are
	// uncommitted at the time count.
	OthersWork func() (names []string, known bool)
	// OwnRepos gives the result of FindOwnRepos from before the run, which could add remotes. Without it, they are
	// found when they are first needed.
	OwnRepos func() []string
}

// Policy evaluates the actions of one run.
type Policy struct {
	// dir and home are the folders as they were given, and anchors has their real paths.
	scope     Scope
	dir, home string
	anchors   rule.Anchors

	allow, ask, serious, deny ruleList
	// grantedRules are the grants that the owner wrote as rules, and exactGrants those saved for one action.
	grantedRules ruleList
	exactGrants  []core.GrantScope
	// exactBans are the single actions to which the owner has said "never".
	exactBans []core.GrantScope

	places places
	copy   privateCopy
	// sensitive is computed on first use, because it starts git.
	sensitive func() *sensitiveFiles
	secrets   func() []string
	// native is computed on first use, because it walks the job's folder.
	native          func() nativeRules
	nativeDenyHolds bool
	tracked         disk.TrackedFiles

	ownRepos func() []string

	sandbox    sandboxed
	othersWork func() ([]string, bool)
	// local is the allowance that the rule Local gives. It is zero unless that rule is in force.
	local allowance

	troubles []core.Phrase
}

// CheckRule checks that a text is exactly one rule. The error names the fix.
func CheckRule(text string) error {
	texts, err := rule.Split(text)
	switch {
	case err != nil:
		return err
	case texts[0] != strings.TrimSpace(text):
		return core.Say("config.one_rule").With("Fix", texts[0])
	}
	return nil
}

// New prepares the policy of one run. It fails on a faulty rule in Scope.Rules. A faulty rule in the
// agent's own settings makes every use of its tool a request, and a faulty grant covers nothing. Troubles names both.
func New(scope Scope) (*Policy, error) {
	dir, err := filepath.Abs(scope.Dir)
	if err != nil {
		return nil, err
	}
	if scope.Home == "" {
		scope.Home, err = os.UserHomeDir()
		if err != nil {
			return nil, err
		}
	}
	p := &Policy{
		scope: scope, dir: dir, home: scope.Home, nativeDenyHolds: scope.NativeDenyHolds, secrets: scope.Secrets,
	}
	p.anchors = rule.Anchors{Dir: disk.Real(dir), Home: disk.Real(scope.Home), Case: caseOf(dir)}
	p.anchors.Copy = disk.CopyAt(scope.Copy)
	p.places, p.copy = newPlaces(scope, p.anchors), newPrivateCopy(scope, p.anchors)
	p.sensitive = sync.OnceValue(func() *sensitiveFiles { return p.findSensitiveFiles(scope.OwnersCommands) })
	p.native, p.ownRepos = sync.OnceValue(p.findNativeRules), scope.OwnRepos
	if p.ownRepos == nil {
		p.ownRepos = sync.OnceValue(func() []string { return FindOwnRepos(p.copy.InOriginal(dir)) })
	}
	p.allow.allows, p.grantedRules.allows = true, true

	faults := errors.Join(
		p.allow.add(p.anchors, scope.Rules.Allow...), p.ask.add(p.anchors, scope.Rules.Ask...),
		p.serious.add(p.anchors, scope.Rules.Serious...), p.deny.add(p.anchors, scope.Rules.Deny...))
	if faults != nil {
		return nil, faults
	}
	p.addAgentRules(&p.ask, scope.Setup.Rules.Ask)
	p.addAgentRules(&p.serious, scope.Setup.Rules.Serious)
	p.addAgentRules(&p.deny, scope.Setup.Rules.Deny)
	for _, grant := range scope.Grants {
		p.addGrant(grant)
	}
	p.sandbox = p.newSandboxed(scope)
	p.local = p.findLocal()
	if p.othersWork = scope.OthersWork; p.othersWork == nil {
		p.othersWork = p.uncommittedNow
	}
	return p, nil
}

// Dir is the real path of the job's folder.
func (p *Policy) Dir() string { return p.anchors.Dir }

// Troubles names the grants, and the rules in the agent's own settings, that could not be understood.
func (p *Policy) Troubles() []core.Phrase { return p.troubles }

// UnreadableRules names the rules in an agent's own settings that cannot be understood, each with its file and the fix.
func UnreadableRules(rules core.Rules) []core.Phrase {
	var p Policy
	p.addAgentRules(&p.deny, slices.Concat(rules.Ask, rules.Serious, rules.Deny))
	return p.troubles
}

// caseOf is a variable so that tests can have a file system without case on any machine.
var caseOf = disk.CaseOf

// addAgentRules adds prohibitions from the agent's own settings. One that cannot be parsed makes every use of its
// tool a request, if it names one.
func (p *Policy) addAgentRules(list *ruleList, rules []core.Rule) {
	for _, written := range rules {
		if err := list.add(p.anchors, written); err != nil {
			trouble, whole := core.Say("policy.bad_agent_rule"), rule.WholeTool(written)
			if _, err := rule.Parse(core.Rule{Text: whole.Tool}); err != nil {
				trouble = core.Say("policy.ignored_agent_rule")
			}
			p.troubles = append(p.troubles, trouble.Because(err))
			p.ask.addParsed(p.anchors, whole)
		}
	}
}

// Evaluate gives the verdict on an action. It is safe for concurrent use.
func (p *Policy) Evaluate(action core.Action) (evaluation core.Evaluation) {
	defer func() {
		if fault := recover(); fault != nil {
			evaluation = core.Evaluation{Verdict: core.Deny, Reason: core.Say("policy.failed")}
			evaluation.Fault = fmt.Sprint(fault)
		}
	}()
	return p.evaluate(action)
}
