package core

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"
)

// GrantScope is what a grant covers: one exact action, or a rule that the owner typed.
type GrantScope struct {
	Tool string `json:"tool,omitempty"`
	// Exact is the command, the URL or the tool's input.
	Exact string `json:"exact,omitempty"`
	// Dir is the command's working folder.
	Dir string `json:"dir,omitempty"`
	// Paths are the files of an edit.
	Paths []string `json:"paths,omitempty"`
	// Rule is an allow rule. Unlike one in the config, it never covers a serious action.
	Rule string `json:"rule,omitempty"`
}

// Text is the scope in the words of a rule or of the action, without its folder.
func (s GrantScope) Text() string {
	return cmp.Or(s.Rule, s.Tool+": "+cmp.Or(s.Exact, strings.Join(s.Paths, ", ")))
}

// GrantID numbers grants.
type GrantID uint64

// Grant is an owner's "always for this job" or, with Forbids, their "never".
type Grant struct {
	ID      GrantID    `json:"id"`
	Job     string     `json:"job"`
	Scope   GrantScope `json:"permit"`
	Forbids bool       `json:"forbids,omitempty"`
	By      Actor      `json:"by"`
	At      time.Time  `json:"at"`
}

// GrantsOfJob is the index of one job's grants.
func GrantsOfJob(job string) Index[Grant] { return Index[Grant](FoldName(job)) }

var grants = &Schema[GrantID, Grant]{
	Name:    "grant",
	ID:      func(g Grant) GrantID { return g.ID },
	Key:     NumberKey[GrantID],
	Indexes: func(g Grant) []Index[Grant] { return []Index[Grant]{GrantsOfJob(g.Job)} },
}

// Grants holds the grants in force.
func (tx *Tx) Grants() Table[GrantID, Grant] { return grants.In(tx) }

// GrantFor finds a job's grant that has exactly this scope.
func (tx *Tx) GrantFor(job string, scope GrantScope) (Grant, bool) {
	for grant := range tx.Grants().In(GrantsOfJob(job)) {
		if reflect.DeepEqual(grant.Scope, scope) {
			return grant, true
		}
	}
	return Grant{}, false
}

// GrantCovering finds the grant that has decided a request's action for the future: the one for exactly that action,
// whether it allows or forbids, or else one that is among the request's Rules.
func (tx *Tx) GrantCovering(request Request) (covering Grant, found bool) {
	if request.Grant == nil {
		return covering, false
	}
	for grant := range tx.Grants().In(GrantsOfJob(request.Job)) {
		if reflect.DeepEqual(grant.Scope, *request.Grant) {
			return grant, true
		}
		if !found && slices.Contains(request.Rules, grant.Scope.Rule) {
			covering, found = grant, true
		}
	}
	return covering, found
}

// AddGrant numbers and stores a grant.
func (tx *Tx) AddGrant(grant Grant) Grant {
	grant.ID = NextNumber[GrantID](tx, grants.Name)
	tx.Grants().Put(grant)
	return grant
}
