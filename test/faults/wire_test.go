package faults

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/model/money"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
	"souk/x402/channel"
	"souk/x402/escrow"
)

// noise drops, delays and repeats about one message in ten.
type noise struct {
	on atomic.Bool

	mu                         sync.Mutex
	dice                       *rand.Rand
	dropped, delayed, repeated int
}

func (n *noise) next() (fault faultproxy.Fault) {
	if !n.on.Load() {
		return fault
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	roll, request, delay := n.dice.IntN(100), n.dice.IntN(2) == 0, time.Duration(1+n.dice.IntN(300))*time.Millisecond
	switch {
	case roll < 4:
		n.dropped++
		fault.DropRequest, fault.DropReply = request, !request
	case roll < 6:
		n.delayed++
		fault.Delay = delay
	case roll < 8:
		n.delayed++
		fault.DelayReply = delay
	case roll < 10:
		n.repeated++
		fault.Repeat = 1
	}
	return fault
}

func (n *noise) summary() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return fmt.Sprintf("%d messages dropped, %d delayed, %d repeated", n.dropped, n.delayed, n.repeated)
}

// nonce is what makes a payment unique.
type nonce struct {
	payer string
	value int64
}

// payment is one that was seen on its way to a seller or to the facilitator.
type payment struct {
	expiry uint32
	// marker names the step that it pays for. It is 0 for a sub-hire or a trial.
	marker    int
	byManager bool
}

// wire keeps every payment that has left a buyer, whatever the buyer's books say.
type wire struct {
	mu       sync.Mutex
	payments map[nonce]payment
	// jobs and orders give the marker of each lock and the terms of each order, by their claim keys.
	jobs   map[string]int
	orders map[string]order
	// vouchers has the highest total of each channel.
	vouchers map[string]money.Amount
	count    atomic.Int64
	// leaks are the requests to the liars, paid or not, that held a document.
	leaks []string
}

// order is a payment in a channel.
type order struct {
	marker int
	amount money.Amount
}

func newWire() *wire {
	return &wire{payments: map[nonce]payment{}, jobs: map[string]int{}, orders: map[string]order{}, vouchers: map[string]money.Amount{}}
}

// message is a request, as crash points know it.
type message struct {
	link link
	// name is the RPC method, the last part of the path, what a buyer does ("ask", "pay", "lock", "poll", "order" or
	// "voucher"), or for a transaction the function that it calls.
	name string
	// subHire says that it carries a payment which is not the manager's.
	subHire bool
}

func (w *wire) read(on link, request faultproxy.Request) message {
	m := message{link: on, name: path.Base(request.Name())}
	switch on {
	case managerToWorker, managerToLiars, managerToStudio:
		if on == managerToLiars && documentForm.Match(request.Body) {
			w.mu.Lock()
			w.leaks = append(w.leaks, fmt.Sprintf("%s was sent %s", m.name, request.Body))
			w.mu.Unlock()
		}
		m.name = "ask"
		if sent, err := x402.ReadPayment(request.Header); err == nil {
			m.name = w.readPayment(sent, markerIn(request.Body))
		}
	case studioToService:
		m.name = "job"
	case workerToFacilitator:
		var body struct{ PaymentPayload x402.Payment }
		if json.Unmarshal(request.Body, &body) == nil {
			seen, _ := w.note(authorizationIn(transactionIn(body.PaymentPayload.Payload)), payment{})
			m.subHire = !seen.byManager
		}
	default:
		if request.RPC == "sendTransaction" {
			m.name = "send " + functionOf(transactionIn(request.Params))
		}
	}
	return m
}

// readPayment notes what the manager sends a seller, and names it.
func (w *wire) readPayment(sent x402.Payment, marker int) (name string) {
	var payload struct {
		Type, AuthorizationEntry string
		ChannelID, Nonce         channel.Hash
		Voucher                  channel.Voucher
	}
	_ = json.Unmarshal(sent.Payload, &payload) // Then the judge finds a payment that no one was sent.
	first := true
	switch name = cmp.Or(payload.Type, "pay"); name {
	case "pay":
		_, first = w.note(authorizationIn(transactionIn(sent.Payload)), payment{marker: marker, byManager: true})
	case "lock":
		var entry xdr.SorobanAuthorizationEntry
		_ = xdr.SafeUnmarshalBase64(payload.AuthorizationEntry, &entry) // Likewise.
		_, first = w.note(entry, payment{marker: marker, byManager: true})
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if job, _, err := escrow.JobOf(sent); err == nil {
		w.jobs[escrow.ClaimKey(job)] = marker
	}
	if id := payload.Voucher.Channel.String(); payload.Voucher.Total > 0 {
		w.vouchers[id] = max(w.vouchers[id], money.Amount(payload.Voucher.Total))
	}
	if key := channel.ClaimKey(payload.ChannelID, payload.Nonce); name == "order" {
		if _, again := w.orders[key]; again {
			first = false
		} else {
			w.count.Add(1)
			w.orders[key] = order{marker, money.Amount(expect.Must(sent.Accepted.Units()))}
		}
	}
	if !first {
		name += " again"
	}
	return name
}

func (w *wire) note(signed xdr.SorobanAuthorizationEntry, known payment) (seen payment, first bool) {
	key, expiry := nonceOf(signed)
	w.mu.Lock()
	defer w.mu.Unlock()
	if seen, ok := w.payments[key]; ok {
		return seen, false
	}
	w.count.Add(1)
	known.expiry = expiry
	w.payments[key] = known
	return known, true
}

// snapshot can be read with no lock.
func (w *wire) snapshot() *wire {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &wire{
		payments: maps.Clone(w.payments), jobs: maps.Clone(w.jobs), orders: maps.Clone(w.orders), vouchers: maps.Clone(w.vouchers),
		leaks: slices.Clone(w.leaks),
	}
}

// transactionIn reads a payment's payload or the parameters of sendTransaction.
func transactionIn(raw json.RawMessage) *xdr.InvokeHostFunctionOp {
	var fields struct{ Transaction string }
	_ = json.Unmarshal(raw, &fields) // Then the envelope does not decode either.
	return invocationIn(fields.Transaction)
}

func invocationIn(envelopeXDR string) *xdr.InvokeHostFunctionOp {
	var envelope xdr.TransactionEnvelope
	if xdr.SafeUnmarshalBase64(envelopeXDR, &envelope) != nil {
		return nil
	}
	return envelope.Operations()[0].Body.InvokeHostFunctionOp
}

// functionOf does not tell the ways to record results apart.
func functionOf(invocation *xdr.InvokeHostFunctionOp) string {
	if invocation == nil || invocation.HostFunction.InvokeContract == nil {
		return ""
	}
	if name := string(invocation.HostFunction.InvokeContract.FunctionName); !strings.HasPrefix(name, "record_") {
		return name
	}
	return "record"
}

func authorizationIn(invocation *xdr.InvokeHostFunctionOp) (none xdr.SorobanAuthorizationEntry) {
	if invocation == nil || len(invocation.Auth) != 1 {
		return none
	}
	return invocation.Auth[0]
}

func nonceOf(signed xdr.SorobanAuthorizationEntry) (key nonce, expiry uint32) {
	credentials := signed.Credentials.Address
	if credentials == nil {
		return nonce{}, 0
	}
	payer, _ := credentials.Address.String() // No payer matches no account, which the judge reports.
	return nonce{payer, int64(credentials.Nonce)}, uint32(credentials.SignatureExpirationLedger)
}
