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
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/payment/buyer"
)

// newOwnerAPI is for the routes by which commands reach the process that owns their data folder. Its description is not
// served, and other programs should not rely on them.
func newOwnerAPI(router *gin.Engine, group *gin.RouterGroup) huma.API {
	return humagin.NewWithGroup(router, group, huma.Config{
		OpenAPI: &huma.OpenAPI{}, Formats: huma.DefaultFormats, DefaultFormat: "application/json",
	})
}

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
	ofKey := fmt.Sprintf("pay/%x/", sha256.Sum256([]byte(in.Key)))
	// Held to the end, so that a second call with this key finds the first one's purchase.
	unlock, err := s.DB.Lock(ctx, ofKey)
	if err != nil {
		return wire.Paid{}, err
	}
	defer unlock()
	job, err := s.payJob(ctx, ofKey, in)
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
	paid := wire.Paid{
		Status: purchase.Status(), Delivered: purchase.Verdict == buyer.Delivered, Body: purchase.Output,
		Spent: purchase.Balance.Spent, Payee: purchase.Payee, Tx: purchase.Tx, Reason: purchase.Reason, Escrow: purchase.Escrow,
	}
	return paid, err
}

// payJob names a payment by its key and its request, and refuses a key that has been used for another.
func (s *MarketRoutes) payJob(ctx context.Context, ofKey string, in *payInput) (string, error) {
	request := fmt.Appendf(nil, "%q %d %s", in.Body.URL, in.Body.Max, in.Body.Body)
	if method := cmp.Or(in.Body.Method, http.MethodPost); method != http.MethodPost || len(in.Body.Header) > 0 {
		request = fmt.Appendf(nil, "%s %q %s", method, in.Body.Header, request) // A plain POST keeps the name that it is stored under.
	}
	job := fmt.Sprintf("%s%x", ofKey, sha256.Sum256(request))
	jobs, err := buyer.JobsBetween(s.DB.Read(ctx), ofKey, ofKey+"g")
	if slices.ContainsFunc(jobs, func(other string) bool { return other != job }) {
		return "", wire.Errorf(http.StatusConflict, "this --id was already used for another URL, method, header, body or --max")
	}
	return job, err
}

type keyInput struct {
	ID string `path:"id"`
}

func (s *Router) keyRoutes() {
	keys := s.Auth.Keys
	route(s, owner, huma.Operation{OperationID: "create-key", Method: http.MethodPost, Path: "/api/owner/keys"},
		func(ctx context.Context, in *body[wire.NewKey]) (wire.Key, error) { return keys.Create(ctx, in.Body) })
	route(s, owner, huma.Operation{OperationID: "list-keys", Method: http.MethodGet, Path: "/api/owner/keys"},
		func(ctx context.Context, _ *struct{}) (wire.Keys, error) {
			all, err := keys.List(ctx)
			return wire.Keys{Keys: all}, err
		})
	route(s, owner, huma.Operation{OperationID: "revoke-key", Method: http.MethodDelete, Path: "/api/owner/keys/{id}"},
		func(ctx context.Context, in *keyInput) (struct{}, error) { return struct{}{}, keys.Revoke(ctx, in.ID) })
}
