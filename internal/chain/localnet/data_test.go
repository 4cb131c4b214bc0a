package localnet_test

import (
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/testkit/expect"
)

func TestManageData(t *testing.T) {
	w := start(t)
	key := keypair.MustRandom()
	w.run(w.Account(t), create(key, unit+unit/2+2000)) // Its own reserve, that of one entry, and fees.
	for _, step := range []struct {
		name  xdr.String64
		value *xdr.DataValue
		want  string
	}{
		{"", &xdr.DataValue{1}, "ManageDataInvalidName"},
		{"line\n", &xdr.DataValue{1}, "ManageDataInvalidName"},
		{"first", nil, "ManageDataNameNotFound"},
		{"first", &xdr.DataValue{1}, "SUCCESS"},
		{"first", &xdr.DataValue{2}, "SUCCESS"},
		{"second", &xdr.DataValue{1}, "ManageDataLowReserve"},
		{"first", nil, "SUCCESS"},
		{"second", &xdr.DataValue{1}, "SUCCESS"},
	} {
		op := operation(xdr.OperationTypeManageData, xdr.ManageDataOp{DataName: step.name, DataValue: step.value})
		expect.Contains(t, w.outcome(sign(w.build(key, op), key)), step.want)
	}
}
