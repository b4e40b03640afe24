package forge

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/forge/site"
	"github.com/veglia-bot/veglia/core/literal"
)

// maxCause bounds what a message quotes of a forge's answer.
const maxCause = 300

// The reasons for which Propose gives only a link. The other calls fail with them.
var (
	ErrNoToken  = core.Say("forge.no_token")
	ErrNoClient = core.Say("forge.no_client")
)

// mayPass reports whether the same call could succeed a moment later. That includes the refusal of a second pull
// request for one branch, since the next try finds the first.
func mayPass(err error) bool {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status >= http.StatusInternalServerError || strings.Contains(refused.said, "already exists")
	}
	_, isExplained := errors.AsType[core.Phrase](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, isConnection := errors.AsType[*url.Error](err)
	return isConnection && !isExplained && !isCertificate
}

// explain turns a client's error into a phrase with the fix.
func (r *repository) explain(err error, token string) core.Phrase {
	if phrase, ok := errors.AsType[core.Phrase](err); ok {
		return phrase
	}
	request, isConnection := errors.AsType[*url.Error](err)
	if isConnection {
		err = request.Err
	}
	var phrase core.Phrase
	refused, isRefusal := errors.AsType[*refusal](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isRefusal:
		phrase = r.explainRefusal(refused)
	case errors.Is(err, context.DeadlineExceeded):
		phrase = core.Say("forge.timed_out")
	case isCertificate:
		phrase = core.Say("forge.bad_certificate")
	case isConnection:
		phrase = core.Say("forge.unreachable")
	default:
		phrase = core.Say("forge.not_an_api")
	}
	cause := literal.Line(strings.ReplaceAll(err.Error(), token, config.Masked), maxCause)
	return phrase.With("Host", r.site.Page.Host).With("API", r.api.String()).With("Cause", cause)
}

func (r *repository) explainRefusal(refused *refusal) core.Phrase {
	switch {
	case refused.isRateLimited && refused.retryAt.IsZero():
		return core.Say("forge.rate_limited")
	case refused.isRateLimited:
		return core.Say("forge.rate_limited_until").WithTime("Until", refused.retryAt)
	case refused.status == http.StatusUnauthorized:
		return core.Say("forge.bad_token").WithPhrase("Fix", r.tokenFix())
	case refused.status == http.StatusForbidden:
		return core.Say("forge.forbidden").With("Repository", r.label()).WithPhrase("Fix", r.tokenFix())
	case refused.status >= http.StatusInternalServerError:
		return core.Say("forge.outage")
	}
	return core.Say("forge.refused").With("Repository", r.label())
}

// tokenFix says how to give Veglia a token that works.
func (r *repository) tokenFix() core.Phrase {
	fix := core.Say("forge.fix_gh")
	if r.site.Type != site.GitHub {
		fix = core.Say("forge.fix_gitea_token")
	} else if r.token != "" {
		fix = core.Say("forge.fix_github_token")
	}
	return fix.With("Host", r.site.Page.Host)
}
