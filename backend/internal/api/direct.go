package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"souk/internal/model/session"
	"souk/internal/model/wire"
)

// followPoll finds the events of a session that another node runs.
const followPoll = time.Second

// directAPI is the API without HTTP, for the caller in each context: what MCP and the chat use. It limits the rate of
// calls one by one, since a limit on requests could turn a cancellation away.
type directAPI struct {
	s *Server
}

func (n directAPI) admit(ctx context.Context) error {
	return n.s.admit(new(http.Request).WithContext(ctx), spender)
}

func (n directAPI) Offers(ctx context.Context, search wire.OfferSearch) (wire.Offers, error) {
	if !search.Affordable { // That is the tool list, which is read once at a time, and mostly not at the caller's asking.
		if err := n.s.Gate.AdmitSimulation(callerOf(ctx)); err != nil {
			return wire.Offers{}, err
		}
	}
	return n.s.offers(ctx, search)
}

func (n directAPI) Quote(ctx context.Context, query wire.Query) (session.Session, error) {
	if err := n.admit(ctx); err != nil {
		return session.Session{}, err
	}
	return n.s.plan(ctx, &body[wire.Query]{query})
}

func (n directAPI) Submit(ctx context.Context, key string, query wire.Query) (string, error) {
	if err := n.admit(ctx); err != nil {
		return "", err
	}
	accepted, err := n.s.query(ctx, &queryInput{Key: key, Body: query})
	return accepted.SessionID, err
}

func (n directAPI) Follow(ctx context.Context, id string, after int64, each func(session.Event)) (session.Session, error) {
	changed, stop := n.s.Journal.Watch(id)
	defer stop()
	for {
		found, err := n.s.readSession(ctx, id)
		if err != nil {
			return found, err
		}
		events, err := n.s.Journal.After(ctx, id, after)
		for _, event := range events {
			after = event.ID
			each(event)
		}
		if err != nil || found.Status != session.Running {
			return found, err
		}
		select {
		case <-changed:
		case <-time.After(followPoll):
		case <-n.s.Life.Done():
			return found, errStopping
		case <-ctx.Done():
			return found, ctx.Err()
		}
	}
}

func (n directAPI) Cancel(ctx context.Context, id string) error {
	if n.s.Life.Err() != nil {
		return errStopping // It is the node that hung up, and the query will be resumed.
	}
	_, err := n.s.cancel(ctx, &sessionInput{ID: id})
	return err
}

func (n directAPI) Session(ctx context.Context, id string) (session.Session, error) {
	return n.s.readSession(ctx, id)
}

func (n directAPI) Receipt(ctx context.Context, id string) (json.RawMessage, error) {
	return n.s.signedReceipt(ctx, &sessionInput{ID: id})
}

// Paywall makes the request that a buyer over HTTP would, so a payment is one claim by either door.
func (n directAPI) Paywall(ctx context.Context, capability string, header http.Header, input []byte) (wire.PaywallReply, error) {
	if n.s.Host == nil {
		return wire.PaywallReply{}, wire.Errorf(http.StatusNotFound, "this node hosts no workers")
	}
	address := cmp.Or(strings.TrimSuffix(n.s.Settings.PublicURL, "/"), "http://localhost") + "/agents/" + capability
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(input))
	if err != nil {
		return wire.PaywallReply{}, err
	}
	request.Header = header
	kept := keptReply{wire.PaywallReply{Status: http.StatusOK, Header: http.Header{}}}
	n.s.sell(&kept, request, capability, "")
	return kept.reply, nil
}

// keptReply is an http.ResponseWriter for the paywall, which bounds what it writes.
type keptReply struct {
	reply wire.PaywallReply
}

func (k *keptReply) Header() http.Header    { return k.reply.Header }
func (k *keptReply) WriteHeader(status int) { k.reply.Status = status }

func (k *keptReply) Write(data []byte) (int, error) {
	k.reply.Body = append(k.reply.Body, data...)
	return len(data), nil
}
