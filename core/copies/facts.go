package copies

import (
	"maps"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// outcome is what keeping a copy found.
type outcome struct {
	content content
	// log are the commits since the change began, parents first, and made the squad's among them.
	log  []commit
	made map[string]core.Commit
	// copied are those that a rebase made of earlier runs' commits.
	copied set
}

// madeSince lists the squad's commits that a run did not find, if it began at head.
func (o outcome) madeSince(head string) (made []core.Commit) {
	earlier := set{head: true}
	for _, one := range slices.Backward(o.log) {
		if earlier[one.hash] {
			maps.Copy(earlier, setOf(one.parents))
		}
	}
	for _, one := range o.log {
		if commit, isOwn := o.made[one.hash]; isOwn && !earlier[one.hash] && !o.copied[one.hash] {
			made = append(made, commit)
		}
	}
	return made
}

// facts lists the squad's commits that this run did not find in the copy.
func (c *Copy) facts(found outcome) core.GitFacts {
	const maxListed = 100
	made := found.madeSince(c.head)
	earlier := max(len(made)-maxListed, 0)
	return core.GitFacts{Head: c.head, Branch: c.branch, Commits: made[earlier:], EarlierCommits: earlier}
}
