package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/testkit/faultproxy"
	"souk/x402"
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
	count    atomic.Int64
	// leaks are the requests to the liars, paid or not, that held a document.
	leaks []string
}

// message is a request, as crash points know it.
type message struct {
	link link
	// name is the RPC method, the last part of the path, "ask" or "pay", or for a transaction the function that it calls.
	name string
	// subHire says that it carries a payment which is not the manager's.
	subHire bool
}

func (w *wire) read(on link, request faultproxy.Request) message {
	m := message{link: on, name: path.Base(request.Name())}
	switch on {
	case managerToWorker, managerToLiars:
		if on == managerToLiars && documentForm.Match(request.Body) {
			w.mu.Lock()
			w.leaks = append(w.leaks, fmt.Sprintf("%s was sent %s", m.name, request.Body))
			w.mu.Unlock()
		}
		m.name = "ask"
		if sent, err := x402.ReadPayment(request.Header); err == nil {
			m.name = "pay again"
			if _, first := w.note(sent, payment{marker: markerIn(request.Body), byManager: true}); first {
				m.name = "pay"
			}
		}
	case workerToFacilitator:
		var body struct{ PaymentPayload x402.Payment }
		if json.Unmarshal(request.Body, &body) == nil {
			seen, _ := w.note(body.PaymentPayload, payment{})
			m.subHire = !seen.byManager
		}
	default:
		if request.RPC == "sendTransaction" {
			m.name = "send " + functionOf(transactionIn(request.Params))
		}
	}
	return m
}

func (w *wire) note(sent x402.Payment, known payment) (seen payment, first bool) {
	key, expiry := authorizationOf(transactionIn(sent.Payload))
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

func (w *wire) all() map[nonce]payment {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.payments)
}

func (w *wire) allLeaks() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.leaks)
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

// functionOf does not tell a batch of records from a single one.
func functionOf(invocation *xdr.InvokeHostFunctionOp) string {
	if invocation == nil || invocation.HostFunction.InvokeContract == nil {
		return ""
	}
	if name := string(invocation.HostFunction.InvokeContract.FunctionName); name != "record_job_results" {
		return name
	}
	return "record_job_result"
}

func authorizationOf(invocation *xdr.InvokeHostFunctionOp) (key nonce, expiry uint32) {
	if invocation == nil || len(invocation.Auth) != 1 || invocation.Auth[0].Credentials.Address == nil {
		return nonce{}, 0
	}
	credentials := invocation.Auth[0].Credentials.Address
	payer, _ := credentials.Address.String() // No payer matches no account, which the judge reports.
	return nonce{payer, int64(credentials.Nonce)}, uint32(credentials.SignatureExpirationLedger)
}
