package registry

import (
	"context"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// Register lists a new agent. An id that was ever registered gives ErrIDTaken.
func (c *Contract) Register(ctx context.Context, owner *keypair.Full, listing Listing) (stellarrpc.Result, error) {
	return c.writeListing(ctx, owner, "register_agent", listing)
}

// Update replaces an agent's listing, and lists it again if it was retired.
func (c *Contract) Update(ctx context.Context, owner *keypair.Full, listing Listing) (stellarrpc.Result, error) {
	return c.writeListing(ctx, owner, "update_agent", listing)
}

// UpdatePrice changes only an agent's price.
func (c *Contract) UpdatePrice(ctx context.Context, owner *keypair.Full, id string, priceMicro int64) (stellarrpc.Result, error) {
	if err := checkPrice(priceMicro); err != nil {
		return stellarrpc.Result{}, err
	}
	return c.writeAgent(ctx, owner, "update_agent_price", id, stringValue(id), i64Value(priceMicro))
}

// Retire takes an agent off the market. Its row stays readable.
func (c *Contract) Retire(ctx context.Context, owner *keypair.Full, id string) (stellarrpc.Result, error) {
	return c.writeAgent(ctx, owner, "retire_agent", id, stringValue(id))
}

func (c *Contract) writeListing(ctx context.Context, owner *keypair.Full, function string, listing Listing) (stellarrpc.Result, error) {
	if err := listing.Validate(); err != nil {
		return stellarrpc.Result{}, err
	}
	value, err := listingValue(listing)
	if err != nil {
		return stellarrpc.Result{}, err
	}
	return c.writeAgent(ctx, owner, function, listing.ID, value)
}

func (c *Contract) writeAgent(ctx context.Context, owner *keypair.Full, function, id string, args ...xdr.ScVal) (stellarrpc.Result, error) {
	if err := checkName(ErrInvalidID, id); err != nil {
		return stellarrpc.Result{}, err
	}
	result, err := c.write(ctx, owner, function, args...)
	if err != nil {
		return result, fmt.Errorf("%s: %w", id, err)
	}
	return result, nil
}
