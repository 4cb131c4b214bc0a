// Package upstream does a job by calling an HTTP service that knows nothing of souk.
package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch}

// Config describes a service. In URL and Headers, ${NAME} stands for a variable.
type Config struct {
	// URL may hold an input's fields, as {city}.
	URL string
	// Method defaults to GET if the URL has fields, and else to POST.
	Method string
	// Headers have the form "Name: value".
	Headers []string
	// Schema defaults to one that needs each of the URL's fields as a string.
	Schema *schemas.Input
	Getenv func(string) string
	HTTP   *http.Client
}

// Service is safe for concurrent use. None of its errors holds a secret.
type Service struct {
	// Schema is nil if the service takes any object.
	Schema *schemas.Input

	method  string
	address template
	header  http.Header
	secrets secrets
	client  *http.Client
}

// New checks a service's description. It connects to nothing.
func New(cfg Config) (*Service, error) {
	s := &Service{Schema: cfg.Schema, method: strings.ToUpper(cfg.Method), client: safehttp.WithoutRedirects(cfg.HTTP)}
	if err := s.readURL(cfg.URL, cfg.Getenv); err != nil {
		return nil, fmt.Errorf("the upstream's URL: %w", err)
	}
	if err := s.readHeaders(cfg.Headers, cfg.Getenv); err != nil {
		return nil, err
	}
	fields := s.address.fields()
	if len(fields) > 0 {
		s.method = cmp.Or(s.method, http.MethodGet)
	}
	if s.method = cmp.Or(s.method, http.MethodPost); !slices.Contains(methods, s.method) {
		return nil, fmt.Errorf("the method is one of %s, not %.20q", strings.Join(methods, ", "), cfg.Method)
	}
	if s.Schema == nil && len(fields) == 0 && s.method == http.MethodGet {
		fields = []string{"query"}
	}
	if s.Schema == nil && len(fields) > 0 {
		var err error
		s.Schema, err = schemas.OfStrings(fields...)
		return s, err
	}
	for _, field := range fields {
		if !s.Schema.Has(field) {
			return nil, fmt.Errorf("the upstream's URL has {%s}, and the input has no such field", field)
		}
	}
	return s, nil
}

func (s *Service) readURL(text string, getenv func(string) string) error {
	base, query, hasQuery := strings.Cut(text, "?")
	base, baseErr := s.secrets.expand(base, getenv, func(value string) string { return value })
	query, queryErr := s.secrets.expand(query, getenv, percentEncode)
	err := cmp.Or(baseErr, queryErr)
	if err != nil {
		return err
	}
	if hasQuery {
		base += "?" + query
	}
	if s.address, err = parseTemplate(base); err != nil {
		return err
	}
	for _, pair := range s.address.pairs {
		name, value, _ := strings.Cut(pair, "=")
		s.secrets.addIfCredential(name, value)
	}
	if origin, err := url.Parse(s.address.origin); err == nil {
		password, _ := origin.User.Password()
		s.secrets.add(password)
	}
	return nil
}

func (s *Service) readHeaders(lines []string, getenv func(string) string) error {
	given := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("header %d does not have the form 'Name: value'", i+1)
		}
		value, err := s.secrets.expand(strings.TrimSpace(value), getenv, func(value string) string { return value })
		if err != nil {
			return fmt.Errorf("the header %s: %w", name, err)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %s has a line break or a control character", name)
		}
		s.secrets.addIfCredential(name, value)
		given.Add(name, value)
	}
	s.header = http.Header{"User-Agent": {safehttp.UserAgent}, "Accept": {"application/json, text/plain;q=0.9, */*;q=0.1"}}
	maps.Copy(s.header, given)
	return nil
}

// Call does one job, and gives a JSON object. A *capability.Declined says that the service cannot do this one.
// passOn holds further headers for the service.
func (s *Service) Call(ctx context.Context, input []byte, passOn http.Header) ([]byte, error) {
	request, err := s.request(ctx, input)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, passOn)
	maps.Copy(request.Header, s.header)
	request.Host = cmp.Or(s.header.Get("Host"), request.Host)
	response, err := s.client.Do(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("the service did not answer in time")
	} else if err != nil {
		return nil, s.broken("the service could not be reached", err)
	}
	defer response.Body.Close()
	return s.read(response)
}

// ConnectionError reports trouble on the way to or from the service.
type ConnectionError struct {
	What, Cause string
}

func (e *ConnectionError) Error() string {
	return e.What + ": " + e.Cause
}

func (s *Service) broken(what string, cause error) error {
	if outer, ok := errors.AsType[*url.Error](cause); ok {
		cause = outer.Err // The outer one quotes the URL.
	}
	if s.secrets.appearIn(cause.Error()) {
		return &ConnectionError{what, "the cause is withheld, since it holds a secret"}
	}
	return &ConnectionError{what, cause.Error()}
}

func (s *Service) request(ctx context.Context, input []byte) (*http.Request, error) {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if !json.Valid(input) || decoder.Decode(&fields) != nil || fields == nil {
		return nil, capability.Decline("bad input: not a JSON object")
	}
	for name := range fields {
		// The price was read without regard to case, and the service may read it with.
		if name != "quantity" && strings.EqualFold(name, "quantity") {
			return nil, capability.Decline(`bad input: write "quantity" in lower case`)
		}
	}
	// Encoded anew, so that a field given twice cannot mean one thing here and another to the service.
	body, err := plaintext.JSON(fields)
	if err != nil {
		return nil, err
	}
	if s.Schema != nil {
		if err := s.Schema.Check(body); err != nil {
			return nil, capability.Decline("bad input: %.300s", err)
		}
	}
	var extra map[string]any
	header := http.Header{"Content-Type": {"application/json"}}
	if s.method == http.MethodGet {
		extra, header = maps.Clone(fields), http.Header{}
		maps.DeleteFunc(extra, func(name string, _ any) bool { return !s.Schema.Has(name) })
		body = nil
	}
	address, err := s.address.fill(fields, extra)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, s.method, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the upstream's URL is not valid once it is filled in")
	}
	request.Header = header
	return request, nil
}
