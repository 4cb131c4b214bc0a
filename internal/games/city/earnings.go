package city

import (
	"fmt"
	"slices"

	"souk/internal/games/world"
)

// Characters are free, and each is given coins and credit. So a character can make another richer only by what it has
// earned: in every trade between two, the difference between the price and the cost of what is sold moves that much of
// Earned from the one who loses by it to the one who gains.

// HeldPayment is the part of one character's payments to another that City Hall holds until the payer has earned it.
type HeldPayment struct {
	PayerID  string `json:"payerId"`
	PayeeID  string `json:"payeeId"`
	Unearned Coins  `json:"unearned"`
	// Cleared has been earned since, and is paid out once the payee is active.
	Cleared Coins `json:"cleared"`
}

// earn counts coins that a character has had for work or by trade. They first clear its held payments, oldest first.
func (s *State) earn(a *Agent, amount Coins) {
	if s.v1() {
		return
	}
	for i := range s.HeldPayments {
		if held := &s.HeldPayments[i]; held.PayerID == a.ID {
			cleared := min(amount, held.Unearned)
			held.Unearned, held.Cleared, amount = held.Unearned-cleared, held.Cleared+cleared, amount-cleared
		}
	}
	a.Earned += amount
}

// spareEarnings is how much richer a character can make others now. Net worth bounds it, or a loan could be given away.
func (s *State) spareEarnings(a *Agent) Coins {
	return min(a.Earned, max(0, s.netWorth(a)))
}

// checkDiscount refuses a sale below cost that the seller's earnings do not cover.
func (s *State) checkDiscount(seller *Agent, price, cost Coins) error {
	if s.v1() || price >= cost {
		return nil
	}
	if spare := s.spareEarnings(seller); cost-price > spare {
		return world.Reject(CodeNotEarned, "%s cannot sell to a player for %d what cost %s: it has %d of earnings to give away, so the least is %d",
			seller.Name, price, inCoins(cost), spare, cost-spare)
	}
	return nil
}

// pay is how one character pays another, for something of the given cost that has passed checkDiscount. The caller takes
// the tax from the payee. It gives the coins that City Hall holds back.
func (s *State) pay(payer, payee *Agent, price, cost, tax Coins) (held Coins) {
	switch profit := price - tax - cost; {
	case s.v1() || payer == payee:
	case price < cost:
		payee.Earned -= cost - price
		s.earn(payer, cost-price)
	case profit > 0:
		earned := min(profit, s.spareEarnings(payer))
		payer.Earned, held = payer.Earned-earned, profit-earned
		s.earn(payee, earned)
		s.hold(payer, payee, held)
	}
	transfer(payer, payee, price-held)
	return held
}

func (s *State) hold(payer, payee *Agent, amount Coins) {
	if amount == 0 {
		return
	}
	at := slices.IndexFunc(s.HeldPayments, func(held HeldPayment) bool { return held.PayerID == payer.ID && held.PayeeID == payee.ID })
	if at < 0 {
		at, s.HeldPayments = len(s.HeldPayments), append(s.HeldPayments, HeldPayment{PayerID: payer.ID, PayeeID: payee.ID})
	}
	payer.Cash -= amount
	s.HeldPayments[at].Unearned += amount
}

// heldNote ends the sentence about a sale.
func heldNote(held Coins, payer *Agent) string {
	if held == 0 {
		return ""
	}
	return fmt.Sprintf("; City Hall holds %d of them until %s has earned as much", held, payer.Name)
}

func (s *State) payOutCleared() {
	for i := range s.HeldPayments {
		if held := &s.HeldPayments[i]; held.Cleared > 0 && !s.frozen(held.PayeeID, nil) {
			payee, amount := s.agent(held.PayeeID), held.Cleared
			payee.Cash, held.Cleared = payee.Cash+amount, 0
			s.earn(payee, amount)
		}
	}
	s.HeldPayments = slices.DeleteFunc(s.HeldPayments, func(held HeldPayment) bool { return held.Unearned+held.Cleared == 0 })
}

// forfeitHeld gives a character that is moving away what nobody else can have any more, to leave the city with it.
func (s *State) forfeitHeld(a *Agent) {
	for i := range s.HeldPayments {
		held := &s.HeldPayments[i]
		if held.PayerID == a.ID || held.PayeeID == a.ID {
			a.Cash, held.Unearned = a.Cash+held.Unearned, 0
		}
		if held.PayeeID == a.ID {
			a.Cash, held.Cleared = a.Cash+held.Cleared, 0
		}
	}
}

// unitCost is what it takes to bring a unit into the city. Unlike a product's value, no player can raise it for free.
func (s *State) unitCost(id string) Coins {
	item, product := catalogItem(id), s.Products[id]
	switch {
	case item.WorldPrice > 0 || item.Bid > 0:
		return max(item.WorldPrice, item.Bid)
	case product == nil:
		return 0
	case product.Kind == ProductCrop:
		return cropValue
	}
	return product.Cost
}

// noteCost keeps a product's cost at the least that any of its units was made for. It starts afresh with the first.
func (s *State) noteCost(plan *ProductionPlan, first bool) {
	var inputs Coins
	for _, input := range plan.Consumes() {
		inputs += s.unitCost(input.Product) * input.Quantity
	}
	if product, cost := s.Products[plan.OutputProduct], inputs/plan.OutputQuantity; first || cost < product.Cost {
		product.Cost = cost
	}
}

// saleCost is that of units of what a business sells.
func (s *State) saleCost(f *Firm, quantity int64) Coins {
	if f.Kind == KindService {
		return 0
	}
	return s.unitCost(f.Product) * quantity
}

// firmCost is that of a business with its plot and goods. A crop that is still growing has none yet.
func (s *State) firmCost(f *Firm) Coins {
	cost := Coins(permitFee)
	if plot := s.plot(f.PlotID); plot.OwnerID != "" {
		cost += plot.BasePrice
	}
	for product, quantity := range f.goods() {
		cost += s.unitCost(product) * quantity
	}
	if f.Kind == KindFarm && f.Batch != nil {
		cost -= s.saleCost(f, f.Batch.Quantity)
	}
	return cost
}

// checkSale is checkDiscount for units of what a business sells.
func (s *State) checkSale(f *Firm, buyer *Agent, quantity int64) error {
	if owner := s.agent(f.OwnerID); owner != nil && owner != buyer {
		return s.checkDiscount(owner, f.Price*quantity, s.saleCost(f, quantity))
	}
	return nil
}

// mostOnSale is the largest quantity that checkSale lets through.
func (s *State) mostOnSale(f *Firm, buyer *Agent) int64 {
	if discount := s.saleCost(f, 1) - f.Price; !s.v1() && f.supplies() && f.OwnerID != buyer.ID && discount > 0 {
		return s.spareEarnings(s.agent(f.OwnerID)) / discount
	}
	return MaxQuantity
}
