package x402

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

func checkOrigins(origins []string) error {
	for _, origin := range origins { // With so much as a slash after it, it would match no browser's.
		parsed, err := url.Parse(origin)
		if origin != "*" && (err != nil || parsed.Host == "" || !strings.EqualFold(origin, parsed.Scheme+"://"+parsed.Host)) {
			return fmt.Errorf("x402: %.80q in PaywallConfig.AllowOrigins is not a scheme and a host, such as https://example.com", origin)
		}
	}
	return nil
}

// allowOrigin lets an allowed site's page read the response and its x402 headers, and says whether the request is from
// one. It never allows cookies.
func (s *sale) allowOrigin() bool {
	origin, header := s.r.Header.Get("Origin"), s.w.Header()
	if origin == "" || !slices.ContainsFunc(s.cfg.AllowOrigins, func(allowed string) bool { return allowed == "*" || strings.EqualFold(allowed, origin) }) {
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Del("Access-Control-Allow-Credentials")
	addOnce(header, "Access-Control-Expose-Headers", HeaderChallenge+", "+HeaderSettlement+", Retry-After")
	addOnce(header, "Vary", "Origin")
	return true
}

func addOnce(header http.Header, name, value string) {
	if !slices.Contains(header.Values(name), value) {
		header.Add(name, value)
	}
}

// answerPreflight says whether the request was one. It allows whichever headers are asked for: the official client
// sends more than the payment.
func (s *sale) answerPreflight() bool {
	method := s.r.Header.Get("Access-Control-Request-Method")
	if s.r.Method != http.MethodOptions || method == "" {
		return false
	}
	header := s.w.Header()
	header.Set("Access-Control-Allow-Methods", method)
	header["Access-Control-Allow-Headers"] = s.r.Header.Values("Access-Control-Request-Headers")
	header.Set("Access-Control-Max-Age", "600")
	s.w.WriteHeader(http.StatusNoContent)
	return true
}
