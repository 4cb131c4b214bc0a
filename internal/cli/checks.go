package cli

import (
	"fmt"
	"io"
	"slices"

	"souk/internal/platform/plaintext"
)

// The states of a check.
const (
	checkOK = "ok"
	// checkOff is a part that the settings leave out.
	checkOff   = "off"
	checkFault = "fault"
)

// check is one finding of doctor or agent check.
type check struct {
	Name   string `json:"name"`
	State  string `json:"state"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func passed(name, format string, args ...any) check {
	return check{Name: name, State: checkOK, Detail: fmt.Sprintf(format, args...)}
}

func faulty(name string, cause any, fix string) check {
	return check{Name: name, State: checkFault, Detail: fmt.Sprint(cause), Fix: fix}
}

func (a *app) printChecks(checks []check) error {
	healthy := !slices.ContainsFunc(checks, func(c check) bool { return c.State == checkFault })
	err := a.print(struct {
		OK     bool    `json:"ok"`
		Checks []check `json:"checks"`
	}{healthy, checks}, func(w io.Writer) {
		for _, c := range checks {
			fmt.Fprintf(w, "%-6s %-12s %s\n", c.State, c.Name, plaintext.Line(c.Detail, 300))
			if c.Fix != "" {
				fmt.Fprintf(w, "%20s→ %s\n", "", c.Fix)
			}
		}
	})
	if err == nil && !healthy {
		return &exit{status: exitFailed}
	}
	return err
}
