package gateway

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

// UpstreamConfig describes a service. In URL and Headers, ${NAME} stands for a variable.
type UpstreamConfig struct {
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

// Upstream does a job by calling an HTTP service that knows nothing of souk. It is safe for concurrent use, and none of
// its errors holds a secret.
type Upstream struct {
	// Schema is nil if the service takes any object.
	Schema *schemas.Input

	method  string
	address template
	header  http.Header
	secrets secrets
	client  *http.Client
}

// NewUpstream checks a service's description. It connects to nothing.
func NewUpstream(cfg UpstreamConfig) (*Upstream, error) {
	u := &Upstream{Schema: cfg.Schema, method: strings.ToUpper(cfg.Method), client: safehttp.WithoutRedirects(cfg.HTTP)}
	if err := u.readURL(cfg.URL, cfg.Getenv); err != nil {
		return nil, fmt.Errorf("the upstream's URL: %w", err)
	}
	if err := u.readHeaders(cfg.Headers, cfg.Getenv); err != nil {
		return nil, err
	}
	fields := u.address.fields()
	if len(fields) > 0 {
		u.method = cmp.Or(u.method, http.MethodGet)
	}
	if u.method = cmp.Or(u.method, http.MethodPost); !slices.Contains(methods, u.method) {
		return nil, fmt.Errorf("the method is one of %s, not %.20q", strings.Join(methods, ", "), cfg.Method)
	}
	if u.Schema == nil && len(fields) == 0 && u.method == http.MethodGet {
		fields = []string{"query"}
	}
	if u.Schema == nil && len(fields) > 0 {
		var err error
		u.Schema, err = schemas.OfStrings(fields...)
		return u, err
	}
	for _, field := range fields {
		if !u.Schema.Has(field) {
			return nil, fmt.Errorf("the upstream's URL has {%s}, and the input has no such field", field)
		}
	}
	return u, nil
}

func (u *Upstream) readURL(text string, getenv func(string) string) error {
	base, query, hasQuery := strings.Cut(text, "?")
	base, baseErr := u.secrets.expand(base, getenv, func(value string) string { return value })
	query, queryErr := u.secrets.expand(query, getenv, percentEncode)
	err := cmp.Or(baseErr, queryErr)
	if err != nil {
		return err
	}
	if hasQuery {
		base += "?" + query
	}
	if u.address, err = parseTemplate(base); err != nil {
		return err
	}
	for _, pair := range u.address.pairs {
		name, value, _ := strings.Cut(pair, "=")
		u.secrets.addIfCredential(name, value)
	}
	if origin, err := url.Parse(u.address.origin); err == nil {
		password, _ := origin.User.Password()
		u.secrets.add(password)
	}
	return nil
}

func (u *Upstream) readHeaders(lines []string, getenv func(string) string) error {
	given := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("header %d does not have the form 'Name: value'", i+1)
		}
		value, err := u.secrets.expand(strings.TrimSpace(value), getenv, func(value string) string { return value })
		if err != nil {
			return fmt.Errorf("the header %s: %w", name, err)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %s has a line break or a control character", name)
		}
		u.secrets.addIfCredential(name, value)
		given.Add(name, value)
	}
	u.header = http.Header{"User-Agent": {safehttp.UserAgent}, "Accept": {"application/json, text/plain;q=0.9, */*;q=0.1"}}
	maps.Copy(u.header, given)
	u.header.Del("Accept-Encoding") // One copied from a browser asks for codings that the client cannot undo.
	return nil
}

// Call does one job, and gives a JSON object. A *capability.Declined says that the service cannot do this one.
// forwarded holds further headers for the service.
func (u *Upstream) Call(ctx context.Context, input []byte, forwarded http.Header) ([]byte, error) {
	request, err := u.request(ctx, input)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, forwarded)
	maps.Copy(request.Header, u.header)
	request.Host = cmp.Or(u.header.Get("Host"), request.Host)
	response, err := u.client.Do(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("the service did not answer in time")
	} else if err != nil {
		return nil, u.connectionError("the service could not be reached", err)
	}
	defer response.Body.Close()
	return u.read(response)
}

// ConnectionError reports trouble on the way to or from the service.
type ConnectionError struct {
	What, Cause string
}

func (e *ConnectionError) Error() string {
	return e.What + ": " + e.Cause
}

func (u *Upstream) connectionError(what string, cause error) error {
	if outer, ok := errors.AsType[*url.Error](cause); ok {
		cause = outer.Err // The outer one quotes the URL.
	}
	if u.secrets.appearIn(cause.Error()) {
		return &ConnectionError{what, "the cause is withheld, since it holds a secret"}
	}
	return &ConnectionError{what, cause.Error()}
}

func (u *Upstream) request(ctx context.Context, input []byte) (*http.Request, error) {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if !json.Valid(input) || decoder.Decode(&fields) != nil || fields == nil {
		return nil, capability.Decline("bad input: not a JSON object")
	}
	for name := range fields {
		// The price counted "Quantity" as "quantity". A case-sensitive service would do a job of another size.
		if name != "quantity" && strings.EqualFold(name, "quantity") {
			return nil, capability.Decline(`bad input: write "quantity" in lower case`)
		}
	}
	// Encoded anew, so that a field given twice cannot mean one thing here and another to the service.
	body, err := plaintext.JSON(fields)
	if err != nil {
		return nil, err
	}
	if u.Schema != nil {
		if err := u.Schema.Check(body); err != nil {
			return nil, capability.Decline("bad input: %.300s", err)
		}
	}
	var extra map[string]any
	header := http.Header{"Content-Type": {"application/json"}}
	if u.method == http.MethodGet {
		extra, header = maps.Clone(fields), http.Header{}
		maps.DeleteFunc(extra, func(name string, _ any) bool { return !u.Schema.Has(name) })
		body = nil
	}
	address, err := u.address.fill(fields, extra)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, u.method, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the upstream's URL is not valid once it is filled in")
	}
	request.Header = header
	return request, nil
}
