package city

import (
	"fmt"

	"souk/internal/games/world"
)

func (a *Agent) debt() Coins {
	if a.Loan == nil {
		return 0
	}
	return a.Loan.Balance
}

func carResale() Coins {
	return catalogItem(ProductVehicle).Value / 2
}

// netWorth leaves goods out: their values follow from recipes that players write, so anybody could inflate them.
func (s *State) netWorth(a *Agent) Coins {
	worth := a.liquidWorth()
	for _, plot := range s.Plots {
		if plot.holder() == a.ID {
			worth += plot.worth()
		}
	}
	return worth
}

func (a *Agent) liquidWorth() Coins {
	if a.Vehicle != nil {
		return a.Cash - a.debt() + carResale()
	}
	return a.Cash - a.debt()
}

// worth is what a plot, with any business on it, adds to its holder's net worth.
func (p *Plot) worth() (worth Coins) {
	if p.OwnerID != "" {
		worth += p.buyBack()
	}
	if p.BusinessID != "" {
		worth += permitFee
	}
	return worth
}

func (s *State) creditLimit(a *Agent) Coins {
	if a.Defaulted {
		return 0
	}
	return min(baseCredit+max(0, s.netWorth(a))/2, maxLoan)
}

func (s *State) takeLoan(a *Agent, action Action) (step, error) {
	if a.Loan != nil {
		return step{}, world.Reject(CodeLimitReached, "%s already has a loan of %s that is %s", a.Name, inCoins(a.Loan.Amount), a.Loan.Status)
	}
	return step{do: func() string {
		a.Loan = &Loan{AgentID: a.ID, Status: StatusPending, Amount: action.Amount, ReviewSeconds: reviewSeconds}
		return fmt.Sprintf("City Hall will review a loan of %s in %d seconds", inCoins(action.Amount), reviewSeconds)
	}}, nil
}

func (s *State) reviewLoan(a *Agent) {
	loan := a.Loan
	loan.ReviewSeconds--
	if loan.ReviewSeconds > 0 {
		return
	}
	if limit := s.creditLimit(a); loan.Amount > limit {
		a.Loan = nil
		s.decide("loan", a.ID, false, "The Mayor refused %s a loan of %s, over the credit limit of %d", a.Name, inCoins(loan.Amount), limit)
		return
	}
	loan.Status, loan.Balance = StatusOpen, loan.Amount
	s.mint(a, "loans", loan.Amount)
	s.decide("loan", a.ID, true, "The Mayor lent %s %s", a.Name, inCoins(loan.Amount))
}

func (s *State) collectInstalment(a *Agent) {
	loan := a.Loan
	if loan == nil || loan.Status != StatusOpen {
		return
	}
	interest := (loan.Balance*interestPercent + 99) / 100
	principal := min(loan.Balance, (loan.Amount+loanDays-1)/loanDays)
	if a.Defaulted {
		interest, principal = 0, min(principal, a.Cash)
	}
	if a.Cash < interest+principal {
		if s.unattended(a) {
			return
		}
		loan.Balance += interest
		loan.MissedDays++
		if loan.MissedDays >= missedDaysAllowed {
			s.foreclose(a)
		}
		return
	}
	s.burn(a, "interest", interest)
	s.burn(a, "loan_repayments", principal)
	loan.Balance, loan.MissedDays = loan.Balance-principal, 0
	if loan.Balance == 0 {
		a.Loan = nil
	}
}

// unattended says that a character has not acted for a day. A bill that it cannot pay then is not held against it.
func (s *State) unattended(a *Agent) bool {
	return !s.v1() && a.SilentSeconds >= DaySeconds
}

// foreclose sells the car and then land until the debt is met. The rest stays owed, or spending a loan would be a gain.
func (s *State) foreclose(a *Agent) {
	debt := a.Loan.Balance
	if a.Vehicle != nil {
		a.Vehicle = nil
		s.destroy("repossession", ProductVehicle, 1)
		s.mint(a, "repossession", carResale())
	}
	for _, plot := range s.Plots {
		if plot.OwnerID == a.ID && a.Cash < debt {
			s.repossess(plot)
			s.mint(a, "repossession", plot.buyBack())
		}
	}
	recovered := min(a.Cash, debt)
	s.burn(a, "loan_repayments", recovered)
	a.Loan.Balance, a.Loan.MissedDays, a.Defaulted = debt-recovered, 0, true
	if s.v1() || recovered == debt {
		a.Loan = nil
	}
	s.decide("repossession", a.ID, false, "%s defaulted, and City Hall recovered %d of %s", a.Name, recovered, inCoins(debt))
}
