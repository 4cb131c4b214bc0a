package city

import (
	"fmt"

	"souk/internal/games/world"
)

// capacity is how many jobs a service firm can run at once.
func (s *State) capacity(f *Firm) int64 {
	if f.Kind != KindService {
		return 0
	}
	return baseCapacity + capacityPerWorker*s.workers(f)
}

func (s *State) freeCapacity(f *Firm) int64 {
	free := s.capacity(f) - f.Jobs
	if f.Contract != nil && f.Contract.Status == StatusAccepted {
		free--
	}
	return max(0, free)
}

// usesServices says that a business may be the customer of a service firm.
func (f *Firm) usesServices() bool {
	return f.OwnerID != CityHall && f.Kind != KindService && f.Status == StatusOpen
}

// tendContract passes a second for a service firm's offer, or looks for a customer if it has none.
func (s *State) tendContract(f *Firm) {
	switch contract := f.Contract; {
	case contract == nil && f.Age%contractInterval == 0:
		s.offerContract(f)
	case contract == nil || contract.Status != StatusOpen:
	case !s.trading(s.firm(contract.RequestingBusinessID), nil):
		s.endContract(f, StatusClosed)
	default:
		contract.ExpiresInSeconds--
		if contract.ExpiresInSeconds == 0 {
			s.endContract(f, StatusExpired)
		}
	}
}

// offerContract caps the payment, and asks each business once a day, since its owner is charged without being asked.
func (s *State) offerContract(provider *Firm) {
	var customers []*Firm
	for _, f := range s.Firms {
		if f.usesServices() && f.OwnerID != provider.OwnerID && f.Age >= f.NextServiceAge && s.trading(f, nil) {
			customers = append(customers, f)
		}
	}
	if len(customers) == 0 {
		return
	}
	customer := customers[s.Dice.Roll(len(customers))]
	customer.NextServiceAge = customer.Age + DaySeconds
	s.LastContract++
	provider.Contract = &Contract{
		ID:      fmt.Sprintf("opportunity-service-%s-%s-%s-%d", provider.ID, customer.ID, provider.Product, s.LastContract),
		Service: provider.Product, ProviderBusinessID: provider.ID, RequestingBusinessID: customer.ID,
		Payment: min(provider.Price, 2*serviceValue), ExpiresInSeconds: contractSeconds,
	}
	s.markContract(provider, StatusOpen)
}

func (s *State) markContract(provider *Firm, status string) {
	provider.Contract.Status, provider.Contract.At = status, s.Now
	s.Contracts = remember(s.Contracts, *provider.Contract, keptContracts)
}

func (s *State) endContract(provider *Firm, status string) {
	s.markContract(provider, status)
	provider.Contract = nil
}

func (s *State) closeContractsOf(party *Firm) {
	for _, f := range s.Firms {
		if f.Contract != nil && (f == party || f.Contract.RequestingBusinessID == party.ID) {
			s.endContract(f, StatusClosed)
		}
	}
}

func (s *State) contractor(contractID string) *Firm {
	return find(s.Firms, func(f *Firm) bool { return f.Contract != nil && f.Contract.ID == contractID })
}

func (s *State) acceptContract(a *Agent, action Action) (step, error) {
	f := s.contractor(action.OpportunityID)
	if f == nil {
		return step{}, world.Reject(CodeNotFound, "The opportunity %s is not open", action.OpportunityID)
	}
	if f.OwnerID != a.ID {
		return step{}, world.Reject(CodeNotOwner, "That opportunity was offered to %s", s.nameOf(f.OwnerID))
	}
	customer, err := s.openFirm(a, f.Contract.RequestingBusinessID)
	if err != nil {
		return step{}, err
	}
	if f.Jobs >= s.capacity(f) {
		return step{}, world.Reject(CodeNoCapacity, "%s is fully booked", f.Name)
	}
	payer, payment := s.agent(customer.OwnerID), f.Contract.Payment
	return step{stops: s.doorOf(customer.PlotID), depart: func() { s.markContract(f, StatusAccepted) }, do: func() string {
		s.sell(f, payer, 1, payment)
		customer.bookCost(payment)
		if s.residentDemand(customer) > 0 {
			customer.Footfall += footfallPerVisit
		}
		s.endContract(f, StatusCompleted)
		return s.chronicle(f, "contract", "%s did 1 %s job for %s, for %s", f.Name, f.Product, customer.Name, inCoins(payment))
	}}, afford(payer, payment)
}
