package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

// maxPages bounds a read of the catalog.
const maxPages = 1000

// Network says where the node's market lives.
func (c *Client) Network(ctx context.Context) (wire.Network, error) {
	return Get[wire.Network](ctx, c, "/api/network")
}

// Agents reads every page of the catalog, or of one capability's bucket.
func (c *Client) Agents(ctx context.Context, capability string) (wire.Agents, error) {
	all := wire.Agents{Agents: []wire.Agent{}}
	query := url.Values{"capability": {capability}, "limit": {"1000"}}
	for range maxPages {
		page, err := Get[wire.Agents](ctx, c, "/api/agents?"+query.Encode())
		all.Agents, all.Ledger, all.SyncedAt = append(all.Agents, page.Agents...), page.Ledger, page.SyncedAt
		if err != nil || page.Next == "" {
			return all, err
		}
		query.Set("after", page.Next)
	}
	return all, fmt.Errorf("the catalog has over %d pages", maxPages)
}

// Offers says what can be hired.
func (c *Client) Offers(ctx context.Context, search wire.OfferSearch) (wire.Offers, error) {
	query := url.Values{
		"words": {search.Words}, "skip": {strconv.Itoa(search.Skip)}, "limit": {strconv.Itoa(search.Limit)},
		"perQuery": {search.PerQuery.String()}, "perDay": {search.PerDay.String()},
		"affordable": {strconv.FormatBool(search.Affordable)}, "ownWallet": {strconv.FormatBool(search.OwnWallet)},
	}
	return Get[wire.Offers](ctx, c, "/api/offers?"+query.Encode())
}

// Timeline reads a page of what has happened in the market.
func (c *Client) Timeline(ctx context.Context, search wire.TimelineSearch) (wire.Timeline, error) {
	query := url.Values{"capability": {search.Capability}, "before": {search.Before}, "limit": {strconv.Itoa(search.Limit)}}
	return Get[wire.Timeline](ctx, c, "/api/timeline?"+query.Encode())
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
