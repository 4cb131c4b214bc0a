// Package policy decides who gets a trial and who is excluded from hiring. It is pure, with no clock or storage, so the
// node and the simulation run the same code. Benches and waits are measured in a bucket's jobs.
package policy

const (
	// NewcomerTrials is how many trials a newcomer must pass.
	NewcomerTrials = 3
	// comebackTrials is how many in a row a worker must pass after its bench.
	comebackTrials = 2
	// A wrong answer benches a worker for benchJobs × 2^strikes jobs, counting its earlier strikes.
	benchJobs    = 10
	maxDoublings = 12
	// checkEvery is the number of a worker's jobs for which it gets one spot check, at a random place. It is also the
	// usual gap between challengers' trials, which keeps them under 7% of jobs.
	checkEvery = 15
	// missesBeforeBackoff is how many trials in a row may bring no answer before the next must wait for more jobs.
	missesBeforeBackoff = 3
	// maxDodges is how many trials in a row a stranger may decline, or leave unconfirmed, while it is paid for jobs that nobody checks.
	maxDodges = 3
)

// Policy is a set of rules. With only Secret set, it is the plain rule that Default improves on.
type Policy struct {
	// Secret places the spot checks. Workers must not know it.
	Secret uint64

	// WatchEvery replaces checkEvery for a worker that has a strike.
	WatchEvery int64
	// ForgiveAfter is how many passes in a row clear one strike.
	ForgiveAfter int64
	// SavingsPerTrialCost is how many times a trial's price hiring a challenger must have saved, for it to get that trial.
	SavingsPerTrialCost int64
	// PaybackJobs lowers that to once, if the challenger's lower price would repay its trials within
	// so many jobs.
	PaybackJobs int64
}

// Default is the policy that nodes use.
func Default(secret uint64) Policy {
	return Policy{Secret: secret, WatchEvery: 2, ForgiveAfter: 2, SavingsPerTrialCost: 10, PaybackJobs: 500}
}

// Verdict is what a trial showed.
type Verdict string

// The verdicts. Only Wrong is a strike.
const (
	Passed Verdict = "passed"
	Wrong  Verdict = "wrong"
	// Failed is an error, a time-out or an output that breaks the schema.
	Failed   Verdict = "failed"
	Declined Verdict = "declined"
	// Unconfirmed is an answer whose own evidence, such as its links, neither bears it out nor refutes it.
	Unconfirmed Verdict = "unconfirmed"
	// Unchecked says nothing of the worker: the trouble was ours, or there was nothing to compare its answer with.
	Unchecked Verdict = "unchecked"
)

// Bucket holds one capability's count of jobs, by which benches and waits are measured.
type Bucket struct {
	// Jobs counts users' jobs.
	Jobs int64
	// Challenged is the job at which a challenger last had a trial.
	Challenged int64
}

// Score is what trials have shown of one worker.
type Score struct {
	Passed, Wrong, Failed int64
	Strikes               int64
	// Streak counts passes toward the clearing of a strike.
	Streak int64
	// BenchedUntil is the job at which its bench ends, and Owed the passes that it needs after that.
	BenchedUntil, Owed int64
	// Misses counts the trials in a row that brought no answer to check.
	Misses int64
	// Dodges counts the trials in a row that it declined or left unconfirmed, although it had done a user's job since the one before.
	Dodges int64
	// Served counts the users' jobs that it has done.
	Served int64
	// LastTried and ServedWhenTried are the bucket's count and its own at its latest trial.
	LastTried, ServedWhenTried int64
	// Disputed says that a dispute which the node could not check has earned it a spot check.
	Disputed bool
}

// Judge gives a worker's score after a trial.
func (p Policy) Judge(s Score, bucket Bucket, verdict Verdict) Score {
	if verdict == Passed || verdict == Wrong {
		s.Dodges = 0
	} else if (verdict == Declined || verdict == Unconfirmed) && s.Served > s.ServedWhenTried {
		s.Dodges++
	}
	s.LastTried, s.ServedWhenTried, s.Disputed = bucket.Jobs, s.Served, false
	switch verdict {
	case Passed:
		s.Passed, s.Misses = s.Passed+1, 0
		if bucket.Jobs >= s.BenchedUntil {
			s = p.credit(s)
		}
	case Wrong:
		s.BenchedUntil = bucket.Jobs + benchJobs<<min(s.Strikes, maxDoublings)
		s.Wrong, s.Strikes, s.Owed, s.Streak, s.Misses = s.Wrong+1, s.Strikes+1, comebackTrials, 0, 0
	case Failed:
		s.Failed++
		s.Misses++
	default:
		s.Misses++
	}
	return s
}

// credit counts a pass toward a comeback, or else toward forgiveness.
func (p Policy) credit(s Score) Score {
	switch {
	case s.Owed > 0:
		s.Owed--
	case s.Strikes == 0:
	case s.Streak+1 == p.ForgiveAfter:
		s.Strikes, s.Streak = s.Strikes-1, 0
	default:
		s.Streak++
	}
	return s
}
