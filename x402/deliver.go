package x402

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/internal/platform/ctxsync"
)

const (
	maxResends         = 5
	firstResendPause   = 100 * time.Millisecond
	longestResendPause = 2 * time.Second
)

// UnknownOutcomeError reports a payment that was sent and may have been cashed. Do not repeat the request as it was,
// which would pay again: [Payment.Attach] this payment to it, and the Transport will sign nothing new.
type UnknownOutcomeError struct {
	Payment Payment
	Err     error
}

func (e *UnknownOutcomeError) Error() string {
	return fmt.Sprintf("x402: the payment was sent and its outcome is unknown: %v", e.Err)
}

func (e *UnknownOutcomeError) Unwrap() error {
	return e.Err
}

// errAmbiguousRefusal is a refusal after an earlier copy may have been cashed. A seller who stores no replies refuses
// both a payment that it has cashed and one that it stopped waiting for.
var errAmbiguousRefusal = errors.New("the seller does not take it now, and it may have been submitted before")

// delivery is a signed payment on its way to the seller.
type delivery struct {
	request *http.Request
	body    []byte
	payment Payment
	// mayBeCashed is set once a copy has gone out with no definite answer. From then on a refusal proves nothing.
	mayBeCashed bool
}

// deliver sends the same payment until the seller gives a definite answer.
func (t *Transport) deliver(d delivery) (*http.Response, error) {
	var response *http.Response
	var undecided error
	err := ctxsync.Retry(d.request.Context(), ctxsync.Doubling(firstResendPause, longestResendPause), func() (again bool, _ error) {
		// net/http repeats a GET by itself if a connection that it has used before breaks.
		var copies atomic.Int32
		paid := d.request.Clone(httptrace.WithClientTrace(d.request.Context(), &httptrace.ClientTrace{WroteHeaders: func() { copies.Add(1) }}))
		if err := d.payment.Attach(paid.Header); err != nil {
			return false, err
		}
		got, err := t.send(paid, d.body)
		if err == nil {
			d.mayBeCashed = d.mayBeCashed || copies.Load() > 1
			if err = d.undecided(got); err == nil {
				err = t.readAhead(got)
			}
			if err == nil {
				response, undecided = got, nil
				return false, nil
			}
			got.Body.Close()
		}
		d.mayBeCashed, undecided = true, err
		return !errors.Is(err, errAmbiguousRefusal), nil
	}, backoff.WithMaxTries(maxResends+1))
	if undecided != nil {
		return nil, &UnknownOutcomeError{Payment: d.payment, Err: undecided}
	}
	return response, err
}

// undecided gives an error for a response that does not say what became of the payment.
func (d delivery) undecided(response *http.Response) error {
	settlement, err := ReadSettlement(response.Header)
	reported, status := err == nil, response.StatusCode
	switch {
	case settlement.Pending():
		return fmt.Errorf("the settlement is pending as transaction %.64q", settlement.Transaction)
	case !settlement.Success && settlement.Reason != "" && settlement.Reason != ReasonInvalidState:
		if d.mayBeCashed || settlement.Transaction != "" { // One submission's failure does not stop another from landing.
			return errAmbiguousRefusal
		}
	case reported, status < http.StatusMultipleChoices, status == http.StatusConflict:
	case d.mayBeCashed && (status == http.StatusPaymentRequired || status < http.StatusBadRequest):
		return errAmbiguousRefusal
	case d.mayBeCashed, status > http.StatusInternalServerError: // It may be a proxy's, behind which the payment was cashed.
		return fmt.Errorf("HTTP status %d", status)
	}
	return nil
}

// readAhead buffers the start of the reply, so that a broken connection shows while the payment can still be resent.
func (t *Transport) readAhead(response *http.Response) error {
	start, err := io.ReadAll(io.LimitReader(response.Body, int64(cmp.Or(t.MaxBodyBytes, defaultMaxBodyBytes))))
	if err != nil {
		return fmt.Errorf("read the reply: %w", err)
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
	return nil
}
