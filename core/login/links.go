package login

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

const (
	// LinkLife is how long a link can be used.
	LinkLife = 5 * time.Minute
	// maxLinks bounds the links that are open, and maxOffers the credentials of one. The oldest makes room.
	maxLinks  = 32
	maxOffers = 16
)

// Links are the login links that have not been used. The zero value has none.
//
// Opening a link only offers a credential. The link is used up when one of its credentials comes back, as a browser
// sends it with the next request. So a program that fetches the link for a preview, and keeps no cookies, leaves it
// usable.
type Links struct {
	mu   sync.Mutex
	open []*link
}

type link struct {
	hash    string
	holder  Holder
	expires time.Time
	// offers has the hashes of the credentials that were given out.
	offers []string
}

// New gives the secret of a new link.
func (l *Links) New(holder Holder, now time.Time) (token string, expires time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	token, expires = rand.Text(), now.Add(LinkLife)
	l.open = appendWithin(l.open, &link{hash: hashOf(token), holder: holder, expires: expires}, maxLinks)
	return token, expires
}

// Offer gives a credential for a link, unless that is unknown, used or expired.
func (l *Links) Offer(token string, now time.Time) (Credential, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hash := hashOf(token)
	at := l.index(now, func(open *link) bool { return open.hash == hash })
	if at < 0 {
		return "", false
	}
	credential := newCredential()
	l.open[at].offers = appendWithin(l.open[at].offers, hashOf(credential), maxOffers)
	return credential, true
}

// Take uses up the link that offered a credential, and gives its holder.
func (l *Links) Take(credential Credential, now time.Time) (Holder, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hash := hashOf(credential)
	at := l.index(now, func(open *link) bool { return slices.Contains(open.offers, hash) })
	if at < 0 {
		return Holder{}, false
	}
	holder := l.open[at].holder
	l.open = slices.Delete(l.open, at, at+1)
	return holder, true
}

// Keep ends the links of each holder who fails a test.
func (l *Links) Keep(test func(Holder) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = slices.DeleteFunc(l.open, func(open *link) bool { return !test(open.holder) })
}

// index drops the expired links, and finds one among the others. The caller holds mu.
func (l *Links) index(now time.Time, isWanted func(*link) bool) int {
	l.open = slices.DeleteFunc(l.open, func(open *link) bool { return !now.Before(open.expires) })
	return slices.IndexFunc(l.open, isWanted)
}

func appendWithin[T any](list []T, item T, limit int) []T {
	return append(list[max(len(list)+1-limit, 0):], item)
}
