package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"souk/internal/games/city"
)

func (a *app) worldGateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "gate",
		Short: "Prove that the city's economy has no deadlock and no free money",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			report := city.Gate(city.Content())
			err := a.print(report, func(w io.Writer) {
				for _, proof := range report.Proofs {
					fmt.Fprintln(w, "ok   ", proof)
				}
				for _, problem := range report.Problems {
					fmt.Fprintln(w, "FAULT", problem)
				}
				if report.Passed {
					fmt.Fprintln(w, "The city passes the gate.")
				}
			})
			if err == nil && !report.Passed {
				return errors.New("the city fails the gate")
			}
			return err
		},
	}
}
