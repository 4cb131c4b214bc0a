package wire

import (
	"encoding/json"
	"fmt"
	"time"

	"souk/internal/model/money"
	"souk/internal/model/session"
)

// TrialRequest asks for rounds of trials. In a round, each agent gets one.
type TrialRequest struct {
	Capability string `json:"capability,omitempty" maxLength:"64" doc:"Only this bucket; every one that has trials unless given"`
	Rounds     int    `json:"rounds,omitempty" minimum:"1" maximum:"50" doc:"1 unless given"`
}

// Trial is a paid job whose answer was checked.
type Trial struct {
	Agent      string          `json:"agent"`
	Capability string          `json:"capability"`
	Cause      string          `json:"cause" enum:"requested,newcomer,spot check,comeback,challenger,witness"`
	Input      json.RawMessage `json:"input"`
	Answer     string          `json:"answer,omitempty" doc:"The start of the worker's output, as text"`
	Expected   string          `json:"expected,omitempty" doc:"The right answer, where there is only one"`
	Verdict    string          `json:"verdict" enum:"passed,wrong,failed,declined,unconfirmed,unchecked" doc:"Only a wrong answer is a strike"`
	Reason     string          `json:"reason,omitempty"`
	Price      money.Amount    `json:"price" doc:"What was paid"`
	Tx         string          `json:"tx,omitempty"`
	Payment    string          `json:"payment,omitempty" doc:"The id of its page at /payment/, if a hire was made"`
	At         time.Time       `json:"at"`
}

// Trials is what came of a TrialRequest.
type Trials struct {
	Trials []Trial      `json:"trials"`
	Spent  money.Amount `json:"spent"`
	Notes  []string     `json:"notes,omitempty" doc:"Who was left out, and why"`
}

// TrialStats is what trials have shown of one agent.
type TrialStats struct {
	Agent      string `json:"agent"`
	Capability string `json:"capability"`
	Passed     int64  `json:"passed"`
	Failed     int64  `json:"failed" doc:"Wrong answers, errors and time-outs"`
	Strikes    int64  `json:"strikes"`
	Standing   string `json:"standing" enum:"untried,newcomer,good,benched,probation"`
	Reason     string `json:"reason,omitempty" doc:"Why it gets no users' jobs now; empty if it may"`
	Waiting    string `json:"waiting,omitempty" doc:"What a newcomer's next trial waits for"`
	TooDear    bool   `json:"tooDear,omitempty" doc:"Whether it is a newcomer whose price keeps the node from starting its trials"`
}

// TrialReport is the state of a node's trials.
type TrialReport struct {
	Automatic  bool         `json:"automatic" doc:"Whether the node runs trials by itself"`
	Budget     money.Amount `json:"budget" doc:"The most that trials spend in a UTC day"`
	SpentToday money.Amount `json:"spentToday"`
	Agents     []TrialStats `json:"agents"`
	Recent     []Trial      `json:"recent" doc:"The latest trials, newest first"`
}

// DisputeRequest marks a paid answer as wrong.
type DisputeRequest struct {
	Step string `json:"step,omitempty" maxLength:"64" doc:"Needed if more than one step was paid for" example:"s1"`
}

// DisputeVerdict is what the node's own check made of a dispute.
type DisputeVerdict string

// The verdicts on a dispute.
const (
	Upheld    DisputeVerdict = "upheld"
	Rejected  DisputeVerdict = "rejected"
	Unchecked DisputeVerdict = "unchecked"
	// Pending has stopped money in escrow, and is for the worker or the arbiter to end.
	Pending DisputeVerdict = "pending"
)

// Dispute is a claim that an answer was wrong, and what came of it. The payment stands, unless it is in escrow.
type Dispute struct {
	SessionID string `json:"sessionId"`
	Step      string `json:"step"`
	Agent     string `json:"agent"`
	Tx        string `json:"tx" doc:"The payment for the answer"`

	Verdict DisputeVerdict  `json:"verdict" enum:"upheld,rejected,unchecked,pending"`
	Reason  string          `json:"reason"`
	Counted bool            `json:"counted" doc:"Whether it lowers the agent's reputation, as a failure does"`
	Escrow  *session.Escrow `json:"escrow,omitempty" doc:"The money that a pending dispute has stopped"`
}

// Summary says what came of a dispute, in whole sentences.
func (d Dispute) Summary() string {
	if d.Escrow != nil {
		return fmt.Sprintf("The payment to %s for step %s is %s. The worker may concede, or else the arbiter decides. The dispute's id is %s.",
			d.Agent, d.Step, d.Escrow.Describe(), d.Escrow.ID)
	}
	effect := "does not count against"
	if d.Counted {
		effect = "lowers the reputation of"
	}
	return fmt.Sprintf("The dispute of step %s is %s: %s. It %s %s. The payment stands.", d.Step, d.Verdict, d.Reason, effect, d.Agent)
}
