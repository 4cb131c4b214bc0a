package mcpmarket

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
	"souk/x402"
)

// Where x402's MCP transport puts what its HTTP transport has in headers.
const (
	paymentKey    = "x402/payment"
	settlementKey = "x402/payment-response"
)

func paymentOf(call *mcp.CallToolRequest) any {
	return call.Params.Meta[paymentKey]
}

// sell carries a call and its caller's own payment to the paywall, which holds all the rules, and the reply back.
func (s *Server) sell(ctx context.Context, call *mcp.CallToolRequest, name string, input []byte) (*mcp.CallToolResult, error) {
	if err := session.CheckCapability(name); err != nil {
		return nil, err
	}
	if err := capability.CheckInput(name, input); err != nil {
		return nil, fmt.Errorf("the input does not suit %s: %w", name, err)
	}
	header := http.Header{}
	if payment := paymentOf(call); payment != nil {
		header.Set(x402.HeaderPayment, base64.StdEncoding.EncodeToString(plaintext.MustJSON(payment)))
		if _, err := x402.ReadPayment(header); err != nil {
			return nil, fmt.Errorf(`_meta[%q] must be an x402 payment, as a JSON object with "x402Version", "accepted" and "payload"`, paymentKey)
		}
	}
	defer startProgress(ctx, call).stop()
	reply, err := s.paywall(ctx, name, header, input)
	if err != nil {
		return nil, fmt.Errorf("%w. Repeat the call with the same payment, and sign no new one", err)
	}
	settlement, unsettled := x402.ReadSettlement(reply.Header)
	if reply.Status == http.StatusPaymentRequired && unsettled == nil && !settlement.Pending() {
		// This transport gives the terms again after a settlement that failed.
		if again, err := s.paywall(ctx, name, http.Header{}, input); err == nil {
			reply.Header.Set(x402.HeaderChallenge, again.Header.Get(x402.HeaderChallenge))
		}
	}
	result := translate(call.Params.Name, reply, settlement)
	if unsettled == nil {
		result.Meta = mcp.Meta{settlementKey: settlement}
	}
	return result, nil
}

func (s *Server) paywall(ctx context.Context, name string, header http.Header, input []byte) (wire.PaywallReply, error) {
	return resultOf(ctx, s.cfg.Trade, func(ctx context.Context, market Market) (wire.PaywallReply, error) {
		return market.Paywall(ctx, name, header, input)
	})
}

func translate(tool string, reply wire.PaywallReply, settlement x402.Settlement) *mcp.CallToolResult {
	if reply.Status == http.StatusOK && json.Valid(reply.Body) {
		return structured(reply.Body)
	}
	if settlement.Pending() {
		return failure(errors.New(x402.ReasonPending + ": the payment may still land. Repeat the call with the same payment, and sign no new one"))
	}
	if challenge, err := x402.ReadChallenge(reply.Header); err == nil {
		challenge.Resource = x402.Resource{URL: "mcp://tool/" + tool} // Its description may hold a firm's own name.
		challenge.Error = cmp.Or(settlement.Reason, challenge.Error)
		delete(challenge.Extensions, "bazaar") // It describes the HTTP route.
		result := structured(plaintext.MustJSON(challenge))
		result.IsError = true
		return result
	}
	var refusal wire.Error
	_ = json.Unmarshal(reply.Body, &refusal) // The status will do.
	return failure(fmt.Errorf("the job was not sold: %s", cmp.Or(refusal.Message, http.StatusText(reply.Status))))
}
