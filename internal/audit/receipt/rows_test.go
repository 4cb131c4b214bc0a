package receipt

import (
	"strings"
	"testing"
)

func TestARowIsHeldToTheRulesOfAJob(t *testing.T) {
	for want, change := range map[string]func(*Rows){
		"":                        func(*Rows) {},
		"1 of its 2 rows":         func(r *Rows) { r.Total = 2 },
		"two of that number":      func(r *Rows) { r.Jobs = append(r.Jobs, r.Jobs[0]) },
		"row 7: the price unit":   func(r *Rows) { r.Jobs[0].Attempts[0].Decision = 1 },
		"is not its listed price": func(r *Rows) { r.Jobs[0].Units = 2 },
		"the totals are wrong":    func(r *Rows) { r.Jobs = nil },
	} {
		_, r := stored(t, "v1-math")
		step := &r.Steps[0]
		step.Rows = &Rows{Total: 1}
		step.Rows.add(7, step.Job, nil)
		step.Attempts = nil
		change(step.Rows)
		if got := strings.Join(r.Faults(), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
