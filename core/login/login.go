// Package login keeps who may use the web page. A link is kept in memory and a login in the store, each as a hash of
// its secret, so that neither a backup nor a log has anything that logs in.
package login

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// Life is how long a login lasts, unless it is ended.
	Life = 30 * 24 * time.Hour
	// maxLogins bounds the logins that are kept. The oldest makes room for a new one.
	maxLogins = 100
	idLength  = 8
)

// ID names a login to its owner. It is no secret.
type ID string

// Holder is the person whom a link or a login is for.
type Holder struct {
	// Name and Via say who asked for the link, and where.
	Name string `json:"name,omitempty"`
	Via  string `json:"via"`
	// Owner is zero for the user of the daemon's machine, who is an owner for as long as there is a daemon.
	Owner core.Owner `json:"owner,omitzero"`
}

// IsAmong reports whether the holder is still an owner. One who was removed and paired again is not the same.
func (h Holder) IsAmong(owners []core.Owner) bool {
	return h.Owner.User == "" || slices.ContainsFunc(owners, func(owner core.Owner) bool {
		return owner.ID() == h.Owner.ID() && owner.Paired.Equal(h.Owner.Paired)
	})
}

// Login is one browser's right to use the web page.
type Login struct {
	ID     ID     `json:"id"`
	Hash   string `json:"hash"`
	Holder Holder `json:"holder"`
	// FormToken goes with each of its forms. It cannot be worked out from the cookie.
	FormToken string `json:"form_token"`
	// Host is the address at which it was made. It works at no other.
	Host   string `json:"host"`
	Device string `json:"device,omitempty"`
	// Generation is the store's tag at the time. So a restore ends every login, and revives none.
	Generation string    `json:"generation,omitempty"`
	Created    time.Time `json:"created"`
	Expires    time.Time `json:"expires"`
}

var schema = &core.Schema[ID, Login]{Name: "login", ID: func(l Login) ID { return l.ID }, Key: core.TextKey[ID]}

// Table holds the logins, and those that are over until the next Prune.
func Table(tx *core.Tx) core.Table[ID, Login] { return schema.In(tx) }

// Credential is what a browser keeps in its cookie: a login's id, a dot and a secret.
type Credential string

func newCredential() Credential {
	return Credential(strings.ToLower(rand.Text()[:idLength]) + "." + rand.Text())
}

func (c Credential) id() ID {
	id, _, _ := strings.Cut(string(c), ".")
	return ID(id[:min(len(id), idLength)])
}

func hashOf[S ~string](secret S) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Logins are those of one transaction.
type Logins struct {
	Tx     *core.Tx
	Now    time.Time
	Owners []core.Owner
}

func (l Logins) isValid(login Login) bool {
	return l.Now.Before(login.Expires) && login.Generation == l.Tx.Generation().Get().Tag &&
		login.Holder.IsAmong(l.Owners)
}

// Find gives the valid login that a credential proves.
func (l Logins) Find(credential Credential) (Login, bool) {
	login, found := Table(l.Tx).Get(credential.id())
	isProven := subtle.ConstantTimeCompare([]byte(hashOf(credential)), []byte(login.Hash)) == 1
	return login, found && isProven && l.isValid(login)
}

// Valid lists the logins that work now, newest first.
func (l Logins) Valid() []Login {
	valid := slices.DeleteFunc(slices.Collect(Table(l.Tx).All()), func(login Login) bool { return !l.isValid(login) })
	slices.SortStableFunc(valid, func(a, b Login) int { return b.Created.Compare(a.Created) })
	return valid
}

// Add stores the login of a credential that Links.Take has accepted.
func (l Logins) Add(credential Credential, holder Holder, host, device string) Login {
	l.Prune()
	if valid := l.Valid(); len(valid) >= maxLogins {
		Table(l.Tx).Delete(valid[len(valid)-1].ID)
	}
	login := Login{
		ID: credential.id(), Hash: hashOf(credential), Holder: holder, FormToken: rand.Text(), Host: host,
		Device: device, Generation: l.Tx.Generation().Get().Tag, Created: l.Now, Expires: l.Now.Add(Life),
	}
	Table(l.Tx).Put(login)
	return login
}

// Prune deletes the logins that are over, so that none works again when its owner is added again.
func (l Logins) Prune() {
	for login := range Table(l.Tx).All() {
		if !l.isValid(login) {
			Table(l.Tx).Delete(login.ID)
		}
	}
}
