package config

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// The values of a job's checkout key.
const (
	privateCheckout = "private"
	sharedCheckout  = "shared"
)

var (
	// checkoutWords and landWords have, for each choice, the words that are likely to be typed for it.
	checkoutWords = []choiceWords{
		{privateCheckout, "worktree copy clone isolated own on true yes"},
		{sharedCheckout, "inplace live direct same off false no none"},
	}
	landWords = []choiceWords{
		{string(core.LandReview), "none never off false no manual wait ask hold"},
		{string(core.LandMerge), "commit local rebase"},
		{string(core.LandPush), "publish remote"},
		{string(core.LandPR), "pullrequest mergerequest mr openpr propose"},
	}

	// refPrefix begins a name that git takes for a ref, but that is no local branch's.
	refPrefix = core.LazyRegexp(`^(?:refs/heads/|(?:refs/)?(?:remotes/)?origin/)`)
	// notRelative begins a path that is absolute on some system.
	notRelative = core.LazyRegexp(`^(?:[/\\]|~(?:/|$)|[A-Za-z]:|\$\{?\w)`)
)

// readCopy reads the keys about a job's private copy. A job made only of commands has none unless it uses one of them.
func (l *loader) readCopy(s section, job *core.Job) core.CopySettings {
	checkout := s.get("checkout").choiceAmong(checkoutWords)
	settings := core.CopySettings{
		Branch: s.get("branch").branch(),
		Borrow: l.readBorrow(s.get("borrow"), job),
		Setup:  s.get("setup").script(),
		Verify: s.get("verify").script(),
		Land:   core.LandMode(s.get("land").choiceAmong(landWords)),
	}
	if checkout == sharedCheckout {
		for _, field := range s.fields {
			if field.isSet() && field.key != "checkout" && slices.Contains(copyKeys, field.key) {
				field.fail(core.Say("config.needs_copy"))
			}
		}
		return core.CopySettings{}
	}
	settings.IsRequired = checkout != "" || settings.Branch != "" || settings.Setup != "" || settings.Verify != "" ||
		settings.Land != ""
	if job.HasOnlyCommands() && !settings.IsRequired && settings.Borrow == nil {
		return core.CopySettings{}
	}
	settings.Private = true
	if settings.Land == "" {
		settings.Land = defaultLand(job)
	}
	return settings
}

// defaultLand is review where Local allows the work as a whole. Otherwise each edit was allowed for the job's folder.
func defaultLand(job *core.Job) core.LandMode {
	for _, step := range job.Steps {
		if slices.ContainsFunc(step.Rules.Allow, isLocal) {
			return core.LandReview
		}
	}
	return core.LandMerge
}

func (v value) branch() string {
	name := v.text()
	switch {
	case name == "":
	case !git.IsRefName(name):
		v.fail(core.Say("config.bad_branch").With("Name", quotable(name)))
	case refPrefix().MatchString(name):
		v.fail(core.Say("config.not_local_branch").With("Fix", refPrefix().ReplaceAllString(name, "")))
	}
	return name
}

// readBorrow gives nil for the default, and an empty list for none.
func (l *loader) readBorrow(v value, job *core.Job) []string {
	if !v.isSet() {
		return nil
	}
	borrowed := []string{}
	for _, item := range v.orNone().itemsAsTyped() {
		typed := []string{item.text()}
		if isPlain(item.node) {
			typed = strings.Split(typed[0], ", ")
		}
		for _, one := range typed {
			cleaned := path.Clean(filepath.ToSlash(one))
			switch {
			case notRelative().MatchString(one):
				item.fail(core.Say("config.borrow_absolute"))
			case l.leavesCheckout(job, cleaned):
				item.fail(core.Say("config.borrow_outside").With("Path", one))
			case path.Base(cleaned) == "." || path.Base(cleaned) == ".." ||
				slices.Contains(strings.Split(strings.ToLower(cleaned), "/"), ".git"):
				item.fail(core.Say("config.borrow_whole").With("Path", one))
			case !slices.Contains(borrowed, cleaned):
				borrowed = append(borrowed, cleaned)
			}
		}
	}
	return borrowed
}

// leavesCheckout reports whether a clean path from a job's folder is known to end outside its checkout. That cannot be
// known of a folder that is missing, or on another machine.
func (l *loader) leavesCheckout(job *core.Job, relative string) bool {
	if filepath.IsLocal(relative) || !l.config.MayRunHere(job) {
		return false
	}
	dir, err := filepath.EvalSymlinks(job.Dir)
	if os.IsNotExist(err) {
		return false
	}
	top := l.checkoutTop(job.Dir)
	return top == "" || !paths.Within(top, filepath.Join(dir, relative))
}

// checkoutTop is the top folder of the git checkout that a folder is in. It is empty if there is none.
func (l *loader) checkoutTop(dir string) string {
	top, _ := l.checkouts.get(dir, func() (string, error) {
		repo, err := git.Open(dir)
		if err != nil {
			return "", err
		}
		return repo.Root, nil
	})
	return top
}
