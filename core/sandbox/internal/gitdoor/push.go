package gitdoor

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/quote"
)

// update is what a push does to one ref of the remote. from is empty for a new ref, and to for a deletion.
type update struct {
	ref, from, to string
	isForced      bool
	// mayForce says that the caller asked for that.
	mayForce bool
}

var (
	// refName refuses what could be read as more than one ref, or as a pattern. Git checks the rest.
	refName = regexp.MustCompile(`^refs/[^\x00-\x20\x7f~^:?*\[\\]+$`)
	// shortBranch is a name that means the same without refs/heads/.
	shortBranch = regexp.MustCompile(`^[^-+@]`)
)

// push judges and carries out a batch of refspecs, and gives each ref's result.
func (h *helper) push(batch []string) (string, error) {
	uploads := h.repo.takeUploads()
	updates, err := h.plan(batch)
	if err != nil {
		return "", err
	}
	// Git leaves it to the helper to reject a push when it lacks the remote's commit.
	isBehind := func(one update) bool { return one.isForced && !one.mayForce }
	behind := slices.DeleteFunc(slices.Clone(updates), func(one update) bool { return !isBehind(one) })
	updates = slices.DeleteFunc(updates, isBehind)
	rejected := report(behind, nil, "fetch first")
	if len(updates) == 0 || len(behind) > 0 && h.option("atomic") == "true" {
		return rejected + report(updates, nil, "atomic push failed"), nil
	}
	reply, err := h.carryOut(updates, uploads)
	return rejected + reply, err
}

func (h *helper) carryOut(updates []update, uploads map[string]string) (string, error) {
	commands := make([]string, len(updates))
	for i, one := range updates {
		commands[i] = h.describe(one)
	}
	isDryRun := h.option("dry-run") == "true"
	refuse := func(why error) (string, error) {
		fmt.Fprintln(h.caller.Stderr, "veglia:", why)
		return report(updates, nil, "refused by Veglia"), nil
	}
	fillGate := sync.OnceValue(func() error {
		if _, err := h.gate.learnHistory(); err != nil {
			return err
		}
		return h.copyObjects(updates)
	})
	var published *core.Outgoing
	if !h.Copy.IsZero() && !isDryRun && h.Doors.Evaluate(h.actionOf(commands)).Verdict != core.Deny {
		err := fillGate()
		if err == nil {
			published, err = h.findOutgoing(updates)
		}
		if err == nil {
			err = h.verify(updates)
		}
		if err != nil {
			h.record(commands, true)
			return refuse(err)
		}
	}
	if err := h.permit(commands, published); err != nil {
		return refuse(err)
	}
	if err := fillGate(); err != nil {
		return "", err
	}
	if !isDryRun {
		if err := h.gate.upload(uploads); err != nil {
			return "", err
		}
	}
	// A failure shows in the results, or in their lack.
	output, _ := h.gate.git("", h.pushArgs(updates)...)
	results := parseResults(output)
	// Only the reasons are masked. A ref's name may hold the name in a URL, which counts as a secret.
	for ref, reason := range results {
		results[ref] = h.gate.masked(reason)
	}
	for i, one := range updates {
		if reason, isKnown := results[one.ref]; isKnown && reason == "" {
			h.record(commands[i:i+1], false)
			if published != nil && len(published.Files) > 0 {
				h.hasPublished.Store(true)
			}
		}
	}
	return report(updates, results, "the push failed"), nil
}

// plan finds what each refspec would do. The remote's side is from the door's own listing.
func (h *helper) plan(batch []string) ([]update, error) {
	updates := make([]update, len(batch))
	var sources strings.Builder
	for i, refspec := range batch {
		at := strings.LastIndexByte(refspec, ':')
		ref := refspec[at+1:]
		if at < 0 || !refName.MatchString(ref) {
			return nil, fmt.Errorf("%q names no ref of the remote", refspec)
		}
		updates[i] = update{ref: ref, from: h.refs[ref], to: strings.TrimPrefix(refspec[:at], "+")}
		updates[i].mayForce = refspec[0] == '+' || slices.Contains(h.options["cas"], ref+":"+h.refs[ref])
		if updates[i].to != "" {
			sources.WriteString(updates[i].to + "\n")
		}
	}
	resolved, err := h.inside(sources.String(), "git", "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	ids := strings.Split(resolved, "\n")
	for i, one := range updates {
		if one.to == "" {
			continue
		}
		if len(ids) == 0 || !objectID.MatchString(ids[0]) {
			return nil, errors.New(one.to + " names no object")
		}
		one.to, ids = ids[0], ids[1:]
		one.isForced = one.from != "" && one.from != one.to &&
			(strings.HasPrefix(one.ref, "refs/tags/") || !h.descends(one.to, one.from))
		updates[i] = one
	}
	return updates, nil
}

// describe writes an update as the command that would do just that, which is what rules are written for.
func (h *helper) describe(one update) string {
	words := []string{"git", "push"}
	switch {
	case one.to == "":
		words = append(words, "--delete")
	case one.isForced:
		words = append(words, "--force")
	}
	name, isBranch := strings.CutPrefix(one.ref, "refs/heads/")
	if !isBranch || !shortBranch.MatchString(name) || name == "HEAD" || strings.HasPrefix(name, "refs/") {
		name = one.ref
	}
	words = append(words, h.gate.address.remote, name)
	if strings.HasPrefix(one.ref, "refs/tags/") && one.to != "" {
		words = append(words, "--tags")
	}
	if h.option("dry-run") == "true" {
		words = append(words, "--dry-run")
	}
	for _, option := range h.options["push-option"] {
		words = append(words, "--push-option="+option)
	}
	return quote.Words(words...)
}

// pushArgs ties each update to both of its ends, so that only what was judged can happen.
func (h *helper) pushArgs(updates []update) []string {
	args := []string{"push", "--porcelain", "--no-verify", "--no-thin"}
	for _, name := range []string{"dry-run", "atomic"} {
		if h.option(name) == "true" {
			args = append(args, "--"+name)
		}
	}
	for _, option := range h.options["push-option"] {
		args = append(args, "--push-option="+option)
	}
	for _, one := range updates {
		args = append(args, "--force-with-lease="+one.ref+":"+one.from)
	}
	args = append(args, "origin")
	for _, one := range updates {
		args = append(args, one.to+":"+one.ref)
	}
	return args
}

// parseResults reads the output of git push --porcelain. It gives why each ref was rejected, or "" if it was not.
func parseResults(output string) map[string]string {
	results := map[string]string{}
	for line := range strings.Lines(output) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 3)
		if len(fields) < 3 {
			continue
		}
		_, ref, _ := strings.Cut(fields[1], ":")
		if results[ref] = ""; fields[0] == "!" {
			_, reason, _ := strings.Cut(fields[2], "(")
			results[ref] = cmp.Or(strings.TrimSuffix(reason, ")"), "rejected")
		}
	}
	return results
}

// report gives the helper's reply to a push. A ref that has no result failed for the reason given.
func report(updates []update, results map[string]string, otherwise string) string {
	var reply strings.Builder
	for _, one := range updates {
		if reason, isKnown := results[one.ref]; isKnown && reason == "" {
			reply.WriteString("ok " + one.ref + "\n")
		} else {
			reply.WriteString("error " + one.ref + " " + cmp.Or(reason, otherwise) + "\n")
		}
	}
	return reply.String()
}
