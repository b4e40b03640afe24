package web

import (
	"context"
	"net/http"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

var errNoPage = core.Say("web.no_page")

// handler has every route. Only the link and the assets need no login. The streams of events end with streaming.
func (s *Server) handler(streaming context.Context, port uint16) http.Handler {
	routes := http.NewServeMux()
	// Cookies are shared by all ports of a host, so two daemons need two names.
	cookieName := "veglia-" + strconv.Itoa(int(port))
	open := func(pattern string, handle func(*visit) error) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			(&visit{Server: s, writer: w, request: r, cookieName: cookieName}).serve(handle)
		})
	}
	private := func(pattern string, handle func(*visit) error) {
		open(pattern, func(v *visit) error {
			if err := v.authenticate(); err != nil {
				return err
			}
			return handle(v)
		})
	}
	routes.Handle("GET "+screens.AssetPath, screens.Assets())
	open("GET "+api.LoginPath+"{secret}", (*visit).openLink)
	open("POST "+api.LoginPath+"{secret}", (*visit).openLink)
	private("GET /events", func(v *visit) error { return v.events(streaming) })
	private("GET /changes/{id}/diff", (*visit).downloadDiff)
	private("GET /changes/{id}/file", (*visit).downloadChange)
	private("/", func(*visit) error { return errNoPage })

	for path, read := range map[string]func(*visit) (screens.Page, error){
		"/{$}":             (*visit).today,
		"/requests":        (*visit).requests,
		"/requests/{id}":   (*visit).oneRequest,
		"/tasks":           (*visit).tasks,
		"/changes":         (*visit).changes,
		"/changes/{id}":    (*visit).change,
		"/runs":            (*visit).runs,
		"/runs/{id}":       (*visit).run,
		"/history":         (*visit).history,
		"/search":          (*visit).search,
		"/reports":         (*visit).reports,
		"/reports/{id}":    (*visit).report,
		"/jobs":            (*visit).jobs,
		"/jobs/{job}":      (*visit).job,
		"/jobs/{job}/edit": (*visit).jobKey,
		"/edits/{id}":      (*visit).edit,
		"/settings":        (*visit).preferences,
	} {
		private("GET "+path, func(v *visit) error { return v.show(read) })
	}
	for path, act := range map[string]func(*visit) (result, error){
		"/press":                 (*visit).press,
		"/changes/{id}/comments": (*visit).comment,
		"/jobs/{job}/edit":       (*visit).editJob,
		"/jobs/{job}/grants":     (*visit).addGrant,
		"/settings":              (*visit).changePreferences,
		"/logins/end":            (*visit).endLogin,
	} {
		private("POST "+path, func(v *visit) error { return v.submit(act) })
	}
	return s.guard(routes)
}
