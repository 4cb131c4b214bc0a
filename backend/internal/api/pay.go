package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/payment/buyer"
)

type payInput struct {
	Key  string `header:"Idempotency-Key" required:"true" maxLength:"200"`
	Body wire.PayRequest
}

func (s *MarketRoutes) payRoute() {
	route(s.Router, owner, huma.Operation{
		OperationID: "pay", Method: http.MethodPost, Path: "/api/owner/pay", MaxBodyBytes: 2 * capability.MaxInputBytes,
	}, s.pay)
}

func (s *MarketRoutes) pay(ctx context.Context, in *payInput) (wire.Paid, error) {
	if err := config.CheckURL(in.Body.URL); err != nil {
		return wire.Paid{}, wire.Errorf(http.StatusBadRequest, "%v", err)
	}
	if s.Accepting.Err() != nil {
		return wire.Paid{}, errStopping
	}
	prefix := fmt.Sprintf("pay/%x/", sha256.Sum256([]byte(in.Key)))
	// Held to the end, so that a second call with this key finds the first one's purchase.
	unlock, err := s.DB.Lock(ctx, prefix)
	if err != nil {
		return wire.Paid{}, err
	}
	defer unlock()
	job, err := s.payJob(ctx, prefix, in)
	if err != nil {
		return wire.Paid{}, err
	}
	// The context is the node's, since a payment is followed to its end even if the command that asked for it has gone.
	purchase, err := s.Hirer.Pay(s.Life, buyer.Order{
		Job: job, Wallet: s.Wallet, Endpoint: in.Body.URL, Price: in.Body.Max,
		Method: in.Body.Method, Header: in.Body.Header, Body: []byte(in.Body.Body),
	})
	if _, unsent := errors.AsType[*buyer.NotSentError](err); unsent && s.Life.Err() == nil {
		return wire.Paid{}, wire.Errorf(http.StatusConflict, "%v", err)
	}
	return wire.Paid{
		Status: purchase.Status(), Delivered: purchase.Verdict == buyer.Delivered, Body: purchase.Output,
		Spent: purchase.Balance.Spent, Payee: purchase.Payee, Tx: purchase.Tx, Reason: purchase.Reason, Escrow: purchase.Escrow,
	}, err
}

// payJob names a payment by its key and its request, and refuses a key that has been used for another.
func (s *MarketRoutes) payJob(ctx context.Context, prefix string, in *payInput) (string, error) {
	request := fmt.Appendf(nil, "%q %d %s", in.Body.URL, in.Body.Max, in.Body.Body)
	if method := cmp.Or(in.Body.Method, http.MethodPost); method != http.MethodPost || len(in.Body.Header) > 0 {
		request = fmt.Appendf(nil, "%s %q %s", method, in.Body.Header, request) // A plain POST keeps the name that it is stored under.
	}
	job := fmt.Sprintf("%s%x", prefix, sha256.Sum256(request))
	jobs, err := buyer.JobsBetween(s.DB.Read(ctx), prefix, prefix+"g") // The rest of each name is in hex, which sorts before g.
	if slices.ContainsFunc(jobs, func(other string) bool { return other != job }) {
		return "", wire.Errorf(http.StatusConflict, "this --id was already used for another URL, method, header, body or --max")
	}
	return job, err
}
