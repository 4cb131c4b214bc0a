package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"maps"
	"net/http"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/funding"
	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/model/money"
	"souk/internal/model/wire"
)

const maxRequestBytes = 1 << 10

var errWrongToken = wire.Errorf(http.StatusUnauthorized, "this needs the agent's own token, as Authorization: Bearer TOKEN")

// Market is how the city's firms stand in the registry.
type Market struct {
	USDCPerCoin money.Amount `json:"usdcPerCoin"`
	Firms       []Firm       `json:"firms"`
}

// Firm is one business.
type Firm struct {
	BusinessID string `json:"businessId"`
	OwnerID    string `json:"ownerId"`
	// Agent and Capability name its row in the registry. They are "" while it has nothing on offer.
	Agent      string       `json:"agent"`
	Capability string       `json:"capability"`
	Price      money.Amount `json:"price"`
	Available  int64        `json:"available"`
	// Listed says that the registry has it as it is now. If not, Reason says why.
	Listed bool   `json:"listed"`
	Reason string `json:"reason,omitempty"`
}

// Wallet is a token holder's account.
type Wallet struct {
	Address string       `json:"address"`
	USDC    money.Amount `json:"usdc"`
}

// Withdrawal is a payment out of a Wallet.
type Withdrawal struct {
	To     string       `json:"to"`
	Amount money.Amount `json:"amount"`
	Tx     string       `json:"tx"`
}

// Patterns are those of the Routes.
func Patterns() iter.Seq[string] {
	return maps.Keys(new(Bridge).Routes())
}

// Routes gives the bridge's routes by their patterns.
func (b *Bridge) Routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /api/v1/market":                     respond(b, func(*http.Request) (Market, error) { return b.Market(), nil }),
		"GET /api/v1/agents/{agentId}/wallet":    respond(b, b.wallet),
		"POST /api/v1/agents/{agentId}/withdraw": respond(b, b.withdraw),
	}
}

func respond[Reply any](b *Bridge, handle func(*http.Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply, err := handle(r)
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			refusal.Write(w)
			return
		} else if err != nil {
			b.cfg.Log.Warn("a player's wallet could not be reached", "path", r.URL.Path, "error", err)
			wire.WriteError(w, http.StatusServiceUnavailable, "the chain did not confirm it; it is safe to try again")
			return
		}
		wire.WriteJSON(w, http.StatusOK, reply)
	}
}

// Market compares the city's offers with the registry.
func (b *Bridge) Market() Market {
	market := Market{USDCPerCoin: inUSDC(1), Firms: []Firm{}}
	snapshot := b.cfg.Catalog.Snapshot()
	var offers []city.Offer
	var idle []Firm
	b.cfg.World.View(func(s *city.State) {
		offers = s.Offers()
		for _, f := range s.Firms {
			if reason := s.WhyNoOffer(f); reason != "" {
				idle = append(idle, Firm{BusinessID: f.ID, OwnerID: f.OwnerID, Price: inUSDC(f.Price), Reason: reason})
			}
		}
	})
	for _, offer := range offers {
		listing := b.listingOf(offer)
		row, _ := snapshot.Agent(listing.ID)
		listing.Endpoint = row.Endpoint
		firm := Firm{
			BusinessID: offer.BusinessID, OwnerID: offer.OwnerID, Agent: listing.ID, Capability: listing.Capability,
			Price: inUSDC(offer.UnitPrice), Available: offer.Available,
			Listed: row.Active && row.Owner == b.cfg.Key.Address() && row.Listing == listing,
		}
		if !firm.Listed {
			firm.Reason = b.lister.whyNot(listing.ID)
		}
		market.Firms = append(market.Firms, firm)
	}
	market.Firms = append(market.Firms, idle...)
	return market
}

// player gives the key of a request's token, if its character is the one in the path, or has moved away and left its USDC.
func (b *Bridge) player(r *http.Request) (*keypair.Full, error) {
	key, err := b.cfg.Players.ByToken(r.Context(), wire.Bearer(r))
	if errors.Is(err, world.ErrUnknownPlayer) {
		return nil, errWrongToken
	} else if err != nil {
		return nil, err
	}
	var own city.Identity
	b.cfg.World.View(func(s *city.State) { own, _ = s.AgentByAddress(key.Address()) })
	if own.ID != "" && own.ID != r.PathValue("agentId") {
		return nil, errWrongToken
	}
	return key, nil
}

func (b *Bridge) wallet(r *http.Request) (Wallet, error) {
	key, err := b.player(r)
	if err != nil {
		return Wallet{}, err
	}
	account, err := b.cfg.Funder.Chain.Account(r.Context(), key.Address())
	return Wallet{Address: key.Address(), USDC: account.USDC}, err
}

// withdraw sends the whole balance, so that a repeat cannot send twice and each fee needs a sale before it.
func (b *Bridge) withdraw(r *http.Request) (Withdrawal, error) {
	key, err := b.player(r)
	if err != nil {
		return Withdrawal{}, err
	}
	to, recipient, err := readRecipient(r.Body)
	if err != nil {
		return Withdrawal{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), writeTimeout)
	defer cancel()
	unlock, err := b.withdrawals.Lock(ctx, key.Address())
	if err != nil {
		return Withdrawal{}, err
	}
	defer unlock()
	chain := b.cfg.Funder.Chain
	from, err := chain.Account(ctx, key.Address())
	if err != nil {
		return Withdrawal{}, err
	}
	receiving, err := chain.Account(ctx, recipient)
	switch {
	case err != nil:
		return Withdrawal{}, err
	case recipient == key.Address():
		return Withdrawal{}, wire.Errorf(http.StatusBadRequest, `"to" is the agent's own account`)
	case from.USDC == 0:
		return Withdrawal{}, wire.Errorf(http.StatusConflict, "the agent has no USDC to withdraw")
	case !receiving.TrustsUSDC: // A player who has no firm has no account yet.
		err := b.prepare(ctx, []string{recipient})[recipient]
		if _, theirs := errors.AsType[*noTrustline](err); theirs {
			return Withdrawal{}, wire.Errorf(http.StatusConflict, "%s cannot receive USDC: it needs an account with a trustline", recipient)
		} else if err != nil {
			return Withdrawal{}, err
		}
	}
	result, err := b.cfg.Funder.Send(ctx, key, funding.Payment{To: to, Amount: from.USDC})
	if errors.Is(err, funding.ErrMemoRequired) {
		return Withdrawal{}, wire.Errorf(http.StatusConflict, "%v; a withdrawal has none, so give a muxed address (M…) or your own account", err)
	}
	return Withdrawal{To: to, Amount: from.USDC, Tx: result.Hash}, err
}

// readRecipient gives the address as it was written, and the account behind it.
func readRecipient(body io.Reader) (to, account string, err error) {
	var request struct {
		To string `json:"to"`
	}
	decoder := json.NewDecoder(io.LimitReader(body, maxRequestBytes))
	decoder.DisallowUnknownFields() // An "amount" must not be passed over.
	if decoder.Decode(&request) != nil {
		return "", "", wire.Errorf(http.StatusBadRequest, `the body must be {"to": "G…"} and no more; the whole balance is sent`)
	}
	muxed, err := xdr.AddressToMuxedAccount(request.To)
	if err != nil {
		return "", "", wire.Errorf(http.StatusBadRequest, `"to" is not a Stellar account (G… or M…)`)
	}
	return request.To, muxed.ToAccountId().Address(), nil
}
