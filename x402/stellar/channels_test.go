package stellar_test

import (
	"fmt"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/expect"
	"souk/x402/internal/x402test"
	"souk/x402/stellar"
)

func TestOpenChannelsCreatesEachAccountOnce(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	for range 2 {
		m.Channels = expect.Must(m.Chain.OpenChannels(t.Context(), m.Sponsor, 0, 3))
		expect.Equal(t, "transactions", m.RPC.Count("sendTransaction"), 1)
	}
	m.Facilitator = m.NewFacilitator(t, stellar.FacilitatorConfig{})
	m.Settle(t, m.Sign(t))
	m.WantTransfers(t, 1)

	// A channel account holds only its reserve, and so makes a sponsor that can spare nothing.
	_, poor := m.Chain.OpenChannels(t.Context(), stellarrpc.ChannelSet(m.Sponsor, 0, 1)[0].(*keypair.Full), 0, 1)
	_, missing := m.Chain.OpenChannels(t.Context(), keypair.MustRandom(), 0, 1)
	_, none := m.Chain.OpenChannels(t.Context(), m.Sponsor, 0, 0)
	expect.Contains(t, fmt.Sprint(poor, missing, none), "a reserve of 1", "does not exist", "a count from 1")
}
