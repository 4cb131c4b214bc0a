package client

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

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

// Session reads one session.
func (c *Client) Session(ctx context.Context, id string) (session.Session, error) {
	return Get[session.Session](ctx, c, "/api/status/"+url.PathEscape(id))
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

// TablePage reads some rows of a session's table.
func (c *Client) TablePage(ctx context.Context, id string, skip, limit int) (session.TablePage, error) {
	return Get[session.TablePage](ctx, c, fmt.Sprintf("/api/table/%s?skip=%d&limit=%d", url.PathEscape(id), skip, limit))
}

// TableCSV opens a session's whole table, as CSV.
func (c *Client) TableCSV(ctx context.Context, id string) (io.ReadCloser, error) {
	return c.open(ctx, Request{Method: http.MethodGet, Path: "/api/table/" + url.PathEscape(id) + "/csv"})
}

// File downloads a file that a worker returned in a session, and checks it against its hash.
func (c *Client) File(ctx context.Context, id, hash string) ([]byte, error) {
	body, err := c.open(ctx, Request{Method: http.MethodGet, Path: "/api/sessions/" + url.PathEscape(id) + "/files/" + url.PathEscape(hash)})
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := safehttp.ReadAll(body, capability.MaxFileBytes)
	if err != nil {
		return nil, c.gone(ctx, err)
	}
	if fmt.Sprintf("%x", sha256.Sum256(data)) != hash {
		return nil, errors.New("the file that came does not have its hash")
	}
	return data, nil
}

// DeleteSession deletes a session's query, documents and results, and gives what is left.
func (c *Client) DeleteSession(ctx context.Context, id string) (session.Session, error) {
	return Do[session.Session](ctx, c, Request{Method: http.MethodDelete, Path: "/api/sessions/" + url.PathEscape(id)})
}
