package operator

import (
	"testing"

	"souk/internal/model/money"
	"souk/internal/payment/cashing"
	"souk/internal/testkit/expect"
)

func TestCashedJobsThatTheBooksLackAreABatch(t *testing.T) {
	payouts := channelPayouts{payouts: []payout{{Cashing: cashing.Cashing{Channel: "c", UpTo: 3, Tx: "tx"}}}}
	for name, c := range map[string]struct {
		totals []money.Amount // Of the stored sales, each of which cost 1.
		want   money.Amount
	}{
		"no books":                        {nil, 3},
		"whole books":                     {[]money.Amount{1, 2, 3, 4, 5}, 0},
		"a voucher that came after":       {[]money.Amount{1, 2, 4, 4}, 0},
		"a lost job":                      {[]money.Amount{1, 3}, 1},
		"a lost job, and others to cash ": {[]money.Amount{1, 3, 4, 5}, 1},
	} {
		var own []Sale
		for _, total := range c.totals {
			own = append(own, Sale{Channel: "c", Amount: 1, total: total})
		}
		var got money.Amount
		_, batches := payouts.jobs(own, nil)
		for _, batch := range batches {
			got += batch.Amount
		}
		expect.Equal(t, name, got, c.want)
	}
}
