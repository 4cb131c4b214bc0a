package upstream

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

// site is the host that the operator named, with its credentials. As an http.RoundTripper it adds them to requests for
// that host alone, and sends any other request through the address guard.
type site struct {
	Access
	origin string
	header http.Header
	// keys are the name=value parts of the URL's query that hold a secret.
	keys    []string
	secrets secrets
}

// newSite also gives the URL, with its variables filled in.
func newSite(access Access, address string) (*site, template, error) {
	s := &site{Access: access, header: http.Header{}}
	parsed, err := s.readURL(address)
	if err != nil {
		return nil, parsed, fmt.Errorf("the upstream's URL: %w", err)
	}
	return s, parsed, s.readHeaders()
}

func verbatim(value string) string { return value }

func (s *site) readURL(text string) (template, error) {
	base, query, hasQuery := strings.Cut(text, "?")
	base, baseErr := s.secrets.expand(base, s.Getenv, verbatim)
	query, queryErr := s.secrets.expand(query, s.Getenv, percentEncode)
	if err := cmp.Or(baseErr, queryErr); err != nil {
		return template{}, err
	}
	if hasQuery {
		base += "?" + query
	}
	address, err := parseTemplate(base)
	if err != nil {
		return address, err
	}
	for _, pair := range address.pairs {
		name, value, _ := strings.Cut(pair, "=")
		if s.secrets.addIfCredential(name, value); s.secrets.appearIn(value) && !placeholder.MatchString(value) {
			s.keys = append(s.keys, pair)
		}
	}
	origin, _ := url.Parse(address.origin) // parseTemplate has parsed it.
	s.origin = originOf(origin)
	if origin.User != nil {
		password, _ := origin.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(origin.User.Username() + ":" + password))
		s.secrets.add(password)
		s.secrets.add(basic)
		s.header.Set("Authorization", "Basic "+basic)
	}
	return address, nil
}

func originOf(address *url.URL) string {
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	return address.Scheme + "://" + strings.ToLower(address.Hostname()) + ":" + port
}

func (s *site) readHeaders() error {
	given := http.Header{}
	for i, line := range s.Headers {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("header %d does not have the form 'Name: value'", i+1)
		}
		value, err := s.secrets.expand(strings.TrimSpace(value), s.Getenv, verbatim)
		if err != nil {
			return fmt.Errorf("the header %s: %w", name, err)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %s has a line break or a control character", name)
		}
		s.secrets.addIfCredential(name, value)
		given.Add(name, value)
	}
	maps.Copy(s.header, given)
	s.header.Del("Accept-Encoding") // One copied from a browser asks for codings that the client cannot undo.
	return nil
}

func (s *site) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", safehttp.UserAgent)
	request.Header.Del("Referer") // After a redirect it would hold the first URL, with its key.
	if originOf(request.URL) != s.origin {
		request.Header.Del("Authorization")
		return s.Guarded.Transport.RoundTrip(request)
	}
	maps.Copy(request.Header, s.header)
	request.Host = cmp.Or(s.header.Get("Host"), request.Host)
	for _, pair := range s.keys {
		if name, _, _ := strings.Cut(pair, "="); !request.URL.Query().Has(name) {
			request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+pair, "&")
		}
	}
	return s.Trusted.Transport.RoundTrip(request)
}

// client follows redirects. It has no timeout of its own, since a job has its own.
func (s *site) client() *http.Client {
	return &http.Client{Transport: s, CheckRedirect: s.Trusted.CheckRedirect}
}

// get fetches what the service has pointed to.
func (s *site) get(ctx context.Context, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the service points to something that is not a URL")
	}
	request.Header.Set("Accept", acceptedTypes)
	response, err := s.client().Do(request)
	return response, s.unreachable(err)
}

// download fetches a file to which the service has pointed.
func (s *site) download(ctx context.Context, address string) (capability.Reply, error) {
	response, err := s.get(ctx, address)
	if err != nil {
		return capability.Reply{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return capability.Reply{}, fmt.Errorf("a link of the service's answered %d", response.StatusCode)
	}
	body, err := s.body(response, capability.MaxFileBytes)
	return capability.ReadReply(response.Header, body), err
}

var errTooSlow = errors.New("the service did not answer in time")

// unreachable gives nil for no error.
func (s *site) unreachable(cause error) error {
	return s.connectionError("the service could not be reached", cause)
}

func (s *site) connectionError(what string, cause error) error {
	if outer, ok := errors.AsType[*url.Error](cause); ok {
		cause = outer.Err // The outer one quotes the URL.
	}
	switch {
	case cause == nil:
		return nil
	case errors.Is(cause, context.DeadlineExceeded):
		return errTooSlow
	case s.secrets.appearIn(cause.Error()):
		return &ConnectionError{what, "the cause is withheld, since it holds a secret"}
	}
	return &ConnectionError{what, cause.Error()}
}

// quote gives the service's own words as one short line, or "" if they hold a secret.
func (s *site) quote(said string) string {
	if s.secrets.appearIn(said) {
		return ""
	}
	return plaintext.Line(said, maxReasonRunes)
}

func (s *site) report(job Job, progress string) {
	if line := s.quote(progress); line != "" && job.Progress != nil {
		job.Progress(line)
	}
}

// libraryClient is for a library that would read a reply of any size.
func (s *site) libraryClient() *http.Client {
	return &http.Client{Transport: boundedBodies{s}, CheckRedirect: s.Trusted.CheckRedirect}
}

type boundedBodies struct {
	http.RoundTripper
}

func (b boundedBodies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, int64(maxReplyBytes))
	}
	return response, err
}
