package plan

// Figure is a number that a request asks for. It is the output of a math step, or the value of a price step's amount.
type Figure struct {
	Step string `json:"step"`
	// Label says what it is, such as "Profit".
	Label string `json:"label,omitempty"`
	Unit  string `json:"unit,omitempty"`
	Form  Form   `json:"form,omitempty"`
	// Limit is the decimal that FormAbove and FormBelow hold it against.
	Limit string `json:"limit,omitempty"`
	// Request is what asked for it, which "what about ETH?" asks again.
	Request string `json:"request,omitempty"`
}

// Form is how a figure is told, if not as a number with its unit.
type Form string

// The forms.
const (
	// FormCash is rounded to cents.
	FormCash Form = "cash"
	// FormDuration is told in hours, minutes and seconds too.
	FormDuration Form = "duration"
	// FormHeight is in inches, and told in feet too.
	FormHeight Form = "height"
	// FormDate counts days from 1 January 1970.
	FormDate Form = "date"
	// FormRemainder, FormAbove and FormBelow are a yes or a no.
	FormRemainder Form = "remainder"
	FormAbove     Form = "above"
	FormBelow     Form = "below"
)
