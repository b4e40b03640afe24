package landing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/forge/site"
	"github.com/veglia-bot/veglia/core/system/git"
)

// remote is where the change's branch is pushed.
type remote struct {
	*landing
	name string
	// pushURL is set if pushes go elsewhere than fetches do.
	pushURL string
	// url is what the forge is found by.
	url string
}

// push is one try to move a branch of the remote.
type push struct {
	Branch string `json:"branch"`
	// From is empty for a new branch.
	From string `json:"from,omitempty"`
	To   string `json:"to"`
	// Landed is where the change is if the push arrives.
	Landed core.Landed `json:"landed"`
}

func (l *landing) openRemote(ctx context.Context) (remote, error) {
	r := remote{landing: l, name: l.Order.Revision.Remote}
	urls := l.repo.settings.Values("remote." + r.name + ".url")
	if urls == nil || strings.HasPrefix(r.name, "-") {
		return r, core.Say("landing.no_remote").With("Remote", r.name).With("Dir", l.repo.checkout.Root)
	}
	ctx = context.WithoutCancel(ctx)
	fetchURL, err := l.repo.Line(ctx, "remote", "get-url", r.name)
	if err != nil {
		return r, err
	}
	pushURL, err := l.repo.Line(ctx, "remote", "get-url", "--push", r.name)
	if err != nil {
		return r, err
	}
	if pushURL != fetchURL {
		r.pushURL = pushURL
	}
	r.url, err = forge.RemoteURL(ctx, l.repo.Trusted, r.name)
	return r, err
}

// call runs a command of git that reaches the remote.
func (r remote) call(ctx context.Context, limit time.Duration, input string, args ...string) (string, error) {
	ctx, cancel := within(ctx, limit)
	defer cancel()
	return r.repo.With("VEGLIA_PUSH_URL="+r.pushURL).Output(ctx, input, args...)
}

// read runs fetch or ls-remote on the repository that pushes go to.
func (r remote) read(ctx context.Context, command []string, refspecs ...string) (string, error) {
	name := r.name
	if r.pushURL != "" {
		// The URL may hold a token, so it stays off the command line.
		name = "veglia-push"
		command = append([]string{"--config-env", "remote." + name + ".url=VEGLIA_PUSH_URL"}, command...)
	}
	return r.call(ctx, r.limits.fetch, "", slices.Concat(command, []string{name}, refspecs)...)
}

func (r remote) unreachable(err error) error {
	return core.Say("landing.not_fetched").With("Remote", r.name).Because(err)
}

// fetch gives the tip of one of the remote's branches, which is empty if there is no such branch.
func (r remote) fetch(ctx context.Context, branch string) (string, error) {
	ref, err := branchRef(branch)
	if err != nil {
		return "", err
	}
	if err := r.ensureRecord(); err != nil {
		return "", err
	}
	fetched := r.keptRef(keptFetched)
	// With an empty refmap the tracking ref stays, on which the owner's own --force-with-lease relies.
	command := []string{
		"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=",
	}
	_, err = r.read(ctx, command, "+"+ref+":"+fetched)
	if failure, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failure.Said, "couldn't find remote ref") {
		return "", nil
	} else if err != nil {
		return "", r.unreachable(err)
	}
	return r.repo.tipOf(ctx, fetched)
}

// branches gives the tips of all the remote's branches, by name. It fetches none of them.
func (r remote) branches(ctx context.Context) (map[string]string, error) {
	listing, err := r.read(ctx, []string{"ls-remote", "--heads"})
	if err != nil {
		return nil, r.unreachable(err)
	}
	tips := map[string]string{}
	for line := range strings.Lines(listing) {
		if hash, name, found := strings.Cut(strings.TrimSpace(line), "\trefs/heads/"); found {
			tips[name] = hash
		}
	}
	return tips, nil
}

// findArrived looks on the remote for the pushes whose answer was lost, and notes the last that is there.
func (r remote) findArrived(ctx context.Context) error {
	ctx, tips := context.WithoutCancel(ctx), map[string]string{}
	for _, begun := range slices.Backward(r.record.Pushes) {
		tip, isFetched := tips[begun.Branch]
		if !isFetched {
			var err error
			if tip, err = r.fetch(ctx, begun.Branch); err != nil {
				return err
			}
			tips[begun.Branch] = tip
		}
		// Git may have pruned a commit that never arrived.
		if r.repo.readTrees(ctx, begun.To) != nil {
			continue
		}
		if isThere, err := r.repo.contains(ctx, tip, begun.To); err != nil {
			return err
		} else if isThere {
			r.record.Landed, r.record.Pushes = &begun.Landed, nil
			r.outcome.Verification = r.record.Verification
			r.track(ctx, begun.Branch, tip)
			return nil
		}
	}
	return nil
}

// track updates a branch's tracking ref, as a push does that runs to its end.
func (r remote) track(ctx context.Context, branch, tip string) {
	usual := "refs/heads/*:refs/remotes/" + r.name + "/*"
	refspecs := r.repo.settings.Values("remote." + r.name + ".fetch")
	if slices.Contains(refspecs, usual) || slices.Contains(refspecs, "+"+usual) {
		// The owner's next fetch does the same.
		_, _ = r.repo.Line(ctx, "update-ref", "-m", "update by push", "refs/remotes/"+r.name+"/"+branch, tip)
	}
}

// send moves a branch of the remote forward, or creates it. It fails with errMoved if someone else was first.
func (r remote) send(ctx context.Context, p push) error {
	ref, err := branchRef(p.Branch)
	if err != nil {
		return err
	}
	if err := r.sendLargeFiles(ctx, ref, p); err != nil {
		return err
	}
	if err := r.keep(ctx, keptPushed, p.To); err != nil {
		return err
	}
	r.record.Pushes = append(r.record.Pushes, p)
	if err := r.save(r.record); err != nil {
		return err
	}
	r.reached("push recorded")
	ctx = context.WithoutCancel(ctx)
	args := []string{
		"-c", "remote." + r.name + ".mirror=false", "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no",
	}
	if p.From == "" {
		// With no value this forces nothing. It only fails if someone has just created the branch.
		args = append(args, "--force-with-lease="+ref+":")
	}
	_, refusal := r.call(ctx, r.limits.push, "", append(args, r.name, p.To+":"+ref)...)
	r.reached("pushed")
	if refusal == nil {
		r.record.Landed, r.record.Pushes = &p.Landed, nil
		return nil
	}
	tip, err := r.fetch(ctx, p.Branch)
	switch {
	case err != nil:
		return core.Say("landing.push_unknown").With("Remote", r.name).Because(refusal)
	case tip == p.From:
		return core.Say("landing.not_pushed").With("Remote", r.name).Because(refusal)
	}
	if err := r.findArrived(ctx); err != nil || r.record.Pushes == nil {
		return err
	}
	return errMoved
}

// sendLargeFiles does what the pre-push hook of Git LFS would.
func (r remote) sendLargeFiles(ctx context.Context, ref string, p push) error {
	_, err := os.Stat(filepath.Join(r.repo.commonDir, "lfs", "objects"))
	hasObjects := err == nil || r.repo.settings.Values("lfs.storage") != nil
	if !hasObjects || r.repo.settings.Values("filter.lfs.clean") == nil {
		return nil
	}
	from := p.From
	if from == "" {
		from = strings.Repeat("0", len(p.To))
	}
	input := fmt.Sprintf("%s %s %s %s\n", p.To, p.To, ref, from)
	if _, err := r.call(ctx, r.limits.largeFiles, input, "lfs", "pre-push", r.name); err != nil {
		return core.Say("landing.lfs_not_sent").With("Remote", r.name).Because(err)
	}
	return nil
}

// landingOn describes a move of one of the remote's branches.
func (r remote) landingOn(branch, before, after string) core.Landing {
	address, _ := site.Parse(r.url)
	return core.Landing{Branch: branch, Before: before, After: after, URL: address.Site().CommitPage(after)}
}
