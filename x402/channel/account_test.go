package channel

import (
	"math/rand/v2"
	"testing"
	"time"

	"souk/x402"
)

// An honest buyer pays for most replies. Its vouchers are lost, repeated and overtaken, and orders are written off.
func TestAnAccountNeverCountsMoreAsPaidThanWasSigned(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		now := time.Unix(1_800_000_000, 0)
		var a account
		var total, ordered int64
		var sent []Remittance
		for step := range 100 {
			switch random.IntN(5) {
			case 0, 1:
				o := order{Nonce: Hash{byte(step)}, Amount: 1 + random.Int64N(9), State: x402.Open, Due: now.Add(time.Minute).UnixMilli()}
				a.Orders, ordered = append(a.Orders, o), ordered+o.Amount
				if random.IntN(10) > 0 {
					total += o.Amount
					sent = append(sent, Remittance{Voucher{Total: total}, []Hash{o.Nonce}})
				}
			case 2, 3:
				if len(sent) > 0 {
					a.remit(sent[max(len(sent)-1-random.IntN(4), 0)], now)
				}
			default:
				now = now.Add(time.Duration(random.IntN(30)) * time.Second)
				a.expire(now)
			}
			sums := map[x402.State]int64{}
			for _, o := range a.Orders {
				sums[o.State] += o.Amount
			}
			if a.Paid != a.Voucher.Total || a.Surplus < 0 || a.owing() < 0 || sums[x402.Settled]+a.Surplus > a.Paid || a.exposure(now) < ordered-a.Paid {
				t.Fatalf("seed %d, step %d: %d ordered, and the account is %+v", seed, step, ordered, a)
			}
		}
	}
}

func TestVouchersThatCrossPayBothOrders(t *testing.T) {
	a := account{Orders: []order{{Nonce: Hash{1}, Amount: 3, State: x402.Open}, {Nonce: Hash{2}, Amount: 5, State: x402.Open}}}
	second, first := a.remit(Remittance{Voucher{Total: 8}, []Hash{{2}}}, time.Now()), a.remit(Remittance{Voucher{Total: 3}, []Hash{{1}}}, time.Now())
	if len(first) != 1 || len(second) != 1 || a.Voucher.Total != 8 || a.owing() != 0 {
		t.Errorf("paid %v and %v, leaving %+v", first, second, a)
	}
}
