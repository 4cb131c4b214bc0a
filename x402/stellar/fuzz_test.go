package stellar_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"souk/internal/testkit/expect"
	"souk/x402/internal/x402test"
)

// FuzzEnvelope changes a payment's XDR itself. Its nonce is spent and no one can forge another, so none is valid.
func FuzzEnvelope(f *testing.F) {
	m := x402test.Start(f)
	voided := m.Sign(f)
	m.Void(f, voided)
	f.Add(expect.Must(x402test.Envelope(f, voided).MarshalBinary()))
	f.Fuzz(func(t *testing.T, envelope []byte) {
		payment := voided
		payment.Payload = fmt.Appendf(nil, `{"transaction":%q}`, base64.StdEncoding.EncodeToString(envelope))
		identity, _ := m.Chain.Identify(payment)
		verification, err := m.Facilitator.Verify(t.Context(), payment, m.Offer)
		if err != nil || verification.Valid || verification.Reason == "" || verification.Payer != "" && verification.Payer != identity.Payer {
			t.Errorf("a payment of %q is verified as %+v (%v)", identity.Payer, verification, err)
		}
	})
}
