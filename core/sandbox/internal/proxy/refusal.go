package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
	"github.com/veglia-bot/veglia/locales"
)

// english prints phrases for agents.
var english = locales.For(core.Preferences{})

const goOnWithout = "Go on without it if you can, do not try to reach it another way, and say so in your final message."

// refusal is why a connection is not made, in words for the agent.
type refusal struct {
	// status is Forbidden if the connection was not allowed, and another if it failed.
	status int
	// phrase is for the status line, which most clients print. It holds nothing but fixed words and a parsed host.
	phrase string
	// topic is what the hint is about. A later hint on the same topic replaces it.
	topic, hint string
	// awaits is the request that had no answer yet, if that is the reason.
	awaits *request
}

func (r *refusal) Error() string { return r.hint }

func unanswered(host string) *refusal {
	return &refusal{
		status: http.StatusForbidden, phrase: "the owner was asked about " + host + ", try again later", topic: host,
		hint: "The sandbox did not connect to " + host + ", because that needs approval. The owner was asked, " +
			"and has not answered yet. Go on with other work: a later command will print the answer. If none comes, " +
			"say in your final message what you could not do.",
	}
}

func turnedDown(host string, answer core.Permission) *refusal {
	return &refusal{
		status: http.StatusForbidden, phrase: host + " was not allowed", topic: host,
		hint: "The sandbox does not connect to " + host + ". " + answer.Message,
	}
}

func forbidden(host string, reason core.Phrase) *refusal {
	return &refusal{
		status: http.StatusForbidden, phrase: "a rule forbids " + host, topic: host,
		hint: "The sandbox does not connect to " + host + ", and nobody was asked: " +
			strings.TrimSuffix(english.Say(reason), ".") + ". " + goOnWithout,
	}
}

func tooManyRequests() *refusal {
	return &refusal{
		status: http.StatusForbidden, phrase: "too many hosts were asked for", topic: "requests",
		hint: fmt.Sprintf("The owner has not allowed %d hosts that this run asked for, so the sandbox refuses further "+
			"ones without asking. Go on without them if you can, and say so in your final message.", maxUnallowed),
	}
}

func badHost(cause error) *refusal {
	return &refusal{
		status: http.StatusBadRequest, phrase: "this is not a host", topic: "bad host",
		hint: "The sandbox's proxy got a request that it cannot serve: " + cause.Error() + ".",
	}
}

func noSuchHost(host string) *refusal {
	return &refusal{
		status: http.StatusBadGateway, phrase: host + " does not exist", topic: host,
		hint: "The sandbox did not connect to " + host + ", because no name under .invalid exists.",
	}
}

func unreachable(host string, cause error) *refusal {
	return &refusal{
		status: http.StatusBadGateway, phrase: host + " is allowed, but could not be reached", topic: host,
		hint: host + " is allowed, but could not be reached: " + cause.Error() + ".",
	}
}

// fail tells the agent why a host was not reached. The owner's report names one that was refused or is down.
func (p *Proxy) fail(target endpoint.Endpoint, err error) *refusal {
	why, isRefusal := errors.AsType[*refusal](err)
	if !isRefusal {
		why = unreachable(target.Short(), err)
	}
	if why.status == http.StatusForbidden {
		p.record(target, hostRefused)
	} else if !isRefusal && !errors.Is(err, context.Canceled) {
		p.record(target, hostDown)
	}
	// An answer that has come meanwhile has left its own hint, which this one must not replace.
	p.requests.mu.Lock()
	defer p.requests.mu.Unlock()
	if why.awaits == nil || !why.awaits.isAnswered() {
		p.hint(why)
	}
	return why
}

func (p *Proxy) hint(why *refusal) { p.parts.Hints.Set(why.topic, why.hint) }
