package hire_test

import (
	"net/http"
	"testing"

	"souk/internal/payment/seller/sellertest"
)

func TestAnAnswerToAnotherInputGoesUnpaid(t *testing.T) {
	r := newRig(t)
	r.list("astray", cent, func(sale sellertest.Sale) { sale.Reply(http.StatusOK, `{"expression":"6*7","result":"42"}`) })
	r.list("honest", 2*cent, sellertest.Honest)
	result := r.hire("sum", "astray failed, honest paid")
	expectText(t, result.Purchases[0].Reason, "not the one that was asked")
	r.expectSpent(r.wallet, 2*cent)
}
