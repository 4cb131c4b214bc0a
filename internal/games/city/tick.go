package city

import (
	"cmp"
	"slices"
)

// Tick is the params of a tick event. It has the effect of as many ticks of one second.
type Tick struct {
	Seconds int64 `json:"seconds"`
	// Silence is how many seconds with no action park a character, if that is more than SilenceSeconds. The keeper of a
	// fast clock gives it, since players think in real time.
	Silence int64 `json:"silence,omitempty"`
	// At is the keeper's clock in Unix milliseconds.
	At int64 `json:"at,omitempty"`
}

func (s *State) tick(params []byte) error {
	var tick Tick
	if err := decode(params, &tick); err != nil {
		return err
	}
	silence := cmp.Or(tick.Silence, SilenceSeconds)
	if err := cmp.Or(checkRange("seconds", tick.Seconds, 1, maxTickSeconds), checkRange("silence", silence, SilenceSeconds, maxAmount)); err != nil {
		return err
	}
	if tick.At != 0 {
		s.TickedAt = tick.At
	}
	s.moveCrews(tick.Seconds)
	end, active := s.Now+tick.Seconds, copyOf(s.Agents)
	for s.Now < end {
		if active = slices.DeleteFunc(active, func(a *Agent) bool { return a.Parked }); len(active) == 0 {
			s.Now = end
			break
		}
		s.Now++
		s.passSecond(active, silence)
	}
	s.noteAbsences(tick.At)
	return nil
}

// passSecond runs the timers before the arrivals, so that a timer which an arrival starts gets its whole length.
func (s *State) passSecond(active []*Agent, silence int64) {
	for i := 0; i < len(s.Firms); i++ {
		f := s.Firms[i]
		if !s.frozen(f.OwnerID, nil) && !s.runFirm(f) {
			i--
		}
	}
	s.governCity(len(active))
	s.moveAgents(active)
	for _, a := range active {
		s.live(a)
		a.SilentSeconds++
		a.Parked = a.SilentSeconds >= silence
	}
}

// runFirm passes one second of a business's life, and says whether it is still there.
func (s *State) runFirm(f *Firm) bool {
	f.Age++
	if f.Status == StatusPending {
		return f.Age < reviewSeconds || s.reviewApplication(f)
	}
	f.DeliveryCooldownRemaining = max(0, f.DeliveryCooldownRemaining-1)
	if len(f.Incoming) > 0 {
		s.receiveShipments(f)
	}
	if f.Batch != nil {
		s.workOnBatch(f)
	}
	if f.Kind == KindFarm {
		s.sow(f)
	}
	if f.Kind == KindService {
		s.tendContract(f)
	}
	if f.Age%residentsInterval == 0 {
		s.restock(f)
		s.serveResidents(f)
	}
	if f.Age%DaySeconds == 0 {
		s.payWages(f)
		f.closeBooks()
	}
	return true
}

// live passes one second of a character's life. Its days are counted on its own clock, so parking over midnight
// saves nothing.
func (s *State) live(a *Agent) {
	a.ActiveSeconds++
	if a.RestingSeconds > 0 {
		a.RestingSeconds--
		if a.ActiveSeconds%restSecondsPerGain == 0 {
			a.Energy = min(maxEnergy, a.Energy+1)
		}
	} else if a.ActiveSeconds%secondsPerEnergy == 0 {
		a.Energy = max(0, a.Energy-1)
	}
	if a.Loan != nil && a.Loan.Status == StatusPending {
		s.reviewLoan(a)
	}
	if a.ActiveSeconds%DaySeconds == 0 {
		s.chargeForLand(a)
		s.collectInstalment(a)
	}
}
