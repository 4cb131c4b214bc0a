package registry

import (
	"encoding/hex"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// decoder reads the registry's own types.
type decoder struct{ stellarrpc.Decoder }

func (d *decoder) page(v xdr.ScVal) page {
	get := d.Fields(v)
	var p page
	for _, row := range d.List(get("agents")) {
		p.agents = append(p.agents, d.agent(row))
	}
	if next := get("next"); next.Type != xdr.ScValTypeScvVoid {
		p.next = uint32(d.Integer(next))
	}
	return p
}

func (d *decoder) agent(v xdr.ScVal) Agent {
	get := d.Fields(v)
	return Agent{
		Listing: Listing{
			ID:          d.Text(get("id")),
			Capability:  d.Text(get("capability")),
			Role:        d.Text(get("role")),
			Description: d.Text(get("description")),
			Endpoint:    d.Text(get("endpoint")),
			Payee:       d.Address(get("payee")),
			PriceMicro:  d.Integer(get("price_micro")),
			HiresOthers: d.Boolean(get("hires_others")),
		},
		Owner:      d.Address(get("owner")),
		Reputation: d.Integer(get("reputation")),
		JobsDone:   d.Integer(get("jobs_done")),
		JobsFailed: d.Integer(get("jobs_failed")),
		Active:     d.Boolean(get("active")),
		Number:     d.Integer(get("number")),
	}
}

func (d *decoder) record(v xdr.ScVal) Record {
	get := d.Fields(v)
	record := Record{Number: d.Integer(get("number")), Agent: d.Text(get("agent")), Job: d.Hash(get("job"))}
	record.Outcome, record.Tx = d.outcome(get("outcome"))
	return record
}

func (d *decoder) outcome(v xdr.ScVal) (outcome Outcome, tx string) {
	parts := d.List(v)
	is := func(o Outcome, length int) bool {
		return len(parts) == length && parts[0].Equals(stellarrpc.SymbolValue(variantOf[o]))
	}
	switch {
	case is(Success, 2):
		hash := d.Hash(parts[1])
		return Success, hex.EncodeToString(hash[:])
	case is(Failure, 1):
		return Failure, ""
	}
	d.Expect(is(Dispute, 1), "an outcome")
	return Dispute, ""
}

func (d *decoder) summary(v xdr.ScVal) Summary {
	get := d.Fields(v)
	summary := Summary{First: d.Integer(get("first")), Agent: d.Text(get("agent")), Root: d.Hash(get("root"))}
	for _, run := range d.List(get("runs")) {
		summary.Runs = append(summary.Runs, uint32(d.Integer(run)))
	}
	return summary
}

func (d *decoder) paymentContracts(v xdr.ScVal) PaymentContracts {
	if v.Type == xdr.ScValTypeScvVoid {
		return PaymentContracts{}
	}
	get := d.Fields(v)
	return PaymentContracts{Escrow: d.Address(get("escrow")), Channel: d.Address(get("channel"))}
}
