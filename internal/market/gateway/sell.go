package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/payment/acceptance"
	"souk/internal/payment/buyer"
	"souk/x402"
	"souk/x402/escrow"
)

// Worker is one agent as a paywall sells it, whether its work runs in this process or in an operator's service.
type Worker struct {
	ID, Capability, Description string
	// InputSchema and Example describe the input in the 402, unless the capability is a standard one, which has its own.
	InputSchema, Example json.RawMessage
	// ExampleRequests tell planners how people ask for the work.
	ExampleRequests []string
	// Timeout bounds Run. Zero means the paywall's default.
	Timeout time.Duration
	// Escrow sells the job under escrow, and no other way.
	Escrow bool
	// Channel also offers a payment channel for a small price, unless the job is sold under escrow.
	Channel bool
	// Price gives the terms for an input, or an *x402.Refusal. It is not called when a buyer resends a payment that
	// already has a claim, so a worker that has left the market still hands over the replies that it was paid for.
	Price func(input []byte) (x402.Offer, error)
	// Run does a job whose payment is verified and not yet settled. A *capability.Declined declines the job.
	Run func(r *http.Request, input []byte) (capability.Reply, error)
	// PublicError, if set, gives what a buyer may be told of a failure. By default the cause is only logged.
	PublicError func(error) string
	Log         *slog.Logger
}

// JSON makes a Worker's Run of work that gives no files.
func JSON(run func(r *http.Request, input []byte) ([]byte, error)) func(*http.Request, []byte) (capability.Reply, error) {
	return func(r *http.Request, input []byte) (capability.Reply, error) {
		output, err := run(r, input)
		return capability.JSONReply(output), err
	}
}

// IsPreflight says whether a browser is asking if it may send a request. The paywall answers that, and sells nothing for it.
func IsPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != "" && r.Header.Get(x402.HeaderPayment) == ""
}

// Sell answers one request for a job: with the terms if it is unpaid, and else with the output. Only an output that
// answers its input is charged for.
func Sell(paywall *x402.Paywall, worker Worker, w http.ResponseWriter, r *http.Request) {
	route := x402.Route{
		Price:       func(_ *http.Request, input []byte) (x402.Offer, error) { return worker.Price(input) },
		Description: worker.Description, Timeout: worker.Timeout,
		MaxBodyBytes: capability.MaxInputBytes, MaxReplyBytes: capability.MaxReplyBytes(worker.Capability),
	}
	if worker.Escrow {
		route.Schemes = []string{escrow.Scheme}
	} else if worker.Channel {
		route.Schemes = []string{buyer.Exact, buyer.Channel}
	}
	if spec, standard := capability.Lookup(worker.Capability); standard {
		worker.InputSchema, worker.Example = spec.InputSchema, spec.Example
	}
	if worker.InputSchema != nil {
		route.Extensions, _ = x402.DescribeInput(worker.InputSchema, worker.Example) // Constants, or checked at start-up.
	}
	route.Extensions = schemas.WithExamples(route.Extensions, worker.ExampleRequests)
	paywall.Protect(route, http.HandlerFunc(worker.serveJob)).ServeHTTP(w, r)
}

// serveJob is the handler behind the paywall, which settles the payment only after a 200.
func (worker Worker) serveJob(w http.ResponseWriter, r *http.Request) {
	reply, err := worker.runChecked(r)
	if declined, ok := errors.AsType[*capability.Declined](err); ok {
		wire.WriteError(w, http.StatusUnprocessableEntity, declined.Reason)
		return
	} else if err != nil {
		worker.Log.Warn("a job failed", "agent", worker.ID, "error", err)
		cause := "the worker failed"
		if worker.PublicError != nil {
			cause = worker.PublicError(err)
		}
		wire.WriteError(w, http.StatusInternalServerError, cause+"; nothing was charged")
		return
	}
	reply.Write(w)
}

// runChecked checks the input against the capability's schema, and the output against both.
func (worker Worker) runChecked(r *http.Request) (reply capability.Reply, err error) {
	input, err := io.ReadAll(r.Body)
	if err != nil {
		return reply, err
	}
	if err := capability.CheckInput(worker.Capability, input); err != nil {
		return reply, capability.Decline("bad input: %v", err)
	}
	if reply, err = worker.Run(r, input); err != nil {
		return reply, err
	}
	if limit := capability.MaxReplyBytes(worker.Capability); len(reply.Body) > limit {
		return reply, capability.Decline("the output would be over %d bytes", limit)
	}
	if _, err := acceptance.Open(worker.Capability, input, reply); err != nil {
		return reply, fmt.Errorf("the service's output does not fit the schema of %s, or the input: %w", worker.Capability, err)
	}
	return reply, nil
}
