package web

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/login"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

// openLink offers a credential and leads to Today, where the credential becomes a login. A request that is not a
// person's gets a page with a button instead, which posts here.
func (v *visit) openLink() error {
	if v.request.Method != http.MethodPost && isPreview(v.request) {
		return v.draw(http.StatusOK, screens.Page{Name: "welcome"})
	}
	isLoggedIn := v.authenticate() == nil
	credential, err := v.API.OfferLogin(v.request.PathValue("secret"))
	if err == nil {
		err = v.giveCredential(credential)
	}
	// A used link is no error for a browser that is logged in, which may just have gone back.
	if hasGoneBack := isLoggedIn && errors.Is(err, api.ErrLinkOver); err != nil && !hasGoneBack {
		return err
	}
	http.Redirect(v.writer, v.request, "/", http.StatusSeeOther)
	return nil
}

// giveCredential ends the login whose cookie it replaces, which the browser could no longer end by logging out.
func (v *visit) giveCredential(credential login.Credential) error {
	if err := peerOf(v.request).check(); err != nil {
		return err
	}
	if v.session.ID != "" {
		if _, err := call(v, api.EndLogin, string(v.session.ID)); err != nil {
			return err
		}
	}
	v.setCookie(credential, int(login.Life.Seconds()))
	return nil
}

// isPreview reports whether a request says that no person asked for it.
func isPreview(r *http.Request) bool {
	agent := strings.ToLower(r.UserAgent())
	isNamed := func(word string) bool { return strings.Contains(agent, word) }
	fetchers := []string{"bot", "preview", "crawler", "spider", "facebookexternalhit", "whatsapp", "slack"}
	return r.Method == http.MethodHead || r.Header.Get("Sec-Purpose")+r.Header.Get("Purpose") != "" ||
		slices.ContainsFunc(fetchers, isNamed)
}

func (v *visit) setCookie(credential login.Credential, seconds int) {
	isSecure := v.settings().URL == "https://"+v.host() || v.request.Header.Get("X-Forwarded-Proto") == "https"
	// Lax lets a link in a chat lead to a page. No GET but that of a login link changes anything.
	http.SetCookie(v.writer, &http.Cookie{
		Name: v.cookieName, Value: string(credential), Path: "/", MaxAge: seconds,
		HttpOnly: true, Secure: isSecure, SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) host() string { return strings.ToLower(v.request.Host) }

// authenticate sets the session. It tries a few cookies of the name, since another port of the host can add one.
func (v *visit) authenticate() error {
	const most = 4
	v.session = api.Session{}
	cookies := v.request.CookiesNamed(v.cookieName)
	for _, cookie := range cookies[max(len(cookies)-most, 0):] {
		session, err := v.API.Authenticate(api.Visit{
			Credential: login.Credential(cookie.Value), Host: v.host(), Device: deviceOf(v.request.UserAgent()),
		})
		if errors.Is(err, api.ErrNotLoggedIn) {
			continue
		}
		if err == nil {
			err = peerOf(v.request).check()
		}
		if err == nil {
			v.session = session
		}
		return err
	}
	return api.ErrNotLoggedIn
}

// deviceOf names a browser and its system. It repeats nothing of what the browser sent.
func deviceOf(userAgent string) string {
	var names []string
	// A sign is a word of the User-Agent, and the name that it stands for. The first that is there counts.
	isShown := func(sign [2]string) bool { return strings.Contains(userAgent, sign[0]) }
	for _, signs := range [][][2]string{
		{
			{"Edg", "Edge"}, {"Firefox", "Firefox"}, {"FxiOS", "Firefox"}, {"Chrome", "Chrome"}, {"CriOS", "Chrome"},
			{"Safari", "Safari"}, {"curl", "curl"},
		},
		{
			{"iPhone", "iPhone"}, {"iPad", "iPad"}, {"Android", "Android"}, {"Windows", "Windows"},
			{"Macintosh", "macOS"}, {"Linux", "Linux"},
		},
	} {
		if at := slices.IndexFunc(signs, isShown); at >= 0 {
			names = append(names, signs[at][1])
		}
	}
	return strings.Join(names, ", ")
}

func (v *visit) endLogin() (result, error) {
	id := v.field("login")
	ended, err := call(v, api.EndLogin, id)
	if err != nil {
		return result{}, err
	}
	done := result{notice: core.Say("web.logins_ended").Counting(len(ended))}
	if id == api.AllLogins || id == string(v.session.ID) {
		v.setCookie("", -1)
		done = result{next: "/"}
	}
	return done, nil
}
