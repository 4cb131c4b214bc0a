package localnet_test

import (
	"strings"
	"testing"
	"time"
)

func TestARepeatedSimulationFollowsTheChain(t *testing.T) {
	w := start(t)
	payer, payee := w.Account(t), w.Account(t)
	payment := w.build(payee, w.authorize(payer, payee, 60*unit))
	expect := func(when, want string) {
		t.Helper()
		for range 2 {
			if got := w.simulate(payment).Error; !strings.Contains(got, want) || want == "" && got != "" {
				t.Fatalf("%s, the simulation's error is %q, want %q", when, got, want)
			}
		}
	}
	expect("at first", "")
	w.run(payer, transfer(payer, payee, 60*unit))
	expect("with the money gone", "Error(Contract, #10)")
	w.Fund(t, payer.Address())
	expect("with the money back", "")
	w.Advance(time.Hour)
	expect("after its expiry", "Error(Auth, InvalidInput)")
}
