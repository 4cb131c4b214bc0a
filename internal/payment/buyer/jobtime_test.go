package buyer

import (
	"testing"
	"time"

	"souk/internal/testkit/expect"
	"souk/x402"
)

func TestABuyerWaitsAsLongAsTheOfferAsks(t *testing.T) {
	stated := WithJobTime(x402.Offer{Extra: []byte(`{"areFeesSponsored":true}`)}, 2*time.Minute)
	expect.Equal(t, "the offer", string(stated.Extra), `{"areFeesSponsored":true,"jobSeconds":120}`)
	for extra, want := range map[string]time.Duration{
		string(stated.Extra): 140, `{"jobSeconds":60}`: 80, `{"jobSeconds":5}`: 45, `{"jobSeconds":86400}`: 140, `{"jobSeconds":-1}`: 45, ``: 45,
	} {
		p := Purchase{Order: Order{Timeout: 45 * time.Second}, Payment: &x402.Payment{Accepted: x402.Offer{Extra: []byte(extra)}}}
		expect.Equal(t, extra, p.replyTimeout(), want*time.Second)
	}
}
