package policy

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/system/paths"
)

const (
	// maxNarrowRule is the length of the longest rule that still reads at a glance.
	maxNarrowRule = 80
	// maxFolders is how many of the folders above a file get a rule.
	maxFolders = 3
	// maxNarrowCommand bounds the commands that get a rule, since each rule has its command evaluated again.
	maxNarrowCommand = 8 << 10
)

// These leave out whatever a rule would read as a wildcard, and letters that could pass for others. A hidden folder
// usually holds settings, and so is no plain one.
var (
	plainFolder = core.LazyRegexp(`^\w[\w.-]*$`)
	plainHost   = core.LazyRegexp(`^([a-z0-9][a-z0-9-]*\.)+[a-z][a-z0-9-]*$`)
)

// NarrowRules proposes allow rules for an action that was asked, and for others like it, the narrowest first. asked is
// the action's evaluation. A rule may leave another part of the action uncovered, so try each before offering it.
func (p *Policy) NarrowRules(action core.Action, asked core.Evaluation) (rules []string) {
	if asked.Verdict != core.Ask || asked.Grant == nil || len(action.Command) > maxNarrowCommand {
		return nil
	}
	switch rule.Family(action.Tool) {
	case core.ToolBash:
		first, _ := firstAsked(p.newEvaluator(action).trace.Operations, asked.Parts)
		for _, beginning := range command.Subcommands(allowWords(first)) {
			rules = append(rules, core.ToolBash+"("+beginning+":*)")
		}
	case core.ToolEdit:
		for _, folder := range p.foldersAbove(asked.Grant.Paths) {
			rules = append(rules, core.ToolEdit+"("+folder+"/**)")
		}
	case core.ToolWebFetch:
		if host := publicHostOf(action.URL); host != "" {
			rules = []string{core.ToolWebFetch + "(domain:" + host + ")"}
		}
	case core.ToolWebSearch:
		rules = []string{core.ToolWebSearch}
	}
	return slices.DeleteFunc(rules, func(text string) bool {
		return len(text) > maxNarrowRule || CheckRule(text) != nil ||
			len(Warnings(core.Rules{Allow: []core.Rule{{Text: text}}})) > 0
	})
}

// firstAsked finds the first command that lacks a rule. Any rule for the whole script must cover that one.
func firstAsked(ops []shell.Operation, parts []core.EvaluatedPart) (shell.Operation, bool) {
	for _, op := range ops {
		isAsked := func(part core.EvaluatedPart) bool { return part.Verdict == core.Ask && part.Text == op.Text }
		if op.Kind == shell.Command && slices.ContainsFunc(parts, isAsked) {
			return op, true
		}
		if inner, found := firstAsked(op.Children, parts); found {
			return inner, true
		}
	}
	return shell.Operation{}, false
}

// foldersAbove gives the folders that hold the first of some files, relative to the job's and the deepest first. It
// never gives the job's own folder, one outside it, or one that holds the home folder.
func (p *Policy) foldersAbove(files []string) (folders []string) {
	if len(files) == 0 {
		return nil
	}
	job := p.copy.InOriginal(p.anchors.Dir)
	relative, err := filepath.Rel(job, filepath.Dir(files[0]))
	if err != nil {
		return nil
	}
	names := strings.Split(filepath.ToSlash(relative), "/")
	for depth, name := range names[:min(len(names), maxFolders)] {
		if !plainFolder().MatchString(name) {
			break
		}
		folder := strings.Join(names[:depth+1], "/")
		if !paths.Within(p.anchors.Case.Key(filepath.Join(job, folder)), p.anchors.Case.Key(p.anchors.Home)) {
			folders = slices.Insert(folders, 0, folder)
		}
	}
	return folders
}

// publicHostOf gives the name of an address's host, if that is a public one.
func publicHostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := strings.ToLower(parsed.Hostname())
	if !plainHost().MatchString(host) || !isPublicHost(host) {
		return ""
	}
	return host
}
