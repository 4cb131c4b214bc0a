package buyer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/capability"
	"souk/internal/platform/safehttp"
	"souk/x402"
)

// Headers that tell a worker through whom a job has come.
const (
	HeaderDepth  = "Souk-Hire-Depth"
	HeaderHirers = "Souk-Hirers"
)

// reply is a seller's answer to one request, or the reason there was none.
type reply struct {
	status     int
	header     http.Header
	body       []byte
	settlement x402.Settlement
	err        error
}

// post sends the order, with the payment if one is given.
func (p *activePurchase) post(ctx context.Context, payment *x402.Payment) reply {
	ctx, cancel := context.WithTimeout(ctx, p.replyTimeout())
	defer cancel()
	got := p.exchange(ctx, payment)
	if wrapped, ok := errors.AsType[*url.Error](got.err); ok {
		got.err = wrapped.Err
	}
	if stellarrpc.IsHash(got.settlement.Transaction) {
		p.txHint = got.settlement.Transaction
	}
	what := "asked"
	if payment != nil {
		what = "sent"
	}
	p.trace(what, got.summary())
	return got
}

func (p *activePurchase) exchange(ctx context.Context, payment *x402.Payment) reply {
	route := p.market.Route(p.Order)
	request, err := http.NewRequestWithContext(ctx, cmp.Or(p.Method, http.MethodPost), route.URL, bytes.NewReader(p.Body))
	if err != nil {
		return reply{err: err}
	}
	if len(p.Body) > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	request.Header.Set("User-Agent", safehttp.UserAgent)
	maps.Copy(request.Header, p.Header)
	if len(p.Hirers) > 0 {
		request.Header.Set(HeaderDepth, strconv.Itoa(len(p.Hirers)))
		request.Header.Set(HeaderHirers, strings.Join(p.Hirers, ","))
	}
	if payment != nil {
		if err := payment.Attach(request.Header); err != nil {
			return reply{err: err}
		}
	}
	// A redirect would carry the input and the payment to an address that no listing names.
	response, err := safehttp.WithoutRedirects(route.Client).Do(request)
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	got := reply{status: response.StatusCode, header: response.Header}
	got.settlement, _ = x402.ReadSettlement(response.Header) // The chain decides, so a missing receipt is no error.
	limit := capability.MaxOutputBytes
	if payment != nil && got.succeeded() {
		limit = capability.MaxReplyBytes(p.Capability)
	}
	got.body, got.err = safehttp.ReadAll(response.Body, limit)
	return got
}

func (r reply) succeeded() bool {
	return r.err == nil && r.status >= 200 && r.status <= 299
}

// retryable says that the same request may get another answer if it is sent again.
func (r reply) retryable() bool {
	if r.err != nil {
		return !r.forbidden() && !errors.Is(r.err, safehttp.ErrTooLarge) && !r.timedOut()
	}
	switch r.status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return r.settlement.Pending()
}

// mayBeFromProxy says that a reverse proxy gives this status while the seller behind it is down.
func (r reply) mayBeFromProxy() bool {
	return r.status == http.StatusNotFound || r.status == http.StatusRequestTimeout || r.status > http.StatusInternalServerError
}

func (r reply) timedOut() bool {
	return errors.Is(r.err, context.DeadlineExceeded)
}

// forbidden says that our address guard (offline mode, or the ban on private addresses) blocked the request.
func (r reply) forbidden() bool {
	return errors.Is(r.err, safehttp.ErrOffline) || errors.Is(r.err, safehttp.ErrPrivateAddress)
}

// noNetwork says that this machine could not have reached anyone.
func (r reply) noNetwork() bool {
	lookup, ok := errors.AsType[*net.DNSError](r.err)
	return ok && !lookup.IsNotFound || errors.Is(r.err, syscall.ENETUNREACH) || errors.Is(r.err, syscall.EMFILE)
}

// summary describes the reply for the trace. It omits the body, which could repeat a user's text.
func (r reply) summary() string {
	if r.err != nil {
		return r.err.Error()
	}
	return fmt.Sprintf("HTTP %d", r.status)
}

// explanation is the seller's own description of what went wrong.
func (r reply) explanation() string {
	if r.settlement.Reason != "" {
		return strings.TrimSuffix(r.settlement.Reason+": "+r.settlement.Message, ": ")
	}
	if challenge, err := x402.ReadChallenge(r.header); err == nil && challenge.Error != "" {
		return challenge.Error
	}
	var body struct{ Error, Detail, Message string }
	if json.Unmarshal(r.body, &body) != nil && !bytes.HasPrefix(r.body, []byte("<")) {
		body.Error = strings.TrimSpace(string(r.body))
	}
	return cmp.Or(body.Error, body.Detail, body.Message, http.StatusText(r.status))
}

// judgeReply sets the verdict from the answer to a paid request.
func (p *activePurchase) judgeReply(ctx context.Context, got reply) error {
	if !got.succeeded() {
		p.assignFault(ctx, got)
		return nil
	}
	return p.accept(ctx, capability.ReadReply(got.header, got.body))
}

// ownPaywallFailed says that a worker hosted by this node failed because of the node: its facilitator, its database or
// a shutdown. A timeout counts, since our paywall answers slow work with a 500 before the buyer times out.
func (p *activePurchase) ownPaywallFailed(got reply) bool {
	return (got.retryable() || got.timedOut() || got.status == http.StatusPaymentRequired) && p.market.Route(p.Order).Own
}

// assignFault sets the verdict for a request that brought no output, which decides whose fault that is.
func (p *activePurchase) assignFault(ctx context.Context, got reply) {
	reason := fmt.Sprintf("it answered %d: %s", got.status, got.explanation())
	if got.timedOut() {
		reason = fmt.Sprintf("it did not answer within %s", p.replyTimeout())
	} else if got.err != nil {
		reason = "its answer did not arrive: " + got.err.Error()
	}
	switch {
	case got.forbidden():
		p.judge(Unusable, "its endpoint is out of bounds: "+got.err.Error())
	case got.err == nil && (got.status == http.StatusUnprocessableEntity || got.status == http.StatusTooManyRequests):
		p.judge(Declined, got.explanation())
	case got.noNetwork(), p.ownPaywallFailed(got), !p.chainIsUp(ctx):
		p.judge(Interrupted, reason)
	default:
		p.judge(Failed, reason)
	}
}
