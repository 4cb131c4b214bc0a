package x402

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"souk/internal/platform/safehttp"
)

func checkPublicURL(text string) error {
	parsed, err := url.Parse(text)
	if text != "" && (err != nil || !isWebScheme(parsed.Scheme) || parsed.Host == "" || parsed.User != nil || strings.ContainsAny(text, "?#")) {
		return errors.New("x402: PaywallConfig.PublicURL must be an http or https URL with no user, query or fragment")
	}
	return nil
}

func isWebScheme(scheme string) bool {
	return scheme == "http" || scheme == "https"
}

func (s *sale) resource() Resource {
	base := strings.TrimSuffix(s.cfg.PublicURL, "/")
	if base == "" {
		base = calledAt(s.r)
	}
	return Resource{URL: base + s.r.URL.EscapedPath(), Description: s.route.Description}
}

// calledAt believes only a proxy on this machine, since a facilitator may publish a resource's URL in its catalog.
func calledAt(r *http.Request) string {
	scheme, host := "http", r.Host
	if r.TLS != nil {
		scheme = "https"
	}
	if safehttp.ParseAddress(r.RemoteAddr).IsLoopback() {
		if forwarded := strings.ToLower(safehttp.LastValue(r.Header, "X-Forwarded-Proto")); isWebScheme(forwarded) {
			scheme = forwarded
		}
		if forwarded := safehttp.LastValue(r.Header, "X-Forwarded-Host"); forwarded != "" && httpguts.ValidHostHeader(forwarded) {
			host = forwarded
		}
	}
	return scheme + "://" + host
}
