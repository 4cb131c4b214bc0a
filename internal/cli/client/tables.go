package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"souk/internal/model/session"
)

// TablePage reads some rows of a session's table.
func (c *Client) TablePage(ctx context.Context, id string, skip, limit int) (session.TablePage, error) {
	return Get[session.TablePage](ctx, c, fmt.Sprintf("/api/table/%s?skip=%d&limit=%d", url.PathEscape(id), skip, limit))
}

// TableCSV opens a session's whole table, as CSV.
func (c *Client) TableCSV(ctx context.Context, id string) (io.ReadCloser, error) {
	return c.open(ctx, Request{Method: http.MethodGet, Path: "/api/table/" + url.PathEscape(id) + "/csv"})
}
