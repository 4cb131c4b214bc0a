package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
)

func (s *MarketRoutes) channelRoutes() {
	route(s.Router, owner, huma.Operation{OperationID: "channels", Method: http.MethodGet, Path: "/api/owner/channels"},
		func(ctx context.Context, _ *struct{}) (wire.Channels, error) { return s.channels(ctx) })
	route(s.Router, owner, huma.Operation{OperationID: "close-channels", Method: http.MethodPost, Path: "/api/owner/channels/close"},
		func(ctx context.Context, in *body[wire.CloseChannels]) (wire.Channels, error) {
			if err := s.Hirer.CloseChannels(ctx, in.Body.Which); errors.Is(err, buyer.ErrNoChannel) {
				return wire.Channels{}, wire.Errorf(http.StatusNotFound, "no payment channel has the id, agent or payee %.70q", in.Body.Which)
			} else if err != nil {
				return wire.Channels{}, wire.Errorf(http.StatusBadGateway, "%v", err)
			}
			return s.channels(ctx)
		})
}

func (s *MarketRoutes) channels(ctx context.Context) (wire.Channels, error) {
	if err := buyer.FollowChannels(ctx, s.DB, s.Chain); err != nil {
		return wire.Channels{}, err
	}
	return buyer.ListChannels(s.DB.Read(ctx))
}
