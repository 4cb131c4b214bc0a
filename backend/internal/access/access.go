// Package access decides who is calling, and whether they may spend the node's money.
package access

import (
	"cmp"
	"crypto/subtle"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"souk/backend/internal/throttle"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

// Config holds the rules of access.
type Config struct {
	Keys Keys
	// OwnerToken is the secret that the data folder shares with commands run on it.
	OwnerToken string
	// Open lets callers on this machine spend with no key, until the first key is made. It is for test money on a
	// loopback address. StayOpen keeps that up although the node has keys, or is called by another name.
	Open, StayOpen bool
	// Hosts are the names, beside loopback and IP addresses, by which the node may be called.
	Hosts []string
	// Origins are the other web origins whose pages may call it.
	Origins []string
	// PerSecond is each caller's rate of requests that spend, with bursts of twice as many.
	PerSecond int
}

// Authenticator identifies callers and holds each to its rate. It is safe for concurrent use.
type Authenticator struct {
	Config
	spending, costlyReads *throttle.Limiter
}

// New makes an Authenticator.
func New(cfg Config) *Authenticator {
	limit := throttle.Limit{Burst: 2 * cfg.PerSecond, Every: time.Second / time.Duration(max(cfg.PerSecond, 1))}
	return &Authenticator{Config: cfg, spending: throttle.New(limit), costlyReads: throttle.New(limit)}
}

// demoID stands for a key's id in the demo's own sessions. Real ones begin with k_.
const demoID = "demo"

// Caller is who made a request.
type Caller struct {
	// KeyID is "" for the owner and for anyone without a key.
	KeyID string
	Owner bool
	// MaySpend is false for a visitor, who can only watch.
	MaySpend bool
	// EndsDisputes says that the caller has the pass for the page of disputes.
	EndsDisputes bool
	// PerQuery and PerDay are a key's caps.
	PerQuery, PerDay money.Amount
	// address is set for a caller with no key.
	address string
}

// ForSession is the caller as a session remembers it.
func (c Caller) ForSession() session.Caller {
	return session.Caller{ID: c.KeyID, DailyCap: c.PerDay}
}

// Name tells callers apart for their rate limits and their shares of a quota.
func (c Caller) Name() string {
	if c.Owner {
		return "owner"
	}
	return cmp.Or(c.KeyID, c.address)
}

// MayRead says whether the caller may see the text of a session that was run for the given caller.
func (c Caller) MayRead(sessionCaller string) bool {
	return c.Owner || c.MaySpend && c.KeyID == sessionCaller
}

// ErrNeedsKey refuses a visitor.
var ErrNeedsKey = wire.Errorf(http.StatusUnauthorized,
	"this node needs an API key, as Authorization: Bearer KEY; its operator makes one with: souk keys create NAME")

// CheckSite refuses a request for a host, or from a web page, that the node does not know.
func (a *Authenticator) CheckSite(r *http.Request) error {
	// This stops DNS rebinding, by which another site's page would count as the same origin.
	if !a.knowsHost(hostOf(r)) {
		return wire.Errorf(http.StatusForbidden, "this node does not go by the host %.80q; see --public-url and --allow-host", r.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" && !a.knowsOrigin(origin, r.Host) {
		return wire.Errorf(http.StatusForbidden, "pages from %.80q may not call this node; see --allow-origin", origin)
	}
	return nil
}

// CheckSiteStrictly is CheckSite for routes on which a GET changes something. It also refuses another site's link or
// image, for which a browser sends no Origin.
func (a *Authenticator) CheckSiteStrictly(r *http.Request) error {
	if site := r.Header.Get("Sec-Fetch-Site"); r.Header.Get("Origin") == "" && (site == "cross-site" || site == "same-site") {
		return wire.Errorf(http.StatusForbidden, "another site's pages may not call this route")
	}
	return a.CheckSite(r)
}

// Identify checks where a request comes from, and finds its caller.
func (a *Authenticator) Identify(r *http.Request) (Caller, error) {
	if err := a.CheckSite(r); err != nil {
		return Caller{}, err
	}
	caller, err := a.callerOf(r)
	if pass := r.Header.Get(wire.DisputesHeader); pass != "" {
		caller.EndsDisputes = subtle.ConstantTimeCompare([]byte(pass), []byte(wire.DisputesPass(a.OwnerToken))) == 1
	}
	return caller, err
}

func (a *Authenticator) callerOf(r *http.Request) (Caller, error) {
	secret := SecretOf(r)
	switch {
	case secret == "":
		open, err := a.isOpenTo(r)
		return Caller{MaySpend: open, address: safehttp.CallerAddress(r).String()}, err
	case a.IsOwner(r) && r.Header.Get(wire.DemoHeader) != "":
		return Caller{KeyID: demoID, Owner: true, MaySpend: true}, nil
	case a.IsOwner(r):
		return Caller{Owner: true, MaySpend: true}, nil
	}
	key, err := a.Keys.find(r.Context(), secret)
	return Caller{KeyID: key.ID, MaySpend: err == nil, PerQuery: key.PerQuery, PerDay: key.PerDay}, err
}

// IsOwner says whether a request is from a command on the node's data folder.
func (a *Authenticator) IsOwner(r *http.Request) bool {
	return subtle.ConstantTimeCompare([]byte(SecretOf(r)), []byte(a.OwnerToken)) == 1
}

// isOpenTo looks for any sign that the node has callers beyond this machine, since a proxy need not add a header.
func (a *Authenticator) isOpenTo(r *http.Request) (bool, error) {
	switch {
	case !a.Open || isForwarded(r):
		return false, nil
	case a.StayOpen:
		return true, nil
	case !safehttp.IsLoopback(hostOf(r)):
		return false, nil
	}
	hasKeys, err := a.Keys.everMade(r.Context())
	return !hasKeys && err == nil, err
}

// CheckContentType stops cross-site request forgery: a browser sends JSON to another site only after a CORS preflight.
func CheckContentType(r *http.Request) error {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" && r.ContentLength != 0 {
		return wire.Errorf(http.StatusUnsupportedMediaType, "send the body with Content-Type: application/json")
	}
	return nil
}

// AdmitSpending limits the calls that can cost the node money, and refuses a visitor's.
func (a *Authenticator) AdmitSpending(caller Caller) error {
	if !caller.MaySpend {
		return ErrNeedsKey
	}
	return a.limit(a.spending, caller)
}

// AdmitCostlyRead limits the requests that spend nothing, but make the chain or the database work.
func (a *Authenticator) AdmitCostlyRead(caller Caller) error {
	return a.limit(a.costlyReads, caller)
}

func (a *Authenticator) limit(limiter *throttle.Limiter, caller Caller) error {
	if !caller.Owner && limiter.Take(caller.Name(), 1) != nil {
		return wire.Errorf(http.StatusTooManyRequests, "the limit is %d requests a second", a.PerSecond)
	}
	return nil
}

// SecretOf gives the key that a request carries, or "".
func SecretOf(r *http.Request) string {
	return cmp.Or(wire.Bearer(r), strings.TrimSpace(r.Header.Get("X-Api-Key")))
}

func hostOf(r *http.Request) string {
	return (&url.URL{Host: r.Host}).Hostname()
}

func (a *Authenticator) knowsHost(host string) bool {
	_, notAnAddress := netip.ParseAddr(host)
	return notAnAddress == nil || safehttp.IsLoopback(host) || containsFold(a.Hosts, host)
}

func (a *Authenticator) knowsOrigin(origin, host string) bool {
	parsed, err := url.Parse(origin)
	return err == nil && strings.EqualFold(parsed.Host, host) || a.SharesWith(origin)
}

// SharesWith says whether an origin is one of the other sites that may call the node.
func (a *Authenticator) SharesWith(origin string) bool {
	return containsFold(a.Origins, origin)
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}
