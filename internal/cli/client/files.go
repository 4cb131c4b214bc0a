package client

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/safehttp"
)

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
