package session

import "souk/internal/model/money"

// Channel is the payment channel through which a hire was ordered.
type Channel struct {
	ID    string       `json:"id"`
	Job   string       `json:"job" doc:"The hash by which the registry and the dashboard name this hire"`
	Total money.Amount `json:"total,omitempty" doc:"The running total that was signed for this hire. The hire has a tx once that is cashed"`
}
