// Package upstream has jobs done by an operator's service, which knows nothing of souk: one HTTP route, the operations of
// an OpenAPI document, the tools of an MCP server, or the skills of an A2A agent. None of its errors holds a secret.
package upstream

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
)

// Service does one kind of job. It is safe for concurrent use.
type Service interface {
	// Do returns once the work is finished, has failed, or ctx has ended. A *capability.Declined says that the service
	// cannot do this job.
	Do(ctx context.Context, job Job) (capability.Reply, error)
}

// Job is one request to a Service.
type Job struct {
	Input []byte
	// Header holds further headers for a service that is called by HTTP.
	Header http.Header
	// Progress, if set, is told in one short line how the work stands. It may be called often, from any goroutine.
	Progress func(string)
}

// Access is how a service is reached. In Headers, and in the service's URL, ${NAME} stands for a variable.
type Access struct {
	// Headers have the form "Name: value".
	Headers []string
	Getenv  func(string) string
	// Trusted calls the host that the operator named, and Guarded any other to which the service points.
	Trusted, Guarded *http.Client
}

// ConnectionError reports trouble on the way to or from the service. Its cause may name a private address.
type ConnectionError struct {
	What, Cause string
}

func (e *ConnectionError) Error() string {
	return e.What + ": " + e.Cause
}

// fields reads and checks the input. A nil schema takes any object.
func (j Job) fields(schema *schemas.Input) (map[string]any, error) {
	var fields map[string]any
	if plaintext.ParseJSON(j.Input, &fields) != nil || fields == nil {
		return nil, capability.Decline("bad input: not a JSON object")
	}
	for name := range fields {
		// The price counted "Quantity" as "quantity". A case-sensitive service would do a job of another size.
		if name != "quantity" && strings.EqualFold(name, "quantity") {
			return nil, capability.Decline(`bad input: write "quantity" in lower case`)
		}
	}
	if schema != nil {
		// Encoded anew, so that a field given twice cannot mean one thing here and another to the service.
		if err := schema.Check(plaintext.MustJSON(fields)); err != nil {
			return nil, capability.Decline("bad input: %.300s", err)
		}
	}
	return fields, nil
}

// explained adds the service's own reason, if there is one to pass on.
func explained(what, reason string) error {
	return errors.New(strings.TrimSuffix(what+": "+reason, ": "))
}
