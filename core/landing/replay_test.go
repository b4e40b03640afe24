//go:build unix

package landing

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestAChangeIsReplayedOnWhatTheBranchHasBecome(t *testing.T) {
	t.Parallel()
	const merges = "git switch -qc side; save s side; git switch -q main; save a one; git merge -q --no-commit side; "
	for name, c := range map[string]struct{ agent, owner, log, files string }{
		"moved":   {"save a one; save n two", "save b mine", "begin,base,mine,one,two", "one mine two base"},
		"amended": {"save a one", "put x new; git commit -qa --amend -m new", "begin,new,one", "one b new"},
		"dropped": {"save a one", "git reset -q --hard HEAD~", "begin,one", "one b"},
		"partly there": {
			"save a one; save n two", "save a one; git commit -q --amend -m same",
			"begin,base,same,two", "one b two base",
		},
		"changed since": {
			"save a one; save n two", "save b mine; save a one; save a later",
			"begin,base,mine,one,later,two", "later mine two base",
		},
		"partly merged": {
			"save a one; save n two", "git merge -q veglia/1~; save a later",
			"begin,base,one,later,two", "later b two base",
		},
		"all merged": {"save a one", "git merge -q veglia/1", "begin,base,one", "one b base"},
		"renamed":    {"save a one", "git mv a e; git commit -qm moved", "begin,base,moved,one", "b one base"},
		"taken back": {
			"save a one; save n two; save a a", "save a mine",
			"begin,base,mine,one two a", "mine b two base",
		},
		"merge kept": {merges + "git commit -qm merge", "", "begin,base,one,side,merge", "one b side base"},
		"merge": {
			merges + "git commit -qm merge", "git reset -q --hard HEAD~",
			"begin,one,side", "one b side",
		},
		"merge's edit": {
			merges + "put a both; git commit -qam merge", "save b mine",
			"begin,base,mine,one,side,merge", "both mine side base",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.sh("save x base")
			order := r.change(c.agent)
			r.sh(c.owner)
			r.lands(order)
			assert.Equal(t, c.log, r.sh(`git log --reverse --topo-order --format=%B -z main |
tr '\0' , | xargs | sed 's/ ,/,/g; s/,$//'`))
			assert.Equal(t, c.files, r.sh("cat ? | xargs"))
			assert.Empty(t, r.status())
		})
	}
}

func TestAReplayKeepsAuthorsAndMessages(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change(`put a one; git commit -qa --cleanup=verbatim -m '-é subject' -m '# body  '`)
	r.sh("save b mine")
	r.lands(order)
	const show = "git log -1 --date=raw --format='%an %ae %ad %B|' "
	assert.Equal(t, r.sh(show+"veglia/1"), r.sh(show+"main"))
}

func TestAConflictGivesTheMarkedFilesAndSurvivesPruning(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save n clean; save a one; save m after; put b rest")
	r.sh("save a mine")

	outcome := r.waits(order, "landing.conflict")

	conflict := outcome.Conflict
	assert.Equal(t, core.FailedConflict, outcome.Failure)
	assert.Contains(t, outcome.Reason.Error(), `Files="a"`)
	assert.Equal(t, []string{"a"}, conflict.Files)
	assert.Equal(t, "one\n\nafter", conflict.Message)
	r.sh("git gc -q --prune=now")
	assert.Equal(t, conflict.Head+"\n"+conflict.Onto, r.sh("git rev-parse "+conflict.Marked+"~ "+conflict.Marked+"~2"))
	assert.Regexp(t, "^<+ .*\nmine\n=+\none\n>+ .*\nrest\nafter$",
		r.sh("for f in a b m; do git show "+conflict.Marked+":$f; done"))

	require.NoError(t, r.queues.Forget(order.Change))
	assert.Empty(t, r.sh("git for-each-ref refs/veglia-kept; ls ~/landings"))
}

func TestVerifyRunsOnExactlyWhatLands(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one; put n rest")
	checked, commits := r.verified(as(core.ActionVerify, order), "")
	assert.Equal(t, []string{order.Revision.Rest, order.Revision.Head}, commits)
	assert.Equal(t, "begin", r.sh(subjects))

	order.Verification = checked.Verification
	unmoved, same := r.clone(t, order)
	_, commits = unmoved.verified(next(core.ActionMerge, same, checked), "")
	assert.Empty(t, commits)
	assert.Equal(t, "begin,one", unmoved.sh(subjects))

	outcome, commits := r.verified(next(core.ActionVerify, order, checked), "exit 1")
	assert.Empty(t, commits)
	r.sh("save b mine")
	outcome, commits = r.verified(next(core.ActionMerge, order, outcome), "[ -f m ] || save m meanwhile")
	require.Len(t, commits, 4)
	assert.Equal(t, []string{outcome.Landed.Local.Rest, outcome.Landed.Local.After}, commits[2:])
	assert.True(t, outcome.Verification.Passed)
	assert.Equal(t, "begin,mine,meanwhile,one", r.sh(subjects))
}

func TestNothingLandsThatFailsVerify(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one; put n rest")
	outcome, _ := r.verified(order, "git show $commit:n")
	assert.Equal(t, "landing.verify_failed_alone", outcome.Reason.ID)
	assert.Nil(t, outcome.Replay)

	r.sh("save b mine")
	outcome, commits := r.verified(next(core.ActionMerge, order, outcome), "exit 1")
	assert.Equal(t, core.FailedVerify, outcome.Failure)
	assert.False(t, outcome.Verification.Passed)
	head := r.sh("git rev-parse " + commits[0] + "~")
	assert.Equal(t, &Replay{Base: r.sh("git rev-parse main"), Head: head, Rest: commits[0]}, outcome.Replay)

	outcome, commits = r.verified(next(core.ActionMerge, order, outcome), "save m $commit")
	assert.Equal(t, "landing.keeps_moving", outcome.Reason.ID)
	assert.Len(t, commits, 2*maxRounds)

	request := r.request(next(core.ActionMerge, order, outcome))
	request.Verify = func(context.Context, string) (core.Verification, error) {
		return core.Verification{Passed: true}, errors.New("no sandbox")
	}
	assert.Equal(t, "landing.not_verified", r.queues.Do(t.Context(), request).Reason.ID)
	assert.Equal(t, "a", r.sh("cat a; git status --porcelain"))
}

func TestCommitsAreSignedAtLandingWithoutAPrompt(t *testing.T) {
	t.Parallel()
	needProgram(t, "ssh-keygen")
	r := newRig(t).withRemote()
	order := r.change("save a one; put n rest")
	r.sh(`ssh-keygen -q -t ed25519 -N '' -f ~/key; ssh-keygen -q -t ed25519 -a 1 -N dummy -f ~/locked
echo "owner@example.org $(cat ~/key.pub)" > ~/signers; git config gpg.ssh.allowedSignersFile ~/signers
git config gpg.format ssh; git config commit.gpgSign true; git config user.signingKey ~/locked
put ~/ask '#!/bin/sh
touch ~/asked'; put ~/silent '#!/bin/sh
sleep 60'; chmod +x ~/ask ~/silent`)
	r.environ = append(r.environ, "SSH_ASKPASS="+r.home+"/ask", "DISPLAY=dummy")
	outcome := r.waits(order, "landing.not_signed")
	assert.NoFileExists(t, r.home+"/asked")

	r.sh("git config user.signingKey ~/key; git config gpg.ssh.program ~/silent")
	r.queues.limits.signer = 100 * time.Millisecond
	outcome = r.waits(next(core.ActionMerge, order, outcome), "landing.not_signed")
	assert.Contains(t, outcome.Reason.Error(), "landing.silent")

	r.sh("git config --unset gpg.ssh.program")
	r.queues = newQueues(r.home)
	outcome = r.lands(next(core.ActionMerge, order, outcome))
	r.lands(next(core.ActionPush, order, outcome))
	assert.Equal(t, "G Title\nG one", r.sh("git log -2 --format='%G? %s' origin/main"))
	assert.Equal(t, r.sh("git rev-parse main"), r.sh("git rev-parse origin/main~"))
}

func TestGPGIsToldNotToAsk(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one")
	r.sh(`put ~/gpg '#!/bin/sh
echo "$@" > ~/arguments; exit 2'; chmod +x ~/gpg; git config gpg.program ~/gpg; git config commit.gpgSign true`)
	r.waits(order, "landing.not_signed")
	assert.Contains(t, r.sh("cat ~/arguments"), "--pinentry-mode=error --status-fd")
}
