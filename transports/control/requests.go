package control

import (
	"cmp"
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// Request is an action that waits, or waited, for an answer.
type Request struct {
	ID        core.RequestID  `json:"id"`
	Job       string          `json:"job"`
	Run       core.RunID      `json:"run,string"`
	Tool      string          `json:"tool"`
	Action    string          `json:"action"`
	Serious   bool            `json:"serious"`
	Dir       string          `json:"dir,omitempty"`
	Diff      string          `json:"diff,omitempty"`
	Questions []core.Question `json:"questions,omitempty"`
	// Choices are the answers so far to Questions.
	Choices []string `json:"choices,omitempty"`
	Reason  string   `json:"reason"`
	// Always says that it can be allowed for good.
	Always   bool         `json:"always"`
	Opened   time.Time    `json:"opened"`
	Deadline time.Time    `json:"deadline,omitzero"`
	Outcome  core.Outcome `json:"outcome,omitempty"`
}

// Grant is an owner's "always for this job".
type Grant struct {
	ID  core.GrantID `json:"id,string"`
	Job string       `json:"job"`
	core.GrantScope
	By string    `json:"by"`
	At time.Time `json:"at"`
}

type answerInput struct {
	ID    core.RequestID `json:"id"`
	Reply core.Answer    `json:"reply"`
}

type grantInput struct {
	Job  string `json:"job"`
	Rule string `json:"rule"`
}

var (
	opPending     = operation[nothing, []Request]{"pending", ownerAndAssistant}
	opAnswer      = operation[answerInput, Request]{"answer", ownerAlone}
	opGrants      = operation[string, []Grant]{"grants", ownerAlone}
	opAddGrant    = operation[grantInput, Grant]{"grants.add", ownerAlone}
	opRevokeGrant = operation[core.GrantID, Grant]{"grants.revoke", ownerAlone}
)

// Pending lists the open requests, oldest first.
func (c *Client) Pending(ctx context.Context) ([]Request, error) {
	return ask(ctx, c, opPending, nothing{})
}

// Answer settles a request, unless it has more questions. It fails when another answer came first.
func (c *Client) Answer(ctx context.Context, id core.RequestID, answer core.Answer) (Request, error) {
	return ask(ctx, c, opAnswer, answerInput{id, answer})
}

// Grants lists the grants of one job, or of all when job is empty.
func (c *Client) Grants(ctx context.Context, job string) ([]Grant, error) {
	return ask(ctx, c, opGrants, job)
}

// AddGrant gives a job one more allow rule.
func (c *Client) AddGrant(ctx context.Context, job, rule string) (Grant, error) {
	return ask(ctx, c, opAddGrant, grantInput{job, rule})
}

// RevokeGrant removes a grant, and returns it.
func (c *Client) RevokeGrant(ctx context.Context, id core.GrantID) (Grant, error) {
	return ask(ctx, c, opRevokeGrant, id)
}

func (s *Server) handleRequests(d *Daemon) {
	handleList(s, opPending, requestRecord, func(nothing) ([]core.Request, error) { return d.Engine.Pending() })
	handleOne(s, opAnswer, requestRecord, func(c *call, input answerInput) (core.Request, error) {
		return d.Engine.Answer(c.actor, input.ID, input.Reply)
	})
	handleList(s, opGrants, grantRecord, d.Engine.Grants)
	handleOne(s, opAddGrant, grantRecord, func(c *call, input grantInput) (core.Grant, error) {
		return d.Engine.AddGrant(c.actor, input.Job, input.Rule)
	})
	handleOne(s, opRevokeGrant, grantRecord, func(c *call, id core.GrantID) (core.Grant, error) {
		return d.Engine.RevokeGrant(c.actor, id)
	})
}

func requestRecord(printer locales.Printer, request core.Request) Request {
	action := request.Action
	return Request{
		ID: request.ID, Job: request.Job, Run: request.Run, Tool: action.Tool, Action: action.Text(), Serious: request.Serious,
		Dir: action.Dir, Diff: action.Diff, Questions: action.Questions, Choices: request.Choices,
		Reason: printer.Say(request.Why), Always: request.Grant != nil,
		Opened: request.Opened, Deadline: request.Deadline, Outcome: request.Outcome,
	}
}

func grantRecord(_ locales.Printer, grant core.Grant) Grant {
	return Grant{ID: grant.ID, Job: grant.Job, GrantScope: grant.Scope, By: cmp.Or(grant.By.Name, grant.By.Via), At: grant.At}
}
