package api

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/model/wire"
)

func (s *Router) networkRoute() {
	route(s, anyone, huma.Operation{
		OperationID: "network", Method: http.MethodGet, Path: "/api/network", Summary: "Find the chain and the registry",
	}, func(ctx context.Context, _ *struct{}) (wire.Network, error) {
		network := s.Network
		if !network.Embedded && !callerOf(ctx).Owner && mayHoldKey(network.RPCURL) {
			network.RPCURL = ""
		}
		return network, nil
	})
}

// mayHoldKey says whether an RPC URL has any of the parts in which providers put a customer's key.
func mayHoldKey(rpcURL string) bool {
	parsed, err := url.Parse(rpcURL)
	return err != nil || parsed.User != nil || parsed.RawQuery != "" || !slices.Contains([]string{"", "/", "/rpc", "/soroban/rpc"}, parsed.Path)
}
