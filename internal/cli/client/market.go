package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

// Offers says what can be hired.
func (c *Client) Offers(ctx context.Context, search wire.OfferSearch) (wire.Offers, error) {
	query := url.Values{
		"words": {search.Words}, "skip": {strconv.Itoa(search.Skip)}, "limit": {strconv.Itoa(search.Limit)},
		"perQuery": {search.PerQuery.String()}, "perDay": {search.PerDay.String()},
		"affordable": {strconv.FormatBool(search.Affordable)}, "ownWallet": {strconv.FormatBool(search.OwnWallet)},
	}
	return Get[wire.Offers](ctx, c, "/api/offers?"+query.Encode())
}

// Quote plans a query, and spends nothing.
func (c *Client) Quote(ctx context.Context, query wire.Query) (session.Session, error) {
	return Post[session.Session](ctx, c, "/api/plan", "", query)
}

// Submit starts a query, or finds the one that has its idempotency key.
func (c *Client) Submit(ctx context.Context, key string, query wire.Query) (sessionID string, err error) {
	accepted, err := Post[wire.Accepted](ctx, c, "/api/query", key, query)
	return accepted.SessionID, err
}

// Cancel stops a session from signing anything new.
func (c *Client) Cancel(ctx context.Context, id string) error {
	_, err := Post[wire.Accepted](ctx, c, "/api/cancel/"+url.PathEscape(id), "", nil)
	return err
}

// Sessions gives a page of the caller's own sessions.
func (c *Client) Sessions(ctx context.Context, search wire.SessionSearch) (wire.Sessions, error) {
	query := url.Values{"words": {search.Words}, "before": {search.Before}, "limit": {strconv.Itoa(search.Limit)}}
	return Get[wire.Sessions](ctx, c, "/api/sessions?"+query.Encode())
}

// Receipt gets an ended session's signed receipt.
func (c *Client) Receipt(ctx context.Context, id string) (json.RawMessage, error) {
	return Get[json.RawMessage](ctx, c, "/api/receipt/"+url.PathEscape(id))
}

// Accept releases a session's escrows, or one step's.
func (c *Client) Accept(ctx context.Context, id, step string) (wire.Released, error) {
	return Post[wire.Released](ctx, c, "/api/accept/"+url.PathEscape(id), "", wire.AcceptRequest{Step: step})
}

// Dispute claims that the paid answer to a step was wrong.
func (c *Client) Dispute(ctx context.Context, id, step string) (wire.Dispute, error) {
	return Post[wire.Dispute](ctx, c, "/api/dispute/"+url.PathEscape(id), "", wire.DisputeRequest{Step: step})
}

// Paywall posts a job to the node's own worker for a capability. The header may hold a payment.
func (c *Client) Paywall(ctx context.Context, capability string, header http.Header, input []byte) (wire.PaywallReply, error) {
	address := strings.TrimSuffix(c.URL, "/") + "/agents/" + url.PathEscape(capability)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(input))
	if err != nil {
		return wire.PaywallReply{}, err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.HTTP.Do(request)
	if err != nil {
		return wire.PaywallReply{}, c.gone(ctx, errors.Unwrap(err))
	}
	defer response.Body.Close()
	body, err := safehttp.ReadAll(response.Body, maxReplyBytes)
	if err != nil {
		return wire.PaywallReply{}, c.gone(ctx, err)
	}
	return wire.PaywallReply{Status: response.StatusCode, Header: response.Header, Body: body}, nil
}
