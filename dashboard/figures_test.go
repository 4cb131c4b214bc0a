package dashboard

import (
	"slices"
	"testing"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/audit/report"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/testkit/expect"
)

func TestATransactionShowsWhoSignedInEitherForm(t *testing.T) {
	address := expect.Must(stellarrpc.ParseAddress(stellarrpc.Testnet.USDCIssuer))
	signed := &xdr.SorobanAddressCredentials{Address: address, Nonce: 7}
	op := new(site).decodeOperation(xdr.OperationBody{Type: xdr.OperationTypeInvokeHostFunction, InvokeHostFunctionOp: &xdr.InvokeHostFunctionOp{
		HostFunction: stellarrpc.Call(address, "transfer"),
		Auth: []xdr.SorobanAuthorizationEntry{
			{Credentials: xdr.SorobanCredentials{Type: xdr.SorobanCredentialsTypeSorobanCredentialsAddress, Address: signed}},
			{Credentials: xdr.SorobanCredentials{Type: xdr.SorobanCredentialsTypeSorobanCredentialsAddressV2, AddressV2: signed}},
		},
	}})
	want := authorization{Signer: stellarrpc.Testnet.USDCIssuer, Nonce: 7}
	expect.Equal(t, "both are shown", slices.Equal(op.Authorizations, []authorization{want, want}), true)
}

func TestChart(t *testing.T) {
	agents := []registry.Agent{*listed("late", 2, 5000, 1), *listed("early", 1, 5200, 1), *listed("quiet", 3, 5050, 1)}
	newestFirst := []report.Change{
		{EventID: "3", Agent: "early", Kind: registry.Recorded, Reputation: 5200, At: 6000},
		{Agent: "late", Kind: registry.Registered, Reputation: 5000, At: 1000},
		{Agent: "early", Kind: registry.Recorded, Reputation: 5150, At: 1000},
	}
	leads := []report.Event{{Kind: report.NewLead, ChangeID: "3", Text: "a lead", Tx: "ab"}, {Kind: report.NewLead, ChangeID: "older"}}
	got := newChart(agents, map[string]int64{"early": 5100}, newestFirst, leads)
	want := []chartLine{
		{"early", 1, "M0.00 50H0.00V25H50.00V0H100", 5200, 0},
		{"late", 2, "M25.00 100H100", 5000, 100},
		{"quiet", 3, "M0.00 75H100", 5050, 75},
	}
	if !slices.Equal(got.Lines, want) || len(got.Ticks) != 5 || !slices.Equal(got.Marks, []chartMark{{50, "a lead", "/tx/ab"}}) {
		t.Errorf("got %+v", got)
	}
	if empty := newChart(agents, nil, newestFirst[1:2], nil); empty.Lines != nil {
		t.Errorf("with no job on record, got %+v", empty)
	}
}

func TestFlowsPlaceEachPartyOnce(t *testing.T) {
	graph := layOutFlows([]report.Tally{
		{Name: "@manager", Seller: "adder", Amount: 90}, {Name: "@manager", Seller: "outer", Amount: 45},
		{Name: "outer", Seller: "inner", Amount: 9}, {Name: "inner", Seller: "adder", Amount: 1}, {Name: "@trials", Seller: "adder", Amount: 1},
	})
	var placed []string
	for _, node := range graph.Nodes {
		if placed = append(placed, node.Side+" "+string(node.Party)); node.Y <= 0 || node.Y >= graph.Height {
			t.Errorf("%+v is outside the height of %d", node, graph.Height)
		}
	}
	if want := []string{"payer @manager", "payer @trials", "hirer outer", "hirer inner", "seller adder"}; !slices.Equal(placed, want) {
		t.Errorf("got %q", placed)
	}
	if len(graph.Edges) != 5 || graph.Edges[0].Width != 2*graph.Edges[1].Width {
		t.Errorf("got %+v", graph.Edges)
	}
}

func TestStages(t *testing.T) {
	opening := []report.Step{{What: report.Asked, Status: 402}, {What: report.Signed}}
	for _, c := range []struct {
		verdict buyer.Verdict
		rest    []report.Step
		records []report.Change
		want    []string
	}{
		{
			buyer.Delivered, []report.Step{{What: report.Sent, Status: 200}, {What: "settled"}},
			[]report.Change{{Outcome: registry.Dispute}, {Outcome: registry.Success}},
			[]string{"Verify quiet", "Reply good", "Settle good", "Record good", "Record bad"},
		},
		{
			buyer.Declined, []report.Step{{What: report.Verified}, {What: report.Sent, Status: 422}, {What: "voiding"}, {What: "voided"}}, nil,
			[]string{"Verify good", "Reply bad", "Void quiet", "Record quiet"},
		},
	} {
		var got []string
		for _, s := range stages(report.Payment{Verdict: c.verdict, Trace: slices.Concat(opening, c.rest)}, c.records) {
			got = append(got, s.Name+" "+s.Tone)
		}
		if !slices.Equal(got[2:], c.want) {
			t.Errorf("%s: got %q, want %q after the signature", c.verdict, got, c.want)
		}
	}
}

func TestAnOutcomeReplacesItsPendingSubHire(t *testing.T) {
	event := func(step, agent string, status session.HireStatus) session.Event {
		return session.Event{Type: session.EventSubHire, StepID: step, Hirer: "hirer", Hire: &session.Hire{Agent: agent, Status: status}}
	}
	var got []string
	for _, hire := range subHires("s1", []session.Event{
		event("s1", "a", session.HirePending), event("s1", "a", session.HirePending), event("s2", "a", session.HirePaid),
		event("s1", "b", session.HireFailed), event("s1", "a", session.HirePaid), {Type: session.EventStep, StepID: "s1"},
	}) {
		got = append(got, hire.Agent+" "+string(hire.Status))
	}
	if want := []string{"a paid", "a pending", "b failed"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
