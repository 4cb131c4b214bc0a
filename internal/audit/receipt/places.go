package receipt

// place says where in a receipt a hire stands.
type place struct {
	// where is in words, such as "step s1, row 4, mth_basic".
	where   string
	subHire bool
	// earliest is the ledger of its decision, before which it cannot have been paid or recorded.
	earliest uint32
}

type placedHire struct {
	*Hire
	place
}

type placedPayment struct {
	*Payment
	place
}

// hires lists those of every step and row, each followed by its sub-hires.
func (r Receipt) hires() (all []placedHire) {
	for _, step := range r.Steps {
		all = step.appendHires(all, "step "+step.ID, false)
		for _, row := range step.rowJobs() {
			all = step.job(row).appendHires(all, step.placeOf(row), false)
		}
	}
	return all
}

func (j Job) appendHires(all []placedHire, within string, subHire bool) []placedHire {
	for _, attempt := range j.Attempts {
		if attempt.Hire == nil {
			continue
		}
		where := within + ", " + attempt.Hire.Agent
		all = append(all, placedHire{attempt.Hire, place{where, subHire, attempt.Decision.Ledger}})
		for _, job := range attempt.Hire.SubHires {
			all = job.appendHires(all, where, true)
		}
	}
	return all
}

func (r Receipt) payments() (all []placedPayment) {
	for _, h := range r.hires() {
		if h.Payment != nil {
			all = append(all, placedPayment{h.Payment, h.place})
		}
	}
	return all
}
