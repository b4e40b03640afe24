//go:build unix

package landing

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/forge/forgetest"
)

func TestAPushPublishesOnlyTheSquadsCommits(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	r.sh("save secret private; git tag -am tag v1 HEAD~; git config push.followTags true")
	order := as(core.ActionPush, r.change("save a one; put n rest"))
	r.colleague("save b theirs")
	r.at("push recorded", "cd ~/other; save m meanwhile; git push -q")
	before := r.sh(everything)

	outcome, commits := r.verified(order, "")

	require.Empty(t, outcome.Failure, outcome.Reason.Error())
	assert.Equal(t, "begin,theirs,meanwhile,one,Title", r.remote(subjects+"; git tag"))
	assert.Equal(t, "a b dir m n", r.remote("git ls-tree --name-only main | xargs"))
	tip := r.remote("git rev-parse main")
	assert.Equal(t, []string{tip, tip, tip},
		[]string{commits[1], outcome.Landed.Remote.After, r.sh("git rev-parse origin/main")})
	assert.Equal(t, before, r.sh(everything))
}

func TestABranchThatTheRemoteLacksBeginsAtWhatIsPublic(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	r.sh("save secret private")
	order := as(core.ActionPush, r.change("save a one"))
	r.remote("git branch -m main trunk")
	r.waits(as(core.ActionPropose, order), "landing.no_remote_branch")
	r.lands(order)
	assert.Equal(t, "begin,one", r.remote(subjects))

	r.sh("git init -q --bare ~/empty; git remote set-url --push origin ~/empty")
	order.Number++
	r.waits(order, "landing.no_remote_branch")
	assert.Empty(t, r.sh("git ls-remote ~/empty"))
}

func TestAPrivateBranchThatTheAgentMergedIsNotPublished(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	r.sh("git switch -qc mine; save secret private; git switch -q main")
	r.waits(as(core.ActionPush, r.change("save a one; git merge -q --no-edit origin/mine")), "landing.has_private")
	own := r.change("git switch -qc s; save s side; git switch -q main; save a one; git merge -qm merge s")
	r.lands(as(core.ActionPush, own))
	assert.Equal(t, "begin,one,side,merge", r.remote(subjects))
}

func TestAConflictNeverHandsTheOwnersUnpushedWorkToTheAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	r.sh("save secret private")
	r.colleague("save a theirs")
	for _, script := range []string{"echo more >> secret", "git mv secret renamed; git commit -qm moved"} {
		outcome := r.waits(as(core.ActionPush, r.change(script)), "landing.needs_private")
		assert.Equal(t, core.FailedOther, outcome.Failure)
		assert.Nil(t, outcome.Conflict)
	}
	conflict := r.waits(as(core.ActionPush, r.change("save a one")), "landing.conflict").Conflict
	assert.Equal(t, "a b dir", r.sh("git ls-tree --name-only "+conflict.Marked+" | xargs"))
}

func TestAProposalIsOpenedRevisedAndUndoneOnARealGitea(t *testing.T) {
	t.Parallel()
	server := forgetest.Gitea(t)
	hosted, r := server.NewRepo(t), newRig(t)
	r.environ = append(r.environ, "GIT_ALLOW_PROTOCOL=file:http")
	r.sh("git remote add origin " + hosted.CloneURL() + "; git push -qu origin main")
	do := func(order core.ChangeOrder) Outcome {
		request := r.request(order)
		request.Forge = func(url string) (forge.Forge, error) {
			return forge.For(url, []config.Forge{server.Settings()}, r.environ)
		}
		outcome := r.queues.Do(t.Context(), request)
		require.Empty(t, outcome.Failure, outcome.Reason.Error())
		return outcome
	}
	order := as(core.ActionPropose, r.change("save a one"))
	order = next(core.ActionPropose, order, do(order))
	order.Revision, order.Notes = r.change("save a one; put n rest").Revision, "Revised"
	outcome := do(order)
	pulls := hosted.PullRequests()
	require.Len(t, pulls, 1)
	assert.Contains(t, pulls[0].Body, "Revised")

	hosted.Merge(outcome.Landed.Proposal.Number)
	assert.Equal(t, "a n", r.sh("git fetch -q; git diff --name-only main origin/main | xargs"))
	do(next(core.ActionUndo, order, outcome))
	assert.Empty(t, r.sh("git fetch -q; git diff main origin/main"))
}

func TestWhatTheAgentPushedIsNotDoubledAndIsUndoneToo(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	order := as(core.ActionPush, r.change("save a one; git push -q ~/origin main; save n two"))
	pushed := r.remote("git rev-parse main")
	order.Revision.Pushed = &core.Landing{Branch: "main", Before: order.Revision.Base, After: pushed}
	order.Landed.Remote = order.Revision.Pushed
	r.colleague("save b theirs")
	outcome := r.lands(order)
	assert.Equal(t, "begin,one,theirs,two", r.remote(subjects))

	r.lands(next(core.ActionUndo, order, outcome))
	assert.Equal(t, "b", r.remote("git diff --name-only "+order.Revision.Base+" main"))
}

func TestAPushAfterAMergeSendsTheSameCommitsAndUndoRevertsBoth(t *testing.T) {
	t.Parallel()
	for _, rest := range []string{"", "put n rest"} {
		r := newRig(t).withRemote()
		order := r.change("save a one;" + rest)
		r.sh("save b mine; git push -q")
		pushed := r.lands(next(core.ActionPush, order, r.lands(order)))
		r.sh("git merge-base --is-ancestor main origin/main")
		if rest != "" {
			assert.Equal(t, "begin,mine,one,Title", r.remote(subjects))
			assert.Equal(t, "landing.rest_in_folder", pushed.Troubles[0].ID)
		}

		undone := r.lands(next(core.ActionUndo, order, pushed))
		assert.Equal(t, &core.Landed{}, undone.Landed)
		assert.Equal(t, `begin,mine,one,Revert "Title"`, r.sh(subjects))
		assert.Equal(t, "a", r.sh("git status --porcelain; git diff main origin/main; cat a"))
		if rest == "" {
			assert.Equal(t, r.sh("git rev-parse main"), r.remote("git rev-parse main"))
		}
	}
}

func TestARemoteThatRefusesAsksOrIsSilentIsReportedWithoutItsToken(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	order := as(core.ActionPush, r.change("save a one"))
	r.remote(`put hooks/pre-receive '#!/bin/sh
echo see https://me:dummy-token@example.org/?key=dummy-token; exit 1'; chmod +x hooks/*`)
	outcome := r.waits(order, "landing.not_pushed")
	assert.Contains(t, outcome.Reason.Error(), "see https://example.org")
	assert.NotContains(t, outcome.Reason.Error(), "dummy-token")

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasPrefix(request.URL.Path, "/silent") {
			<-request.Context().Done()
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	r.sh("put ~/ask '#!/bin/sh\ntouch ~/asked'; chmod +x ~/ask; git config core.askPass ~/ask")
	r.environ = append(r.environ, "GIT_ALLOW_PROTOCOL=http")
	for _, c := range [][2]string{{"/asks", "terminal prompts disabled"}, {"/silent", "landing.silent"}} {
		r.sh("git remote set-url origin " + strings.Replace(server.URL, "://", "://dummy-token@", 1) + c[0])
		outcome = r.waits(next(core.ActionPush, order, outcome), "landing.not_fetched")
		assert.Contains(t, outcome.Reason.Error(), c[1])
		assert.NotContains(t, outcome.Reason.Error(), "dummy-token")
		r.queues.limits.fetch = 300 * time.Millisecond
	}
	assert.NoFileExists(t, r.home+"/asked")
}

func TestAProposalGetsItsOwnBranchAndIsRevisedWithoutForce(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	r.remote("git branch veglia/fixer-1 main; git config receive.denyNonFastForwards true")
	r.sh("save secret private")
	order := as(core.ActionPropose, r.change("save a one; put n rest"))
	r.forge.failure = errors.New("no token")
	outcome := r.waits(order, "landing.not_proposed")
	r.forge.failure = nil
	outcome, _ = r.verified(next(core.ActionPropose, order, outcome), "")
	const branch = "veglia/fixer-1-2"
	assert.Equal(t, branch, r.forge.request.Branch)
	assert.Contains(t, r.forge.request.Body, "make test")
	assert.Equal(t, 7, outcome.Landed.Proposal.Number)
	assert.Equal(t, "Title\none\nbegin", r.remote("git log --format=%s "+branch+"; git diff main veglia/fixer-1"))

	r.colleague("save b theirs; git push -q; git switch -q " + branch + "; save r review")
	for _, text := range []string{"second", "third"} {
		revised := next(core.ActionPropose, order, outcome)
		revised.Revision = r.change("save a one; save m " + text).Revision
		outcome = r.lands(revised)
		assert.Equal(t, "a m r\n"+text,
			r.remote("git diff --name-only main..."+branch+" | xargs; git show "+branch+":m"))
	}
	assert.Equal(t, "1", r.remote("git log --format=%s "+branch+" | grep -c ^one"))

	assert.Equal(t, &core.Landed{}, r.lands(next(core.ActionUndo, order, outcome)).Landed)
	assert.False(t, r.forge.state.IsOpen)
	assert.Equal(t, "begin,theirs", r.remote(subjects))
}

func TestAMergedProposalIsRevertedOnTheRemote(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	order := as(core.ActionPropose, r.change("save a one"))
	outcome := r.lands(order)
	r.colleague("git merge -q --squash origin/veglia/fixer-1; git commit -qm squashed")
	r.forge.state = forge.State{IsMerged: true}
	r.lands(next(core.ActionUndo, order, outcome))
	assert.Equal(t, "begin,squashed,Revert \"Title\"\na", r.remote(subjects+"; git show main:a"))
}

func TestWithoutAForgeOnlyAProposalThatWasMergedIsReverted(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	order := as(core.ActionPropose, r.change("save a one; save n two"))
	order = next(core.ActionUndo, order, r.lands(order))
	order.Landed.Proposal.Number = 0
	r.colleague("save a one")
	outcome := r.lands(order)
	assert.Equal(t, "landing.close_yourself", outcome.Troubles[0].ID)
	assert.Equal(t, "begin,one", r.remote(subjects))

	r.colleague("save n two")
	order.Number++
	r.lands(order)
	assert.Empty(t, r.remote("git diff main "+order.Revision.Base))
}

func TestAnyJobNameGivesAValidBranch(t *testing.T) {
	t.Parallel()
	r := emptyRig(t)
	for job, wanted := range map[string]string{
		"Night fixer": "Night-fixer", "../-x.lock": "x-lock", "@{~}": "job", "città\xff": "città",
		strings.Repeat("é", 300): strings.Repeat("é", 40),
	} {
		branch := ProposalBranch(core.ChangeOrder{Change: 3, Job: core.Assignment{Job: job}})
		assert.Equal(t, "veglia/"+wanted+"-3", r.in(r.home, "git check-ref-format --normalize "+branch))
	}
}

func TestAnAgentsTextStaysTextInAPullRequest(t *testing.T) {
	t.Parallel()
	shown := strings.NewReplacer(wordJoiner, "|").Replace
	assert.Equal(t, "Fix a@b.org, f|ixes #1, Cl|oses: o/r#2 @|team",
		shown(plainTitle("Fix a@b.org, fixes #1, Closes: o/r#2 @team\nmore")))
	body := description(core.ChangeOrder{Notes: "````\n@team resolves https://example.org/o/r/issues/1"}, nil)
	assert.Contains(t, shown(body), "`````text\n````\n@team re|solves https://example.org/o/r/issues/1\n`````\n")
}

func TestUndoTakesBackARestAsTheOwnerLeftIt(t *testing.T) {
	t.Parallel()
	base := newRig(t)
	order := base.change("save a one; put a two; put b rest; put n rest")
	merged := base.lands(order)
	for name, c := range map[string]struct{ script, reason string }{
		"as landed":        {"", ""},
		"committed":        {"git add -A; git commit -qm mine", ""},
		"partly committed": {"git add n; git commit -qm mine", ""},
		"thrown away":      {"git checkout -q .; rm n", ""},
		"edited":           {"put n mine", "landing.clash"},
		"built on":         {"save b mine", "landing.revert_conflict"},
		"on another":       {"git switch -qc other", "landing.other_branch"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, order := base.clone(t, next(core.ActionUndo, order, merged))
			r.sh(c.script)
			if c.reason != "" {
				assert.Nil(t, r.waits(order, c.reason).Landed)
				return
			}
			r.lands(order)
			assert.Empty(t, r.sh("git status --porcelain; git diff "+order.Revision.Base))
		})
	}
}

func TestAnUndoThatConflictsOnTheRemoteChangesNothingAndOneThatIsRefusedSaysWhatRemains(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	order := r.change("save a one")
	pushed := r.lands(next(core.ActionPush, order, r.lands(order)))
	r.colleague("save a theirs")
	order = next(core.ActionUndo, order, pushed)
	outcome := r.waits(order, "landing.revert_conflict")

	r.colleague("save a one")
	r.remote("put hooks/pre-receive '#!/bin/sh\nexit 1'; chmod +x hooks/*")
	outcome = r.do(next(core.ActionUndo, order, outcome))
	assert.Equal(t, "landing.not_pushed", outcome.Reason.ID)
	assert.Equal(t, &core.Landed{Remote: pushed.Landed.Remote}, outcome.Landed)
	assert.Equal(t, "a", r.sh("cat a"))
}

func TestADiscardClosesAPullRequestAndNeverRevertsOne(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	order := as(core.ActionPropose, r.change("save a one"))
	order = next(core.ActionDiscard, order, r.lands(order))
	assert.Equal(t, &core.Landed{}, r.lands(order).Landed)
	assert.False(t, r.forge.state.IsOpen)

	r.remote("git branch -f main veglia/fixer-1")
	r.forge.state = forge.State{IsMerged: true}
	order.Number++
	r.lands(order)
	assert.Equal(t, "begin,one", r.remote(subjects))
}

func TestAPublishedRestClosesNoIssueAndADescriptionHasTheMaskedCommand(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	order := as(core.ActionPropose, r.change("put n rest"))
	order.Title, order.Verification = "Fixes #1", &core.Verification{Command: "make ***"}
	outcome, _ := r.verified(order, "")
	assert.Equal(t, "make ***", outcome.Verification.Command)
	assert.Contains(t, r.forge.request.Body, "make ***")
	assert.Equal(t, "F"+wordJoiner+"ixes #1", r.remote("git log -1 --format=%s veglia/fixer-1"))
	assert.Equal(t, "refs/veglia-kept/1/pushed", r.sh("git for-each-ref --format='%(refname)' refs/veglia-kept"))
}
