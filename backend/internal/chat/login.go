package chat

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

// Login is what a request says about its game and its character.
type Login struct {
	GameURL, Password, Secret, Name string
	// calledAt is the address by which the request reached this node.
	calledAt string
	// from is the address by which this node's own plaza limits the caller.
	from netip.Addr
}

// LoginOf reads a request's headers. X-Player-Id is not needed: the secret says who the character is.
func LoginOf(r *http.Request) Login {
	return Login{
		GameURL: r.Header.Get("X-Game-URL"), Password: r.Header.Get("X-Game-Password"),
		Secret: r.Header.Get("X-Player-Secret"), Name: r.Header.Get("X-Player-Name"), calledAt: wire.CalledAt(r),
		from: safehttp.CallerAddress(r),
	}
}

// shortestHidden is the shortest secret to redact. A shorter one would match inside ordinary words.
const shortestHidden = 6

// hide takes the password and the secret out of a text that a user or a game wrote.
func (l Login) hide(text string) string {
	for _, secret := range []string{l.Secret, l.Password} {
		if len(secret) >= shortestHidden {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return text
}

// Games is the allow-list for X-Game-URL.
type Games struct {
	// Listener is where this node's own plaza is dialled, whatever it was called.
	Listener string
	// Aliases are this node's other URLs, and Hosts its other names.
	Aliases, Hosts []string
	// Others are the URLs of the other games that the operator allows.
	Others []string
	// OwnClient reaches the listener, and OthersClient the other games.
	OwnClient, OthersClient *http.Client
}

// open dials only an address that the operator gave, never the one in the request.
func (g Games) open(login Login) (*game, error) {
	login.GameURL = strings.TrimRight(cmp.Or(login.GameURL, login.calledAt), "/")
	wanted, ok := parseAddress(login.GameURL)
	if !ok {
		return nil, wire.Errorf(http.StatusUnprocessableEntity, "X-Game-URL must be an http or https URL, with no user, query or fragment")
	}
	if at := slices.IndexFunc(g.Others, wanted.is); at >= 0 {
		login.from = netip.Addr{} // Another's server is not told where our callers are.
		return newGame(g.OthersClient, g.Others[at], login), nil
	}
	if wanted.is(login.calledAt) || g.isOwn(wanted) {
		return newGame(g.OwnClient, g.Listener, login), nil
	}
	return nil, wire.Errorf(http.StatusForbidden, "this node plays only in its own plaza, and in those named with --allow-game")
}

func (g Games) isOwn(wanted address) bool {
	knownName := safehttp.IsLoopback(wanted.host) ||
		slices.ContainsFunc(g.Hosts, func(host string) bool { return strings.EqualFold(host, wanted.host) })
	return slices.ContainsFunc(append([]string{g.Listener}, g.Aliases...), func(text string) bool {
		own, ok := parseAddress(text)
		if knownName {
			own.host = wanted.host
		}
		return ok && own == wanted
	})
}

// address is a base URL in a form that can be compared.
type address struct {
	scheme, host, port, path string
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func parseAddress(text string) (address, bool) {
	parsed, err := url.Parse(text)
	if err != nil || defaultPorts[parsed.Scheme] == "" || parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(text, "?#") {
		return address{}, false
	}
	return address{
		scheme: parsed.Scheme, host: strings.ToLower(parsed.Hostname()),
		port: cmp.Or(parsed.Port(), defaultPorts[parsed.Scheme]), path: strings.TrimRight(parsed.Path, "/"),
	}, true
}

func (a address) is(text string) bool {
	other, ok := parseAddress(text)
	return ok && other == a
}
