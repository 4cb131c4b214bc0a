package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"souk/internal/audit/report"
	"souk/internal/model/session"
	"souk/internal/model/wire"
)

// inProcessAPI is the market's API without HTTP, for MCP, A2A, the chat and the dashboard. The caller is the one in each
// call's context. The rate limit applies to each call and not to MCP's requests, so that a cancellation is never refused.
type inProcessAPI struct {
	s       *MarketRoutes
	workers Workers
}

func (n inProcessAPI) authorize(ctx context.Context) error {
	return n.s.Auth.AdmitSpending(callerOf(ctx))
}

func (n inProcessAPI) Offers(ctx context.Context, search wire.OfferSearch) (wire.Offers, error) {
	if !search.Affordable { // A search for what is affordable builds the tool list, which the server refreshes by itself.
		if err := n.s.Auth.AdmitCostlyRead(callerOf(ctx)); err != nil {
			return wire.Offers{}, err
		}
	}
	return n.s.offers(ctx, search)
}

func (n inProcessAPI) Quote(ctx context.Context, query wire.Query) (session.Session, error) {
	if err := n.authorize(ctx); err != nil {
		return session.Session{}, err
	}
	return n.s.plan(ctx, &body[wire.Query]{query})
}

func (n inProcessAPI) Submit(ctx context.Context, key string, query wire.Query) (string, error) {
	if err := n.authorize(ctx); err != nil {
		return "", err
	}
	accepted, err := n.s.query(ctx, &queryInput{Key: key, Body: query})
	return accepted.SessionID, err
}

func (n inProcessAPI) Follow(ctx context.Context, id string, after int64, each func(session.Event)) (session.Session, error) {
	return n.s.follow(ctx, id, after, each)
}

func (n inProcessAPI) Cancel(ctx context.Context, id string) error {
	if n.s.Life.Err() != nil {
		return errStopping // The node ended the call, not its caller, so the query is left to be resumed.
	}
	_, err := n.s.cancel(ctx, &sessionInput{ID: id})
	return err
}

func (n inProcessAPI) Session(ctx context.Context, id string) (session.Session, error) {
	return n.s.readSession(ctx, id)
}

func (n inProcessAPI) Sessions(ctx context.Context, search wire.SessionSearch) (wire.Sessions, error) {
	return n.s.listSessions(ctx, search)
}

func (n inProcessAPI) Timeline(ctx context.Context, search wire.TimelineSearch) (wire.Timeline, error) {
	return report.Reader{DB: n.s.DB}.Timeline(ctx, search.Capability, search.Before, search.Limit)
}

func (n inProcessAPI) File(ctx context.Context, id, hash string) ([]byte, error) {
	_, content, err := n.s.openFile(ctx, id, hash)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}

func (n inProcessAPI) TablePage(ctx context.Context, id string, skip, limit int) (session.TablePage, error) {
	return n.s.tablePage(ctx, id, skip, limit)
}

func (n inProcessAPI) Explain(ctx context.Context, err error) *wire.Error {
	return n.s.explain(ctx, err)
}

func (n inProcessAPI) Receipt(ctx context.Context, id string) (json.RawMessage, error) {
	return n.s.signedReceipt(ctx, &sessionInput{ID: id})
}

func (n inProcessAPI) Accept(ctx context.Context, id, step string) (wire.Released, error) {
	if err := n.authorize(ctx); err != nil {
		return wire.Released{}, err
	}
	return n.s.accept(ctx, &acceptInput{ID: id, Body: &wire.AcceptRequest{Step: step}})
}

func (n inProcessAPI) Dispute(ctx context.Context, id, step string) (wire.Dispute, error) {
	if err := n.authorize(ctx); err != nil {
		return wire.Dispute{}, err
	}
	return n.s.dispute(ctx, &disputeInput{ID: id, Body: &wire.DisputeRequest{Step: step}})
}

// Paywall makes the request that a buyer over HTTP would, so a payment has the same claim over either protocol.
func (n inProcessAPI) Paywall(ctx context.Context, capability string, header http.Header, input []byte) (wire.PaywallReply, error) {
	address := cmp.Or(strings.TrimSuffix(n.s.Settings.PublicURL, "/"), "http://localhost") + "/agents/" + capability
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(input))
	if err != nil {
		return wire.PaywallReply{}, err
	}
	request.Header = header
	reply := httptest.NewRecorder() // The paywall bounds its size.
	n.s.sell(n.workers, reply, request, capability, "")
	return wire.PaywallReply{Status: reply.Code, Header: reply.Header(), Body: reply.Body.Bytes()}, nil
}
