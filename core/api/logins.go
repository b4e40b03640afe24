package api

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/login"
)

var (
	// OpenWeb gives a link that logs in to the web page once. Only a call from the command line starts serving the
	// page. Its input is the caller's Owner.ID in a chat, with whom the login then ends.
	OpenWeb = compound("open", OwnerOnly, openWeb)
	// ListLogins lists the browsers that are logged in, newest first.
	ListLogins = query("logins", OwnerOnly, listLogins)
	// EndLogin ends the login whose id was typed, and gives it. AllLogins ends every login and every unused link.
	EndLogin = compound("logins.end", OwnerOnly, endLogin)

	loginOps = []Operation{OpenWeb, ListLogins, EndLogin}
)

const (
	// AllLogins is the word that EndLogin takes in place of an id.
	AllLogins = "all"
	// LoginPath comes before the secret in a link.
	LoginPath = "/login/"
)

var (
	// ErrLinkOver refuses a link that is wrong, used or expired.
	ErrLinkOver = core.Say("web.link_over")
	// ErrNotLoggedIn refuses a credential that belongs to no valid login.
	ErrNotLoggedIn = core.Say("web.not_logged_in")
)

// WebAddresses are where the web page is served, each with no path.
type WebAddresses struct {
	// Local is for the daemon's machine. Remote is the config's web.url, and may be empty.
	Local, Remote string
}

// WebLink logs in once.
type WebLink struct {
	// URL is for the daemon's machine. RemoteURL is the same link at web.url.
	URL       string    `json:"url"`
	RemoteURL string    `json:"remote_url,omitempty"`
	Expires   time.Time `json:"expires"`
}

// Login is a browser that may use the web page.
type Login struct {
	ID login.ID `json:"id"`
	// By asked for its link.
	By      Person    `json:"by"`
	Device  string    `json:"device,omitempty"`
	Host    string    `json:"host"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
}

// Visit is what a browser's request says about itself.
type Visit struct {
	Credential login.Credential
	Host       string
	// Device names the browser and its system.
	Device string
}

// Session is a visit that belongs to a valid login.
type Session struct {
	ID        login.ID
	Caller    Caller
	FormToken string
}

func (tx *opTx) logins() login.Logins {
	return login.Logins{Tx: tx.records(), Now: tx.Now, Owners: tx.live.Owners(tx.records())}
}

func loginRecord(stored login.Login) Login {
	return Login{
		ID: stored.ID, By: Person{stored.Holder.Name, stored.Holder.Via}, Device: stored.Device, Host: stored.Host,
		Created: stored.Created, Expires: stored.Expires,
	}
}

func openWeb(c *call, ownerID string) (WebLink, error) {
	if c.Web == nil {
		return WebLink{}, core.Say("web.not_served")
	}
	addresses, err := c.Web(c.caller.Actor.Via == core.ViaCommandLine)
	if err != nil {
		return WebLink{}, err
	}
	holder := login.Holder{Name: c.caller.Actor.Name, Via: c.caller.Actor.Via}
	now, err := write(c, func(tx *opTx) (time.Time, error) {
		if ownerID != "" {
			owners := tx.logins().Owners
			at := slices.IndexFunc(owners, func(owner core.Owner) bool { return owner.ID() == ownerID })
			if at < 0 {
				return tx.Now, core.Say("error.no_owner").With("Owner", shortened(ownerID))
			}
			holder.Owner = owners[at]
		}
		tx.LogAction(tx.by, core.Event{Text: core.Say("web.acted_link")})
		return tx.Now, nil
	})
	if err != nil {
		return WebLink{}, err
	}
	token, expires := c.links.New(holder, now)
	link := WebLink{URL: addresses.Local + LoginPath + token, Expires: expires}
	if addresses.Remote != "" {
		link.RemoteURL = addresses.Remote + LoginPath + token
	}
	return link, nil
}

func listLogins(tx *opTx, _ None) ([]Login, error) {
	return recordsOf(tx.logins().Valid(), loginRecord), nil
}

func endLogin(c *call, typed string) ([]Login, error) {
	typed = strings.ToLower(strings.TrimSpace(typed))
	if typed == AllLogins {
		c.loggingIn.Lock()
		defer c.loggingIn.Unlock()
		c.links.Keep(func(login.Holder) bool { return false })
	}
	return write(c, func(tx *opTx) ([]Login, error) {
		ended := slices.DeleteFunc(tx.logins().Valid(), func(stored login.Login) bool {
			return typed != AllLogins && typed != string(stored.ID)
		})
		if len(ended) == 0 && typed != AllLogins {
			return nil, core.Say("web.no_login").With("ID", shortened(typed))
		}
		for _, stored := range ended {
			login.Table(tx.records()).Delete(stored.ID)
			tx.LogAction(tx.by, core.Event{Text: core.Say("web.acted_ended").With("ID", string(stored.ID))})
		}
		return recordsOf(ended, loginRecord), nil
	})
}

// OfferLogin gives a credential for a link's secret. The link is used up once Authenticate has had the credential.
// Neither is an Op, because their caller is still a stranger.
func (s *Service) OfferLogin(token string) (login.Credential, error) {
	return read(&call{Service: s}, func(tx *opTx) (login.Credential, error) {
		s.dropOwnerlessLinks(tx)
		if credential, isOpen := s.links.Offer(token, tx.Now); isOpen {
			return credential, nil
		}
		return "", ErrLinkOver
	})
}

// Authenticate finds the login of a visit, or makes it if its credential has just been offered.
func (s *Service) Authenticate(visit Visit) (Session, error) {
	if session, err := s.findSession(visit); !errors.Is(err, ErrNotLoggedIn) {
		return session, err
	}
	s.loggingIn.Lock()
	defer s.loggingIn.Unlock()
	// Another request of the same browser may just have made the login.
	if session, err := s.findSession(visit); !errors.Is(err, ErrNotLoggedIn) {
		return session, err
	}
	holder, err := read(&call{Service: s}, func(tx *opTx) (login.Holder, error) {
		s.dropOwnerlessLinks(tx)
		if holder, isOffered := s.links.Take(visit.Credential, tx.Now); isOffered {
			return holder, nil
		}
		return login.Holder{}, ErrNotLoggedIn
	})
	if err != nil {
		return Session{}, err
	}
	return write(&call{Service: s}, func(tx *opTx) (Session, error) {
		session := sessionOf(tx.logins().Add(visit.Credential, holder, visit.Host, visit.Device))
		loggedIn := core.Say("web.acted_login").With("ID", string(session.ID))
		tx.LogAction(session.Caller.Actor, core.Event{Text: loggedIn, Detail: visit.Device})
		return session, nil
	})
}

func (s *Service) findSession(visit Visit) (Session, error) {
	return read(&call{Service: s}, func(tx *opTx) (Session, error) {
		if found, isValid := tx.logins().Find(visit.Credential); isValid && found.Host == visit.Host {
			return sessionOf(found), nil
		}
		return Session{}, ErrNotLoggedIn
	})
}

// EndOwnerlessLogins ends for good the logins and links of those who are no longer owners. Call it whenever another
// config comes into force.
func (s *Service) EndOwnerlessLogins() error {
	_, err := write(&call{Service: s}, func(tx *opTx) (None, error) {
		s.dropOwnerlessLinks(tx)
		tx.logins().Prune()
		return None{}, nil
	})
	return err
}

func (s *Service) dropOwnerlessLinks(tx *opTx) {
	owners := tx.logins().Owners
	s.links.Keep(func(holder login.Holder) bool { return holder.IsAmong(owners) })
}

func sessionOf(stored login.Login) Session {
	actor := core.Actor{Name: stored.Holder.Name, Via: core.ViaWeb}
	return Session{ID: stored.ID, Caller: Caller{Role: AsOwner, Actor: actor}, FormToken: stored.FormToken}
}
