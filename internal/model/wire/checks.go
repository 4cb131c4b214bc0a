package wire

import (
	"fmt"
	"slices"
)

// The states of a check.
const (
	CheckOK = "ok"
	// CheckOff is a part that the settings leave out.
	CheckOff   = "off"
	CheckFault = "fault"
)

// Check is one finding of doctor or agent check.
type Check struct {
	Name   string `json:"name"`
	State  string `json:"state" enum:"ok,off,fault"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Passed is a check that found no fault.
func Passed(name, format string, args ...any) Check {
	return Check{Name: name, State: CheckOK, Detail: fmt.Sprintf(format, args...)}
}

// Faulty is a check that found one.
func Faulty(name string, cause any, fix string) Check {
	return Check{Name: name, State: CheckFault, Detail: fmt.Sprint(cause), Fix: fix}
}

// Findings are the checks of one run.
type Findings struct {
	OK     bool    `json:"ok" doc:"Whether none is a fault"`
	Checks []Check `json:"checks"`
}

// NewFindings sums checks up.
func NewFindings(checks []Check) Findings {
	return Findings{OK: !slices.ContainsFunc(checks, func(c Check) bool { return c.State == CheckFault }), Checks: checks}
}
