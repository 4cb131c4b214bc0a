package registry

import (
	"context"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// EventsPerPage lets a test fill a page.
const EventsPerPage = eventsPerPage

// SimulateRegistration gives the contract's own verdict on a listing, without Validate.
func (c *Contract) SimulateRegistration(ctx context.Context, owner *keypair.Full, listing Listing) error {
	from, err := addressValue("owner", owner.Address())
	if err != nil {
		return err
	}
	value, err := listingValue(listing)
	if err != nil {
		return err
	}
	_, err = c.chain.Simulate(ctx, owner.Address(), stellarrpc.Call(c.address, "register_agent", from, value))
	return c.named(err)
}

func (c *Contract) InstanceKey() xdr.LedgerKey { return c.instanceKey() }

// LargestReads are the read calls that cost most when a bucket is large.
func (c *Contract) LargestReads(capability string) []xdr.HostFunction {
	return []xdr.HostFunction{
		stellarrpc.Call(c.address, "list_agents", stellarrpc.U32Value(500)),
		stellarrpc.Call(c.address, "get_agents_by_capability", stringValue(capability), stellarrpc.U32Value(500)),
		stellarrpc.Call(c.address, "get_best_agent", stringValue(capability)),
	}
}
