package receipt

import (
	"cmp"
	"slices"

	"souk/internal/model/capability"
	"souk/internal/model/session"
)

// maxUnproven is how many unproven workers a job may try in a standard bucket. Like the score, it is stated here, so that
// the manager does not check itself.
const maxUnproven = 2

// checkTrust holds a job's choices against the proofs that its decisions show.
func (f *faults) checkTrust(where string, job Job) {
	unproven := map[string]bool{}
	for _, attempt := range job.Attempts {
		d := attempt.Decision
		chosen, _ := d.candidate(d.Chosen)
		if d.Private && !cmp.Or(chosen.Proof, session.Own).MayReadDocuments() {
			f.add("%s: %s was chosen for a document, and is %s", where, d.Chosen, chosen.Proof)
		}
		if capability.IsUnchecked(job.Capability, chosen.Proof) {
			unproven[d.Chosen] = true
			if slices.ContainsFunc(d.Candidates, func(c Candidate) bool { return c.Eligible && c.Proof != session.Unproven }) {
				f.add("%s: %s is unproven, and was chosen while a proven worker was eligible", where, d.Chosen)
			}
		}
		if d.Private && attempt.Hire != nil && slices.ContainsFunc(attempt.Hire.SubHires, Job.isShared) {
			f.add("%s: %s was given a document, and did not keep it private in its own hires", where, d.Chosen)
		}
	}
	if len(unproven) > maxUnproven {
		f.add("%s: %d unproven workers were tried, and the limit is %d", where, len(unproven), maxUnproven)
	}
}

func (j Job) isShared() bool {
	return slices.ContainsFunc(j.Attempts, func(a Attempt) bool { return !a.Decision.Private })
}
