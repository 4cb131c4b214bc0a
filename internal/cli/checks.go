package cli

import (
	"fmt"
	"io"

	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

func (a *app) printChecks(checks []wire.Check) error {
	findings := wire.NewFindings(checks)
	err := a.print(findings, func(w io.Writer) {
		for _, c := range checks {
			fmt.Fprintf(w, "%-6s %-12s %s\n", c.State, c.Name, plaintext.Line(c.Detail, 300))
			if c.Fix != "" {
				fmt.Fprintf(w, "%20s→ %s\n", "", c.Fix)
			}
		}
	})
	if err == nil && !findings.OK {
		return &exit{status: exitFailed}
	}
	return err
}
