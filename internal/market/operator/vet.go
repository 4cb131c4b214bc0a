// Package operator is what those who run workers need of the market: rules for a listing, its earnings, and why it
// loses hires.
package operator

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"souk/internal/chain/registry"
	"souk/internal/model/capability"
	"souk/internal/platform/safehttp"
)

// reservedIDs would pass for a part of the market, or for no agent at all.
var reservedIDs = strings.Fields("souk admin manager facilitator registry recorder official system root none null undefined")

const reservedPrefix = "souk_"

var confusables = strings.NewReplacer("0", "o", "1", "l", "rn", "m", "vv", "w")

// skeleton is the same for names that a reader could take for each other.
func skeleton(name string) string {
	return confusables.Replace(strings.ReplaceAll(name, "_", ""))
}

func lookAlike(name string, others []string) (string, bool) {
	shape := skeleton(name)
	at := slices.IndexFunc(others, func(other string) bool { return skeleton(other) == shape })
	if at < 0 {
		return "", false
	}
	return others[at], true
}

// VetID says why a new agent may not have an id, beyond the contract's own rules.
func VetID(id string, builtin, listed []string) error {
	if _, ok := lookAlike(id, reservedIDs); ok || strings.HasPrefix(confusables.Replace(id), reservedPrefix) {
		return fmt.Errorf("the id %s is reserved, since it could pass for a part of the market", id)
	}
	if slices.Contains(builtin, id) {
		return fmt.Errorf("the id %s is reserved for a built-in worker", id)
	}
	if other, ok := lookAlike(id, slices.Concat(builtin, listed)); ok {
		return fmt.Errorf("the id %s looks too like %s, which is another agent's", id, other)
	}
	return nil
}

// VetCapability refuses a bucket or a role that could pass for one of the market's own.
func VetCapability(name, role string) error {
	if capability.IsCity(name) {
		return fmt.Errorf("the capability %s is reserved: it is one of the city's, as are all that start with supply_ or service_", name)
	}
	if _, standard := capability.Lookup(name); standard {
		return nil
	}
	for _, spec := range capability.Standard() {
		if skeleton(name) == skeleton(spec.Name) {
			return fmt.Errorf("the capability %s looks too like the standard %s", name, spec.Name)
		}
		if skeleton(strings.ToLower(role)) == skeleton(strings.ToLower(spec.Role)) {
			return fmt.Errorf("the role %s is reserved for the capability %s; choose another with --role", spec.Role, spec.Name)
		}
	}
	return nil
}

// VetEndpoint refuses a URL that no buyer with this guard would call. It connects to nothing, since a worker is often
// listed before it is started.
func VetEndpoint(endpoint string, guard safehttp.Guard, needsTLS bool) error {
	if err := vetEndpoint(endpoint, guard, needsTLS); err != nil {
		return fmt.Errorf("%w: %w", registry.ErrInvalidEndpoint, err)
	}
	return nil
}

func vetEndpoint(endpoint string, guard safehttp.Guard, needsTLS bool) error {
	parsed, err := url.Parse(endpoint)
	if err != nil || parsed.Hostname() == "" {
		return errors.New("it is not a URL with a host")
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return errors.New("its port must be from 1 to 65535")
	}
	if strings.ContainsAny(endpoint, "#{}") {
		return errors.New("it is where buyers POST, so it has no #fragment and no {field}; a template goes in souk paywall --upstream")
	}
	if needsTLS && parsed.Scheme != "https" {
		return errors.New("with real money it must be https, since whoever reads a payment on its way can use it")
	}
	host := parsed.Hostname()
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	switch {
	case err != nil:
		return nil // A name is judged by its address, when it is dialled.
	case ip.IsUnspecified():
		return fmt.Errorf("%s is an address to listen on; give the one at which buyers reach this machine", ip)
	case guard.Check(netip.AddrPortFrom(ip, 0)) != nil:
		return fmt.Errorf("buyers do not call %s, which is not public; if yours run with --allow-address, give that here too", ip)
	}
	return nil
}

// DefaultRole is a standard capability's role, and for any other its name in the form WordCount.
func DefaultRole(name string) string {
	if spec, ok := capability.Lookup(name); ok {
		return spec.Role
	}
	var role string
	for word := range strings.SplitSeq(name, "_") {
		if word != "" {
			role += strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return role[:min(len(role), registry.MaxRoleLen)]
}

// CheckID applies the contract's rules to an id alone.
func CheckID(id string) error {
	if err := (registry.Listing{ID: id}).Validate(); errors.Is(err, registry.ErrInvalidID) {
		return err
	}
	return nil
}
