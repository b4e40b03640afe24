package mcp

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

func (t runTools) addSquad() {
	forward[childArguments](t, "start_child",
		"Start another agent on part of your task, in your folder, and return its run number at once. "+
			"It knows nothing of this conversation, may do at most what you may, and spends from your budget. "+
			"Start the children that can work side by side, then call wait_children. "+
			"Give two children different files.")
	forward[waitArguments](t, "wait_children",
		"Wait for your children to end, and read their results. "+
			"Waiting costs nothing and does not count toward your time limit. "+
			"It returns sooner when a child asks for permission: answer with answer_child, then wait again. "+
			"A message from the owner ends it early too.")
	forward[answerChildArguments](t, "answer_child",
		"Answer a request that wait_children showed you, within two minutes, or it goes on to whoever is above you. "+
			"You can allow only what you could do yourself without asking. When in doubt, pass it up.")
	forward[followUpArguments](t, "follow_up",
		"Schedule one later run of this job, with the same rules, instead of sleeping: "+
			"to see whether CI passed, for example. "+
			"Give in or at. Follow-ups are limited in number, and the owner sees them and may cancel them.")
}

type childArguments struct {
	Name    string       `json:"name,omitempty"`
	Prompt  string       `json:"prompt"`
	Agent   string       `json:"agent,omitempty"`
	Model   string       `json:"model,omitempty"`
	Allow   []string     `json:"allow,omitempty"`
	MaxCost core.Dollars `json:"max_cost,omitempty"`
}

func (childArguments) descriptions() map[string]string {
	return map[string]string{
		"name":   "A word or two for its role, such as reviewer.",
		"prompt": "The whole task, with all the context it needs and what to report back.",
		"agent":  "An agent profile of the owner's config. The default is yours.",
		"model":  "The default is yours.",
		"allow": "A narrower delegation, as rules such as Edit(docs/**) or Bash(npm test:*). " +
			"An empty list lets it only read. The default is all of yours.",
		"max_cost": "The most that it may spend, in dollars.",
	}
}

func (a childArguments) call() (core.ToolCall, error) {
	if a.MaxCost < 0 {
		return core.ToolCall{}, errors.New("max_cost cannot be negative")
	}
	return core.ToolCall{StartChild: new(core.ChildCall(a))}, nil
}

type waitArguments struct {
	Runs []core.RunID `json:"runs,omitempty"`
}

func (waitArguments) descriptions() map[string]string {
	return map[string]string{
		"runs": "The run numbers to wait for. The default is all your children.",
	}
}

func (a waitArguments) call() (core.ToolCall, error) {
	return core.ToolCall{WaitChildren: new(core.WaitCall(a))}, nil
}

type answerChildArguments struct {
	Request string `json:"request"`
	Answer  string `json:"answer"`
	Note    string `json:"note,omitempty"`
}

func (answerChildArguments) descriptions() map[string]string {
	return map[string]string{
		"request": "The request's id.",
		"answer":  "One of: allow, deny, pass.",
		"note":    "With deny: the reason, which the child reads.",
	}
}

func (a answerChildArguments) call() (core.ToolCall, error) {
	outcomes := map[string]core.Outcome{"allow": core.Allowed, "deny": core.Denied, "pass": ""}
	outcome, known := outcomes[strings.ToLower(strings.TrimSpace(a.Answer))]
	if !known {
		return core.ToolCall{}, fmt.Errorf("answer must be allow, deny or pass, not %q", a.Answer)
	}
	answer := core.AnswerChildCall{Request: core.ParseRequestID(a.Request), Outcome: outcome, Note: a.Note}
	return core.ToolCall{AnswerChild: &answer}, nil
}

type followUpArguments struct {
	In     string `json:"in,omitempty"`
	At     string `json:"at,omitempty"`
	Prompt string `json:"prompt"`
}

func (followUpArguments) descriptions() map[string]string {
	return map[string]string{
		"in":     "A delay, such as 45m or 2h.",
		"at":     "An instant in RFC 3339 form, with its offset, such as 2027-03-01T06:00:00+01:00.",
		"prompt": "The later run's whole task. It will not remember this conversation.",
	}
}

func (a followUpArguments) call() (_ core.ToolCall, err error) {
	later := core.FollowUpCall{Prompt: a.Prompt}
	switch {
	case (a.In == "") == (a.At == ""):
		err = errors.New("give either in or at")
	case a.In != "":
		later.In, err = config.ParseDuration(a.In)
	default:
		if later.At, err = time.Parse(time.RFC3339, a.At); err != nil {
			err = fmt.Errorf("at must look like 2027-03-01T06:00:00+01:00, not %q", a.At)
		}
	}
	return core.ToolCall{FollowUp: &later}, err
}
