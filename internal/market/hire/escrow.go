package hire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"souk/internal/chain/custody"
	"souk/internal/chain/registry"
	"souk/internal/market/trust"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/x402/escrow"
)

// strangersWait is the longest job for a worker that has never delivered to this node, and that no one vouches for. A
// silent worker holds up the failover at no cost to itself.
const strangersWait = 10 * time.Minute

// ErrNoEscrow reports that there is nothing to accept.
var ErrNoEscrow = errors.New("nothing to accept")

// EscrowContract implements buyer.EscrowMarket.
func (m market) EscrowContract(ctx context.Context) (string, error) {
	contracts, err := m.cfg.Registry.PaymentContracts(ctx)
	if errors.Is(err, registry.ErrNoPaymentContracts) {
		return "", nil
	}
	return contracts.Escrow, err
}

// RefuseEscrow implements buyer.EscrowMarket.
func (m market) RefuseEscrow(ctx context.Context, order buyer.Order, terms escrow.Terms) (string, error) {
	if capability.IsStandard(order.Capability) || capability.IsCity(order.Capability) || order.ParentClaim != "" {
		return "it sells only under escrow, which is not used for " + order.Capability, nil
	}
	lists, err := trust.Read(m.cfg.DB.Read(ctx))
	if err != nil {
		return "", err
	}
	admin, err := m.cfg.Registry.Admin(ctx)
	if err != nil {
		return "", err
	}
	arbiter := terms.Arbiter
	agent, _ := m.cfg.Catalog.Snapshot().Agent(order.Agent)
	switch {
	case order.Agent != "" && terms.Seller != agent.Owner:
		// So the arbiter is not the owner, as the contract keeps it apart from the seller; and it can find the listing.
		return "its escrow names another seller than the listing's owner", nil
	case lists[arbiter] == trust.Ban, lists[arbiter] != trust.Trust && arbiter != admin && arbiter != order.Wallet:
		return fmt.Sprintf("its arbiter %.70s is not trusted here (see: souk trust)", arbiter), nil
	case terms.Work <= escrow.WorkTime(strangersWait), order.Agent == "", order.Proof == session.Own, order.Proof == session.Trusted, order.Proof == session.Pinned:
		return "", nil
	}
	if delivered, err := buyer.HasDelivered(m.cfg.DB.Read(ctx), order.Agent); err != nil || delivered {
		return "", err
	}
	return fmt.Sprintf("it wants %s to deliver, and a worker that has never delivered here gets over %.0f minutes only if it is trusted or pinned",
		terms.Work, strangersWait.Minutes()), nil
}

// Progressed implements buyer.EscrowMarket.
func (m market) Progressed(tx *store.Tx, purchase buyer.Purchase) error {
	if !hasEvents(purchase.SessionID, purchase.StepID) {
		return nil
	}
	return m.cfg.Journal.Append(tx, purchase.SessionID, session.Event{Type: session.EventProgress, StepID: purchase.StepID, Hire: new(purchase.Hire())})
}

// Refunded implements buyer.EscrowMarket.
func (m market) Refunded(tx *store.Tx, purchase buyer.Purchase) error {
	if RefundCounts(purchase) {
		if err := m.cfg.Outbox.Add(tx, purchase, registry.Dispute); err != nil {
			return err
		}
	}
	if !mayBeLost(purchase) {
		return nil
	}
	return budget.Release(tx, purchase.Balance.Refunded, RiskScope(purchase.Scheme, purchase.Created.Time()))
}

// RefundCounts says whether a refund takes back a success. A purchase with no output is a failure already, and a
// silent arbiter's split shows nothing against the worker.
func RefundCounts(purchase buyer.Purchase) bool {
	return purchase.Agent != "" && purchase.Verdict == buyer.Delivered && purchase.Balance.Refunded > 0 &&
		purchase.Escrow != nil && purchase.Escrow.State != string(custody.Split)
}

// FollowEscrows is buyer.FollowEscrows.
func (h *Hirer) FollowEscrows(ctx context.Context, sessionID string) error {
	return h.buyer.FollowEscrows(ctx, sessionID)
}

// StopEscrow is buyer.Dispute.
func (h *Hirer) StopEscrow(ctx context.Context, purchase buyer.Purchase) (buyer.Purchase, error) {
	return h.buyer.Dispute(ctx, purchase)
}

// Accept releases the escrows of a session's delivered jobs, or of one step's or row's. It withdraws a dispute
// only if that job is named, or is the session's only one: whoever disputes one answer and accepts the rest means the rest.
func (h *Hirer) Accept(ctx context.Context, sessionID, stepID string) (wire.Released, error) {
	accepted := wire.Released{SessionID: sessionID}
	purchases, err := buyer.DeliveredUnderEscrow(h.cfg.DB.Read(ctx), sessionID)
	if err != nil {
		return accepted, err
	}
	several := len(purchases) > 1
	purchases = slices.DeleteFunc(purchases, func(p buyer.Purchase) bool {
		return stepID != "" && p.StepID != stepID && !strings.HasPrefix(p.StepID, stepID+"/")
	})
	refusal := errors.New("no answer there was delivered under escrow")
	for _, purchase := range purchases {
		if several && purchase.StepID != stepID && purchase.Escrow.Open() && purchase.Escrow.Contested() {
			accepted.Disputed = append(accepted.Disputed, purchase.StepID)
			refusal = fmt.Errorf("step %s is disputed; to withdraw that, accept it by name", purchase.StepID)
			continue
		}
		switch purchase, err := h.buyer.Accept(ctx, purchase); {
		case errors.Is(err, buyer.ErrEscrowEnded):
			refusal = fmt.Errorf("step %s: %w", purchase.StepID, err)
		case err != nil:
			return accepted, err
		default:
			accepted.Hires = append(accepted.Hires, purchase.Hire())
		}
	}
	if len(accepted.Hires) == 0 {
		return accepted, fmt.Errorf("%w: %w", ErrNoEscrow, refusal)
	}
	return accepted, nil
}
