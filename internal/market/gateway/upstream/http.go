package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const acceptedTypes = "application/json, text/plain;q=0.9, */*;q=0.1"

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch}

// RouteConfig describes one HTTP route.
type RouteConfig struct {
	Access
	// URL may hold an input's fields, as {city}.
	URL string
	// Method defaults to GET if only the URL has fields, and else to POST.
	Method string
	// Body, if set, is the JSON to send in place of the input. Its strings may hold fields.
	Body []byte
	// Poll, if set, is the URL at which to ask about a job, filled in from the fields of the 202 that began it.
	Poll string
	// Schema defaults to one that needs each field of the URL and the body, as a string.
	Schema *schemas.Input
}

// Route is a Service that makes one HTTP request for a job.
type Route struct {
	// Schema is nil if the service takes any object.
	Schema *schemas.Input

	exchange
	method  string
	address template
	body    any
}

// NewRoute checks a route's description. It connects to nothing.
func NewRoute(cfg RouteConfig) (_ *Route, err error) {
	r := &Route{Schema: cfg.Schema, method: strings.ToUpper(cfg.Method)}
	if r.site, r.address, err = newSite(cfg.Access, cfg.URL); err != nil {
		return nil, err
	}
	if cfg.Poll != "" {
		poll, err := parseTemplate(cfg.Poll)
		if err != nil {
			return nil, fmt.Errorf("the URL to poll: %w", err)
		}
		r.polls = []template{poll}
	}
	fields := r.address.fields()
	if cfg.Body != nil {
		if err := plaintext.ParseJSON(cfg.Body, &r.body); err != nil || r.method == http.MethodGet {
			return nil, errors.New("the body is JSON, and does not go with GET")
		}
		fields = fieldsIn(r.address.String() + string(cfg.Body))
	} else if len(fields) > 0 {
		r.method = cmp.Or(r.method, http.MethodGet)
	}
	if r.method = cmp.Or(r.method, http.MethodPost); !slices.Contains(methods, r.method) {
		return nil, fmt.Errorf("the method is one of %s, not %.20q", strings.Join(methods, ", "), cfg.Method)
	}
	if r.Schema == nil && len(fields) == 0 && r.method == http.MethodGet {
		fields = []string{"query"}
	}
	if r.Schema == nil && len(fields) > 0 {
		r.Schema, err = schemas.OfStrings(fields...)
		return r, err
	}
	for _, field := range fields {
		if !r.Schema.Has(field) {
			return nil, fmt.Errorf("the upstream is to be sent {%s}, and the input has no such field", field)
		}
	}
	return r, nil
}

// Do implements Service.
func (r *Route) Do(ctx context.Context, job Job) (capability.Reply, error) {
	fields, err := job.fields(r.Schema)
	if err != nil {
		return capability.Reply{}, err
	}
	var extra map[string]any
	body := capability.JSONReply(plaintext.MustJSON(fields))
	if r.body != nil {
		body.Body = plaintext.MustJSON(fillBody(r.body, fields))
	} else if r.method == http.MethodGet {
		extra, body = maps.Clone(fields), capability.Reply{}
		maps.DeleteFunc(extra, func(name string, _ any) bool { return !r.Schema.Has(name) })
	}
	address, err := r.address.fill(fields, extra)
	if err != nil {
		return capability.Reply{}, err
	}
	return r.send(ctx, job, r.method, address, body)
}

// exchange makes a job's request, and follows it to its end.
type exchange struct {
	*site
	// polls are where a job may be asked about, if its 202 has no link.
	polls []template
	// givesPages says that a web page is a result here, and no error page.
	givesPages bool
}

func (e exchange) send(ctx context.Context, job Job, method, address string, body capability.Reply) (capability.Reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body.Body))
	if err != nil {
		return capability.Reply{}, errors.New("the upstream's URL is not valid once it is filled in")
	}
	maps.Copy(request.Header, job.Header)
	request.Header.Set("Accept", acceptedTypes)
	if body.MediaType != "" {
		request.Header.Set("Content-Type", body.MediaType)
	}
	response, err := safehttp.WithoutRedirects(e.client()).Do(request)
	if err != nil {
		return capability.Reply{}, e.unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusAccepted {
		return e.await(ctx, job, response)
	}
	return e.read(job, response)
}
