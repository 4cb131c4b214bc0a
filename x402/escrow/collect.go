package escrow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
	"souk/x402"
)

const (
	firstPollPause, longestPollPause = 20 * time.Millisecond, 10 * time.Second
	// longestResultWait is how long a seller may fail to show what it has delivered, unless the review time is short.
	longestResultWait = 10 * time.Minute
)

// The ways in which [Buyer.Collect] ends with no result.
var (
	ErrNotLocked = errors.New("escrow: the payment was never locked, and nothing was paid")
	ErrRefunded  = errors.New("escrow: the job was refunded")
	ErrNoResult  = errors.New("escrow: the seller does not show the result that it delivered")
)

// Ticket is all that a buyer needs to collect a job. Keep it as JSON to go on after a restart.
type Ticket struct {
	Job     Hash         `json:"job"`
	Method  string       `json:"method"`
	URL     string       `json:"url"`
	Header  http.Header  `json:"headers,omitempty"`
	Body    []byte       `json:"body,omitempty"`
	Payment x402.Payment `json:"payment"`
}

// Order asks for a request's terms, and signs the first escrow offer that the buyer takes. No payment is sent yet.
func (b *Buyer) Order(request *http.Request) (Ticket, error) {
	ctx := request.Context()
	ticket := Ticket{Method: request.Method, URL: request.URL.String(), Header: request.Header.Clone()}
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if ticket.Body, err = safehttp.ReadAll(request.Body, b.cfg.MaxBodyBytes); err != nil {
			return Ticket{}, fmt.Errorf("escrow: read the request's body: %w", err)
		}
	}
	status, header, err := b.post(ctx, ticket)
	if err != nil {
		return Ticket{}, err
	}
	challenge, err := x402.ReadChallenge(header)
	if err != nil {
		return Ticket{}, fmt.Errorf("escrow: HTTP status %d: %w", status, err)
	}
	refusal := errors.New("none is under escrow")
	for _, offer := range challenge.Accepts {
		if offer.Scheme != Scheme {
			continue
		}
		terms, err := b.terms(offer)
		if err == nil && terms.Amount > b.cfg.MaxAmount {
			err = fmt.Errorf("the price is %d units and MaxAmount is %d", terms.Amount, b.cfg.MaxAmount)
		}
		if refusal = err; refusal != nil {
			continue
		}
		if ticket.Payment, err = b.Pay(ctx, challenge, offer, ticket.Body); err == nil {
			ticket.Job, _, err = JobOf(ticket.Payment)
		}
		return ticket, err
	}
	return Ticket{}, fmt.Errorf("%w: %w", x402.ErrNoAcceptableOffer, refusal)
}

// post sends a ticket's request, with its payment if it has one.
func (b *Buyer) post(ctx context.Context, ticket Ticket) (status int, header http.Header, err error) {
	request, err := http.NewRequestWithContext(ctx, ticket.Method, ticket.URL, bytes.NewReader(ticket.Body))
	if err != nil {
		return 0, nil, err
	}
	if ticket.Header != nil {
		request.Header = ticket.Header.Clone()
	}
	if ticket.Payment.Payload != nil {
		if err := ticket.Payment.Attach(request.Header); err != nil {
			return 0, nil, err
		}
	}
	response, err := send(b.cfg.Client, request)
	if err != nil {
		return 0, nil, err
	}
	return response.StatusCode, response.Header, response.Body.Close()
}

// Collect sends a ticket's payment and waits for the result, through restarts of the seller. progress, if set, is given
// each poll's Status. After any error it may be called again with the same ticket, and never pays twice.
//
// It takes the price back when nothing is delivered in time, and disputes a delivery whose result it cannot fetch. A
// result is the caller's to judge: Accept or Dispute the job, or the seller is paid when the review time ends.
func (b *Buyer) Collect(ctx context.Context, ticket Ticket, progress func(Status)) (Status, error) {
	run := collection{Buyer: b, ticket: ticket, progress: progress}
	err := ctxsync.Retry(ctx, ctxsync.Doubling(firstPollPause, longestPollPause), func() (again bool, err error) {
		done, err := run.step(ctx)
		return !done, err
	})
	return run.status, err
}

// collection is one call of Collect.
type collection struct {
	*Buyer
	ticket   Ticket
	progress func(Status)

	status Status
	// refusal is the seller's reason not to lock the payment.
	refusal string
	// missingSince is when the seller first failed to show a delivered result.
	missingSince time.Time
}

func (c *collection) step(ctx context.Context) (done bool, _ error) {
	if c.status.State == "" {
		if _, _, err := JobOf(c.ticket.Payment); err != nil {
			return true, err
		}
		switch seen, _, err := c.contract.Observe(ctx, c.ticket.Payment); {
		case err != nil:
			return false, err
		case seen.State == x402.Open:
			return false, c.offerPayment(ctx)
		case seen.State != x402.Settled:
			return true, fmt.Errorf("%w: it is %s%s", ErrNotLocked, seen.State, c.refusal)
		}
	}
	status, err := c.contract.Poll(ctx, c.cfg.Client, c.cfg.Signer, c.ticket.Method, c.ticket.URL, c.ticket.Job, c.cfg.MaxBodyBytes)
	if status.State == "" {
		return false, err
	}
	if c.status = status; c.progress != nil {
		c.progress(status)
	}
	switch {
	case status.Reply != nil:
		return true, nil
	case status.Refund == status.Terms.Amount:
		return true, fmt.Errorf("%w: it is %s", ErrRefunded, status.State)
	case status.State == Locked:
		return false, c.awaitDelivery(ctx, err)
	}
	return c.awaitResult(ctx, err)
}

// offerPayment voids a payment that the seller refuses, since the seller could still lock it while no one watches.
func (c *collection) offerPayment(ctx context.Context) error {
	status, header, err := c.post(ctx, c.ticket)
	settlement, _ := x402.ReadSettlement(header)
	if err != nil || settlement.Pending() || status == http.StatusAccepted || status == http.StatusTooManyRequests || status >= 500 {
		return err
	}
	challenge, _ := x402.ReadChallenge(header)
	c.refusal = fmt.Sprintf(", after HTTP status %d %.100q", status, challenge.Error)
	_, err = c.Void(ctx, c.ticket.Payment)
	return err
}

func (c *collection) awaitDelivery(ctx context.Context, pollErr error) error {
	now, err := c.contract.Now(ctx)
	switch {
	case err != nil:
	case c.status.Due(now):
		_, err = c.contract.Settle(ctx, c.ticket.Job)
	case errors.Is(pollErr, ErrUnknownJob): // The seller has lost the request.
		_, _, err = c.post(ctx, c.ticket)
	}
	return err
}

func (c *collection) awaitResult(ctx context.Context, pollErr error) (done bool, _ error) {
	now, err := c.contract.Now(ctx)
	if err != nil {
		return false, err
	}
	if c.missingSince.IsZero() {
		c.missingSince = now
	}
	wait := longestResultWait
	if c.status.State == Delivered {
		wait = min(wait, c.status.Deadline.Sub(c.missingSince)/2)
	}
	if now.Sub(c.missingSince) < wait && !errors.Is(pollErr, ErrWrongResult) {
		return false, pollErr
	}
	if c.status.State == Delivered && !c.status.Due(now) {
		change, err := c.contract.Dispute(ctx, c.cfg.Signer, c.ticket.Job)
		if err != nil {
			return false, err
		}
		c.status.Job = change.After
	}
	return true, errors.Join(fmt.Errorf("%w, and the job is %s", ErrNoResult, c.status.State), pollErr)
}
