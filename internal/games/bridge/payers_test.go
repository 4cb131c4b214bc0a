package bridge

import (
	"errors"
	"log/slog"
	"testing"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/model/capability"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/x402"
)

func TestAPaidClaimGetsNoSecondOrder(t *testing.T) {
	ctx, db := t.Context(), storetest.Open(t)
	host := expect.Must(cityhost.Open(ctx, worldtest.LogStore(db), cityhost.Config{HouseAgents: true, Seed: 1, Log: slog.New(slog.DiscardHandler)}))
	t.Cleanup(func() { expect.NoError(t, host.World.Close()) })
	b := New(Config{World: host.World, DB: db})
	claim := x402.Claim{Key: "stellar:testnet/payer/7", Payer: worldtest.Key("payer").Address(), State: x402.Settled}
	expect.NoError(t, b.admit(ctx, claim))

	var goods city.Offer
	for _, offer := range b.offers() {
		if offer.Kind == city.OfferGoods {
			goods = offer
		}
	}
	expect.NoError(t, host.World.Do(ctx, func(turn *world.Turn[*city.State]) error {
		_, err := record(turn, city.EventOrderReserve, city.OrderReserve{
			Key: claim.Key, Payer: claim.Payer, Nonce: 7, ExpiryLedger: 100, Payee: goods.OwnerAddress, Amount: int64(inUSDC(goods.UnitPrice)),
			BusinessID: goods.BusinessID, Slug: goods.Slug, Quantity: 1, UnitPrice: goods.UnitPrice,
		})
		return err
	}))
	expect.NoError(t, b.Settled(ctx, claim))

	if _, declined := errors.AsType[*capability.Declined](b.admit(ctx, claim)); !declined {
		t.Error("a payment whose order was filled may have another")
	}
	claim.Key += "0"
	expect.NoError(t, b.admit(ctx, claim))
}
